#pragma once

#include "store/store.h"

struct merge_counts {
    int64_t added, known; /* measurements */
    int64_t diverging;    /* problems of which the two showed different revisions */
};

/*
 * Adds all that `other` holds and `store` lacks, in one transaction. A row keeps its identity in
 * every copy, so merging again, or by way of a third database, adds nothing.
 */
bool store_merge(struct store *store, struct store *other, struct merge_counts *counts,
                 struct error *error);
