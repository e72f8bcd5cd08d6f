/*
 * The random inputs of a trial. Every trial has seeds of its own. A stated range or distribution
 * is kept, and only a fill that says just `random` is given other magnitudes.
 */
#pragma once

#include "base/data/array.h"
#include "measure/plan/binding.h"

/* Whether a plan's variation changes what this fill gives. */
bool trial_inputs_change(const struct plan *plan, const struct spec_fill *fill);

/* The set of trials that have anything to show of these arguments. */
unsigned trial_inputs_that_apply(const struct binding *binding);

/* What a variation does to one buffer's random contents. Zeroed, it does nothing. */
struct input_change {
    uint64_t seed_offset; /* added to the seed that they are drawn with */
    enum trial trial;     /* TRIAL_NONE where the magnitudes stay */
    unsigned nudge;
    uint64_t seed; /* of its own draws */
};

/* `fill` is the buffer's own, or that of a step. */
struct input_change trial_inputs_for(const struct binding *binding, size_t argument,
                                     const struct spec_fill *fill);

/* Adds what tells that change from others, unless it is none. */
void trial_inputs_hash(struct hash *hash, const struct binding *binding, size_t argument,
                       const struct spec_fill *fill);

/* A distribution's `adjust`, whose context is a struct input_change. */
void trial_inputs_adjust(struct array *array, size_t begin, size_t end, const void *change);

static inline bool trial_scales_reals(enum trial trial)
{
    return trial >= TRIAL_SMALL && trial <= TRIAL_OUTLIERS;
}
