/* What each column of a CSV recording means, and how its numbers are written. */
#pragma once

#include "store/recording/csv_table.h"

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
};

/* Whether the cell names `status` or `time_ms`. */
bool csv_marks_header(const char *cell);

bool csv_layout_find(struct arena *arena, const struct csv_table *table, struct csv_layout *layout,
                     struct error *error);

struct csv_roles {
    size_t *parameters, parameter_count;
    size_t *metrics, metric_count;
};

/* Tells parameters from metrics, in the rows of one device. */
struct csv_roles csv_roles_find(struct arena *arena, const struct csv_table *table,
                                const struct csv_layout *layout);
