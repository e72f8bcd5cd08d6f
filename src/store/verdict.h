/*
 * What the trials have shown of one configuration of a revision. It has a verdict from when it
 * passes the trials at its own size, until it fails one. A failure is a measurement.
 */
#pragma once

#include "store/store.h"

enum other_sizes {
    OTHER_SIZES_UNTRIED,
    OTHER_SIZES_PASSED,  /* all that could be tried; there may be none to try */
    OTHER_SIZES_UNKNOWN, /* the spec's inputs or references serve none of them */
    OTHER_SIZES_FAILED,
};

/* It owns all that it points to. A zeroed one is that of a configuration that was not tried. */
struct verdict {
    bool exists;
    unsigned trials; /* the set that it has passed */
    struct size_verdict {
        enum other_sizes outcome;
        json_t *rules;    /* size_rules() of the spec that the sizes were chosen by */
        json_t *passed;   /* an array of the problems at which it passed */
        char *message;    /* why they are unknown or failed; else NULL */
        char *constraint; /* one that would rule out where it fails; or NULL */
    } sizes;
};

void size_verdict_release(struct size_verdict *sizes);

/* As databases and JSON have it; NULL for OTHER_SIZES_UNTRIED. */
const char *other_sizes_name(enum other_sizes outcome);

/* A failure of the database is left for store_check(). Release the verdict's `sizes`. */
struct verdict store_read_verdict(struct store *store, int64_t revision,
                                  const struct config *config);

/* Adds to the set that it has passed. store_add() does this for a row that `is_tried`. */
bool store_pass_trials(struct store *store, int64_t revision, const struct config *config,
                       unsigned trials, struct error *error);

/* Does nothing if the configuration has no verdict. */
bool store_set_size_verdict(struct store *store, int64_t revision, const struct config *config,
                            const struct size_verdict *sizes, struct error *error);

/* Visits the encode_identity() of each configuration that has failed at another size. */
bool store_visit_size_failures(struct store *store, int64_t revision,
                               void (*visit)(struct hash key, void *context), void *context,
                               struct error *error);
