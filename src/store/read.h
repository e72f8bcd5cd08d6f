/* What reports read from the results database. "Rows" are those that count, as in store.h. */
#pragma once

#include "store/store.h"

/* A new object, with the columns of the view `measurements`. */
json_t *store_row_json(struct store *store, int64_t measurement, struct error *error);

/*
 * A new object: name, backend, device, device_info (or null), problem, objective, maximize,
 * objectives (or null), and the names of the spec's parameters and metrics, as arrays.
 */
json_t *store_describe(struct store *store, int64_t revision, struct error *error);

/* A new object, with driver, compiler, git_commit and git_dirty from the view `revisions`. */
json_t *store_origin_json(struct store *store, int64_t revision, struct error *error);

/* How many of a revision's rows have each status. */
bool store_count(struct store *store, int64_t revision, size_t counts[STATUS_COUNT],
                 struct error *error);

/* A configuration's row, whole; zeroed if it has none. Release it. */
bool store_find(struct store *store, int64_t revision, const struct config *config,
                struct measurement *measurement, struct error *error);

/* The same for any row, by its id, whether it counts or not. */
bool store_read_row(struct store *store, int64_t id, struct measurement *row, struct error *error);

/* All the rows, whole, in the order of first measurement. Free them with measurements_free(). */
bool store_rows(struct store *store, int64_t revision, struct measurement **rows, size_t *count,
                struct error *error);

/* The rows of the Pareto front that pass the filter, whole, by the first objective. Free it with
 * measurements_free(). */
bool store_front(struct store *store, int64_t revision, const struct row_filter *filter,
                 struct measurement **front, size_t *count, struct error *error);

/* As store_visit_current(), for the rows that are not ok. */
bool store_visit_failures(struct store *store, int64_t revision,
                          void (*visit)(const struct measurement *measurement, void *context),
                          void *context, struct error *error);
