/* All that was measured for a revision, and not only the rows that count: for comparing two. */
#pragma once

#include "store/store.h"

struct revision_use {
    const char
        *latest_at;      /* when a run last read its sources; NULL if none did, or it has no row */
    const char *command; /* of that run; "" if it is unknown */
    struct hash scoring; /* as `digest` in struct objective; zero if its rows differ in that */
};

/* The texts live in `arena`. */
bool store_read_use(struct arena *arena, struct store *store, int64_t revision,
                    struct revision_use *use, struct error *error);

struct occasion {
    int64_t run;
    const char *measured_at; /* in a form that strcmp() orders */
    struct hash device;      /* of its UUID */
    bool counts;             /* as in store_visit_current() */
};

/* Visits every row, run by run. The rows are as in store_visit_current(). */
bool store_visit_history(struct store *store, int64_t revision,
                         void (*visit)(const struct measurement *row,
                                       const struct occasion *occasion, void *context),
                         void *context, struct error *error);

/*
 * The ids of the rows that a check has timed in turns, one in each revision: two for each round, in
 * the order of `revisions`. They are those of the latest such check, and live in `arena`.
 */
bool store_find_rounds(struct arena *arena, struct store *store, const int64_t revisions[2],
                       int64_t **rows, size_t *round_count, struct error *error);
