#include "base/rng.h"

#include <math.h>

static const uint64_t GOLDEN_STEP = 0x9e3779b97f4a7c15;

uint64_t rng_next(struct rng *rng)
{
    uint64_t bits = rng->state += GOLDEN_STEP;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

uint64_t rng_below(struct rng *rng, uint64_t bound)
{
    uint64_t biased = -bound % bound, bits;
    do
        bits = rng_next(rng);
    while (bits < biased);
    return bits % bound;
}

double rng_uniform(struct rng *rng)
{
    return (double)(rng_next(rng) >> 11) * 0x1p-53;
}

double rng_normal(struct rng *rng)
{
    double radius = sqrt(-2 * log(1 - rng_uniform(rng)));
    return radius * cos(2 * M_PI * rng_uniform(rng));
}

uint64_t rng_step(struct rng *rng, uint64_t from, uint64_t count)
{
    uint64_t step = (uint64_t)pow((double)count, rng_uniform(rng));
    return (from + (rng_next(rng) & 1 ? step : count - step)) % count;
}

struct rng rng_for_item(uint64_t seed, uint64_t index)
{
    struct rng sequence = {seed + index * GOLDEN_STEP};
    return (struct rng){rng_next(&sequence)};
}
