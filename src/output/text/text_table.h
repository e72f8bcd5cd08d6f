/* Aligned columns of text under their titles. A zeroed table is empty. */
#pragma once

#include "base/arena.h"

/* These combine. An optional column is left out if no row has text in it. */
enum { COLUMN_LEFT = 0, COLUMN_RIGHT = 1, COLUMN_TITLE_LEFT = 2, COLUMN_OPTIONAL = 4 };

struct text_table {
    struct arena arena; /* callers may use it for the texts of cells */
    struct text_column *columns;
    const char **cells;
    size_t column_count, row_count, cell_count;
};

/*
 * Adds the next cell of the row. Every row has the same columns in the same order, and the first
 * row's titles and layouts count. Control characters are shown, not obeyed.
 */
void text_table_add(struct text_table *table, const char *title, unsigned layout, const char *text);
void text_table_end_row(struct text_table *table);

/* Of its longest line. */
size_t text_table_width(struct text_table *table);

/* Appends the table if it has rows, with the titles in bold if `color`, and leaves it empty. */
void text_table_flush(struct text_table *table, bool color, struct strbuf *out);
