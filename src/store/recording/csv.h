/* Recordings in CSV: a column for each parameter, `status` and `time_ms`. */
#pragma once

#include "store/recording/recording.h"

/* `text` is valid UTF-8, and its lines end in newlines only. */
bool csv_read(const char *text, struct recording_file *file, struct error *error);

/* The steps of that: cutting the text into cells, and finding what columns and numbers mean. */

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
 * The header is the first row that, cut at one of the usual delimiters, names `status` or `time_ms`
 * and has another cell. Lines end in newlines only. The table lives in `arena`.
 */
bool csv_table_read(struct arena *arena, const char *text, struct csv_table *table,
                    struct error *error);

/* "" for a cell that the row lacks. */
static inline const char *csv_cell(const struct csv_row *row, size_t column)
{
    return column < row->count ? row->cells[column] : "";
}

/* The columns that have names of their own. */
enum csv_field {
    FIELD_STATUS,
    FIELD_TIME,
    FIELD_COMPILE,
    FIELD_BENCH,
    FIELD_MESSAGE,
    FIELD_BACKEND,
    FIELD_DEVICE,
    FIELD_ID,
};

enum { FIELD_COUNT = FIELD_ID + 1 };

#define CSV_NO_COLUMN SIZE_MAX

struct csv_layout {
    size_t fields[FIELD_COUNT]; /* the column of each, or CSV_NO_COLUMN */
    size_t *others;             /* parameters and metrics, from left to right */
    size_t other_count;
    char decimal_mark;
    size_t *parameters, parameter_count; /* these and the metrics are set by csv_roles_find() */
    size_t *metrics, metric_count;
};

/* Whether the cell names `status` or `time_ms`. */
bool csv_marks_header(const char *cell);

bool csv_layout_find(struct arena *arena, const struct csv_table *table, struct csv_layout *layout,
                     struct error *error);

/* Tells parameters from metrics, in the rows of one device. A problem value is no metric. */
void csv_roles_find(struct arena *arena, const struct csv_table *table,
                    const struct recording_file *file, struct csv_layout *layout);

/*
 * `mark` is the decimal mark, '.' or ','. The other one, a space or an apostrophe may stand between
 * groups of three digits. False if the cell is no finite number when it is read that way.
 */
bool csv_number(const char *cell, char mark, struct value *number);

/* What a cell shows of its file's decimal mark. */
enum csv_evidence {
    EVIDENCE_NONE,
    EVIDENCE_POINT,
    EVIDENCE_COMMA,
    EVIDENCE_AMBIGUOUS, /* as 1,234: a number either way, but not the same one */
};

enum csv_evidence csv_evidence(const char *cell);
