/* Delimited text, cut into cells. It knows nothing of what the columns mean. */
#pragma once

#include "base/arena.h"

struct csv_row {
    size_t line;
    const char **cells; /* trimmed and unquoted; a row may have fewer than the header */
    size_t count;
};

struct csv_table {
    char delimiter;
    struct csv_row header;
    struct csv_row *rows; /* without those that are empty, or that repeat the header */
    size_t row_count;
};

/*
 * The header is the first row that, cut at one of the usual delimiters, has a cell for which
 * `marks_header` holds, and another cell. Without one, `header.count` is 0. Lines end in newlines
 * only. The table lives in `arena`.
 */
bool csv_table_read(struct arena *arena, const char *text, bool (*marks_header)(const char *cell),
                    struct csv_table *table, struct error *error);

/* "" for a cell that the row lacks. */
static inline const char *csv_cell(const struct csv_row *row, size_t column)
{
    return column < row->count ? row->cells[column] : "";
}
