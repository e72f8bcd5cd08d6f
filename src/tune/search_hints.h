/* What a spec tells a searcher before anything is measured: its cost model, and the block's shape.
 */
#pragma once

#include "search/search.h"

/* Start from `{.problem = ...}`. It outlives the search, and does not move. */
struct search_hints {
    const struct problem *problem;
    const struct formula *block;
    struct value *slots;
    struct arena arena, scratch;
};

/* Sets the options' model and block. A model that is no number for the baseline is an error. */
bool search_hints_give(struct search_hints *hints, const struct space *space,
                       struct search_options *options, struct error *error);

void search_hints_release(struct search_hints *hints);
