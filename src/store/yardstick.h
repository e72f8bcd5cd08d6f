/*
 * How a revision's yardsticks have fared. Each has either one row for each configuration that it
 * was timed beside, from their latest round, or else one row for its failure.
 */
#pragma once

#include "store/store.h"

struct yardstick_row {
    const char *name;
    int position;        /* in the spec as it was last tuned; -1 if the row no longer counts */
    struct hash key;     /* yardstick_key() */
    const json_t *files; /* the hashes of the other files that it was built from; or NULL */
    enum status status;
    const char *message; /* or NULL */

    const struct config *rival; /* that it was timed beside; not set in a stored row */
    double time_ms, rival_ms;
    double low, high;      /* of the first time over the second; NAN with too few samples */
    const json_t *metrics; /* or NULL */
};

bool store_add_yardsticks(struct store *store, int64_t revision, const struct yardstick_row *rows,
                          size_t count, struct error *error);

/* Visits the rows that count and bear on this configuration, in the spec's order. */
bool store_visit_yardsticks(struct store *store, int64_t revision, const struct config *rival,
                            void (*visit)(const struct yardstick_row *row, void *context),
                            void *context, struct error *error);

/* Gives each row the position that `place` finds for it. It writes only what has changed. */
bool store_place_yardsticks(struct store *store, int64_t revision,
                            int (*place)(const struct yardstick_row *row, void *context),
                            void *context, struct error *error);
