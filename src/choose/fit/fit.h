/* Chooses a dispatch's variants, and fits its rule, from what was measured at many sizes. */
#pragma once

#include "spec/problem.h"
#include "store/dispatch.h"

/*
 * Costs are positive, and less is better. With the default objective they are times. With any other
 * they are scaled at each size, so that its `best` is the time of the configuration that has it.
 */
struct fit_size {
    struct config *values;
    const struct problem *problem; /* NULL for a recording, whose launches are not known */
    int64_t revision;
    double weight; /* not negative, on any scale */
    double best;   /* of all that was measured here, candidate or not; NAN if nothing passed */
};

/* A size that was not measured, but that some variant ought to be allowed at. */
struct fit_probe {
    double penalty; /* added to the logarithm of 1 + the mean loss, if none is */
};

struct fit_candidate {
    struct config *config;
    const double *costs; /* for each size: NAN if not measured, INFINITY if not allowed there */
    const bool *serves;  /* for each probe */
    bool keeps_to_measured_sizes; /* nothing tells where else it is allowed */
};

struct fit_input {
    const struct device_info *device; /* NULL for a recording */
    const struct fit_size *sizes;
    size_t size_count;
    const struct fit_probe *probes;
    size_t probe_count;
    const struct fit_candidate *candidates; /* a few dozen, each measured at most sizes */
    size_t candidate_count;
    size_t most_variants;
};

/*
 * The same input always gives the same dispatch. Its sizes are those of the input, in order. An
 * estimate's `size` is just one at which the variant has passed, and the caller may change it for
 * another with the same texts and booleans. Release the dispatch.
 */
void fit_dispatch(const struct fit_input *input, struct dispatch *dispatch);
