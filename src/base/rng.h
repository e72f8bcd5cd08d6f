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

/* A step round a ring of `count` places, as likely on any scale, and as likely as its reverse. */
uint64_t rng_step(struct rng *rng, uint64_t from, uint64_t count);

/* The generator for item `index` of a sequence, so that threads can share the sequence out. */
struct rng rng_for_item(uint64_t seed, uint64_t index);
