/* What a spec says of how to search, as options for the engine. */
#pragma once

#include "tune/engine/engine.h"
#include "tune/search_hints.h"
#include "tune/task.h"

/*
 * Sets the options' budget and searcher from a `search` section; their space is set already.
 * `slots` are those of the problem, and `folder` is where a searcher's command runs.
 */
bool search_section_apply(const struct spec_search *section, const struct value *slots,
                          const char *folder, struct engine_options *options, struct error *error);

/* The options for one problem of a task, and what they point to. It does not move. */
struct problem_search {
    struct engine_options options;
    struct search_hints hints;
    struct arena arena;
};

/*
 * Completes `search->options`, in which the caller has set `problem`, the store and the
 * part of `revision` that the spec does not tell. Release the search even if this fails.
 */
bool problem_search_prepare(struct problem_search *search, struct error *error);
void problem_search_release(struct problem_search *search);

static inline uint64_t search_section_seed(const struct spec_search *section)
{
    return section->has_seed ? section->seed : 1;
}
