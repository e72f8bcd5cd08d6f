/* The rows that count in one revision, held by column, in the order of first measurement. */
#pragma once

#include "base/table.h"
#include "store/store.h"

struct sheet_row {
    int64_t id;
    enum status status;
    bool may_win;
    double time_ms, objective;
    double elapsed_ms; /* since its run measured the row before; 0 for a run's first */
    size_t message;    /* an index into `messages`, or SIZE_MAX */
};

struct sheet_parameter {
    char *name;
    json_t *values;    /* distinct: numbers ascending, then text, then null if a row has none */
    uint32_t *codes;   /* for each row, an index into `values` */
    struct table seen; /* private */
};

struct sheet_metric {
    char *name;
    double *values; /* for each row; NAN if it has none */
};

struct sheet {
    struct sheet_row *rows;
    struct sheet_parameter *parameters;
    struct sheet_metric *metrics;
    struct sheet_metric *costs; /* unnamed; one for each objective, if there are several */
    size_t *ranking;            /* the rows that can win, in the order that `best` takes them */
    size_t row_count, parameter_count, metric_count, cost_count, ranked_count;
    json_t *messages; /* distinct, shortened, and limited in number */
};

/* `filter` is for `ranking`, or NULL. `description` is from store_describe().
 * Release the sheet, even on failure. */
bool sheet_read(struct store *store, int64_t revision, const struct row_filter *filter,
                const json_t *description, struct sheet *sheet, struct error *error);
void sheet_release(struct sheet *sheet);
