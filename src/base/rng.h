/* Repeatable random numbers (SplitMix64). Any state is a good seed: `struct rng rng = {seed}`. */
#pragma once

#include <stdint.h>

struct rng {
    uint64_t state;
};

uint64_t rng_next(struct rng *rng);
uint64_t rng_below(struct rng *rng, uint64_t bound); /* uniform in [0, bound); bound > 0 */
double rng_uniform(struct rng *rng);                 /* in [0, 1) */
double rng_normal(struct rng *rng);

/*
 * Moves `from` by a random step, modulo `count`. The step's length is log-uniform, and either
 * direction is as likely.
 */
uint64_t rng_step(struct rng *rng, uint64_t from, uint64_t count);

/* An independent generator for item `index`, so that threads can fill items in any order. */
struct rng rng_for_item(uint64_t seed, uint64_t index);
