/*
 * Other problems near a tuned one, at which a configuration is tried before it is handed out for
 * any. A size is a configuration of all the problem's values. Those vary that are positive
 * integers, unless they look like switches. One that the spec computes from others follows them.
 */
#pragma once

#include "choose/allowed.h"

/* Whether the problem's value at this position may vary. */
bool other_sizes_vary(const struct problem *problem, size_t position);

bool other_sizes_is_computed(const struct problem *problem, size_t position);

/* A new size: `size`, with `value` at `position`. NULL if a computed value then has no result. */
struct config *other_sizes_set(const struct problem *problem, const struct config *size,
                               size_t position, int64_t value);

bool other_sizes_meet_constraints(const struct problem *problem, const struct config *config,
                                  const struct config *size);

/* Whether the configuration could be handed out there, as far as the spec and the device go. */
bool other_sizes_allow(const struct problem *problem, const struct device_info *device,
                       const struct config *config, const struct config *size);

/*
 * The most awkward sizes that are allowed for a configuration: one just below the problem, one just
 * past the next powers of two, and a small one. Each value has as few divisors in common with the
 * problem's as may be, and values that were equal differ. One that sizes no buffer, such as a count
 * of steps, moves only in the first.
 */
struct config_list other_sizes_awkward(const struct problem *problem,
                                       const struct device_info *device,
                                       const struct config *config);

/* Sizes of many magnitudes and divisors, the same each time, such as an application may ask for. */
struct config_list other_sizes_sample(const struct problem *problem);
