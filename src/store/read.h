/* What reports read from the results database. "Rows" are those that count, as in store.h. */
#pragma once

#include "store/store.h"

/*
 * A new array of the rows of the view `best`, as objects. A NULL argument lets all through, and
 * `device` is part of a name, in any case.
 */
json_t *store_best(struct store *store, const char *name, const char *backend, const char *device,
                   struct error *error);

/*
 * The same for one name and back end, but where the revision that `best` shows has no winner, of
 * the newest one that has. Such a row's `is_shown` is 0.
 */
json_t *store_last_winners(struct store *store, const char *name, const char *backend,
                           struct error *error);

/*
 * A new object: name, backend, device, device_info (or null), problem, objective, maximize,
 * objectives (or null), and the names of the spec's parameters and metrics, as arrays.
 */
json_t *store_describe(struct store *store, int64_t revision, struct error *error);

/* Sets `*id`, to 0 if nothing is stored under this name and key, and whether the views show it. */
bool store_find_revision(struct store *store, const char *name, struct hash key, int64_t *id,
                         bool *is_shown, struct error *error);

/* How many of a revision's rows have each status. */
bool store_count(struct store *store, int64_t revision, size_t counts[STATUS_COUNT],
                 struct error *error);

/* A configuration's row, whole; zeroed if it has none. Release it. */
bool store_find(struct store *store, int64_t revision, const json_t *config,
                struct measurement *measurement, struct error *error);

/* The Pareto front, whole, by the first objective. Free it with measurements_free(). */
bool store_front(struct store *store, int64_t revision, struct measurement **front, size_t *count,
                 struct error *error);

/* As store_visit_current(), for the rows that are not ok. */
bool store_visit_failures(struct store *store, int64_t revision,
                          void (*visit)(const struct measurement *measurement, void *context),
                          void *context, struct error *error);

/* What a measurement was built from. The snapshot is sealed; it is empty for a recording. */
struct store_build {
    struct snapshot sources;
    char *spec_path;   /* or NULL */
    json_t *overrides; /* or NULL */
    char *started_at;  /* of its run, in a form that strcmp() orders; or NULL */
};

bool store_read_build(struct store *store, int64_t measurement, struct store_build *build,
                      struct error *error);

/*
 * Of the different texts that a revision's spec was tuned with, the latest for an `age` of 0, the
 * one before for 1, and so on, each as its newest run had it. Past the last, `spec_path` is NULL.
 */
bool store_read_tuning(struct store *store, int64_t revision, size_t age, struct store_build *build,
                       struct error *error);
void store_build_release(struct store_build *build);
