/* What a searcher can be told before anything is measured: from the spec, and from the database. */
#pragma once

#include "search/search.h"
#include "store/store.h"

/* Start from `{.problem = ..., .space = ...}`. It must outlive the search that it advises. */
struct advice {
    const struct problem *problem;
    const struct space *space;
    const struct formula *block;
    struct value *slots;
    struct arena arena, scratch;
    size_t prior_count, prior_rows;
};

/* Sets the options' model and block. A model that is no number for the baseline is an error. */
bool advice_from_spec(struct advice *advice, struct search_options *options, struct error *error);

/* Sets their priors, from the relatives of `revision`. */
bool advice_from_store(struct advice *advice, struct store *store,
                       const struct store_revision *revision, struct search_options *options,
                       struct error *error);

void advice_release(struct advice *advice);
