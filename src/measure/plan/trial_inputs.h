/*
 * The random inputs of a trial. Every trial has seeds of its own. A stated range or distribution
 * is kept, and only a fill that says just `random` is given other magnitudes.
 */
#pragma once

#include "base/data/array.h"
#include "measure/plan/binding.h"

/* Whether a plan's variation gives this buffer other starting contents. */
bool trial_inputs_change(const struct plan *plan, size_t argument);

/* The set of trials that have anything to show of these arguments. */
unsigned trial_inputs_that_apply(const struct binding *binding);

/* What to add to the seed of a random fill. */
uint64_t trial_inputs_seed(const struct plan *plan);

/* Turns a buffer's random contents, drawn with that seed, into those of the binding's plan. */
void trial_inputs_apply(const struct binding *binding, size_t argument, struct array *array);

static inline bool trial_scales_reals(enum trial trial)
{
    return trial >= TRIAL_SMALL && trial <= TRIAL_OUTLIERS;
}
