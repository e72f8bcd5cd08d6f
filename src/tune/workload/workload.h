/*
 * Tunes many sizes of one kernel as one search, and stores a dispatch for them.
 *
 * Each size is an ordinary problem, with its own revision and rows. Searchers find new
 * configurations at a few sizes at a time (explore.c). Those that might replace a variant are then
 * timed at the sizes that would show it (compare.c). In the end the best few are timed at every
 * size, the rule is fitted, and the variants are tried as winners are (finish.c).
 */
#pragma once

#include "tune/problem_search.h"
#include "tune/scheduler.h"

/* A problem that the dispatch is to serve. It holds a reference to its values. */
struct workload_size {
    struct config *values;
    double weight;
    bool is_listed; /* if not, it is one of many drawn from a range, of which some are measured */
    size_t draws;   /* that gave it */
    bool is_corner; /* of the ranges */
};

struct workload_options {
    struct workload_size *sizes;
    size_t size_count;
    size_t usual_count; /* how many to measure, before any are added where the rule is unsure */
    size_t most_variants;
    double seconds;     /* 0 for no limit */
    const json_t *sets; /* as for store_add_dispatch() */

    struct scheduler *scheduler;
    struct engine_options common; /* what is the same for all sizes, a run included */

    /*
     * Completes `search->options`, a copy of `common`, for the size with this index. It leaves
     * their `space` NULL to pass over a size that is not listed.
     */
    bool (*prepare)(void *context, size_t index, const struct workload_size *size,
                    struct problem_search *search, struct error *error);
    void *context;
};

/* `*serves_all` tells whether a dispatch was stored, with a variant for each measured size. */
bool workload_tune(const struct workload_options *options, bool *serves_all, struct error *error);

/* Sets the options' sizes to those of a planned task. Release them even if this fails. */
bool workload_list_sizes(struct task *task, const struct device_info *device,
                         struct workload_options *options, struct error *error);
void workload_release_sizes(struct workload_options *options);
