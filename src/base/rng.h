/* Repeatable random numbers (SplitMix64). Any state is a good seed: `struct rng rng = {seed}`. */
#pragma once

#include <stdint.h>

struct rng {
    uint64_t state;
};

#define RNG_STEP UINT64_C(0x9e3779b97f4a7c15)

/* Those that fill large buffers are inline. */
static inline uint64_t rng_next(struct rng *rng)
{
    uint64_t bits = rng->state += RNG_STEP;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

/* In [0, 1). */
static inline double rng_uniform(struct rng *rng)
{
    return (double)(rng_next(rng) >> 11) * 0x1p-53;
}

uint64_t rng_below(struct rng *rng, uint64_t bound); /* uniform in [0, bound); bound > 0 */
double rng_normal(struct rng *rng);

/*
 * Moves `from` by a random step, modulo `count`. The step's length is log-uniform, and either
 * direction is as likely.
 */
uint64_t rng_step(struct rng *rng, uint64_t from, uint64_t count);

/* An independent generator for item `index`, so that threads can fill items in any order. */
static inline struct rng rng_for_item(uint64_t seed, uint64_t index)
{
    struct rng sequence = {seed + index * RNG_STEP};
    return (struct rng){rng_next(&sequence)};
}
