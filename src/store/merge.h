#pragma once

#include "store/dispatch.h"

struct merge_counts {
    int64_t added, known; /* measurements */
    int64_t diverging;    /* problems of which the two showed different revisions */
    bool has_news;        /* for a dispatch: a later one, or rows that one could be fitted on */
};

/*
 * Adds all that `other` holds and `store` lacks, in one transaction. A row keeps its identity in
 * every copy, so merging again, or by way of a third database, adds nothing.
 */
bool store_merge(struct store *store, struct store *other, struct merge_counts *counts,
                 struct error *error);

/* Copies of dispatches, which last when a merge replaces them. A zeroed list is empty. */
struct kept_dispatches {
    struct kept_dispatch {
        int64_t id;
        const char *name, *backend, *device, *shape;
        json_t *sets;
        struct hash place; /* of those five */
        struct dispatch dispatch;
    } * items;
    size_t count;
};

/* Adds all that have not ended. */
bool store_keep_dispatches(struct store *store, struct kept_dispatches *kept, struct error *error);
void kept_dispatches_release(struct kept_dispatches *kept);

/* The new one keeps the run and the time of the old, so that a later tuning still displaces it. */
bool store_replace_dispatch(struct store *store, const struct kept_dispatch *old,
                            const struct dispatch *dispatch, struct error *error);
