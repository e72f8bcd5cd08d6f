/* Probes: sizes that were never measured, at which some variant of a dispatch should be allowed. */
#pragma once

#include "choose/fit/fit.h"

struct probes {
    const struct problem *problem;
    const struct device_info *device;
    struct config_list sizes; /* release them */
    size_t inside_count;      /* the first ones lie in the spec's ranges */
    bool has_varying_lists;
};

/* The most that probes_make() takes of the sizes inside the ranges, and of those outside. */
enum { PROBES_OF_A_KIND = 64 };

/*
 * `problem` is any of the spec's, and NULL for a recording. `inside` has sizes from the spec's
 * ranges. There are no probes if every configuration is allowed at every size.
 */
struct probes probes_make(const struct problem *problem, const struct device_info *device,
                          const struct config_list *inside);

bool probes_allow(const struct probes *probes, const struct config *config,
                  const struct config *size);

/* Sets the input's probes, and the `serves` of its candidates, which are `candidates`. */
void probes_give(struct arena *arena, const struct probes *probes, struct fit_candidate *candidates,
                 struct fit_input *input);
