#include "base/rng.h"

#include <math.h>

uint64_t rng_below(struct rng *rng, uint64_t bound)
{
    uint64_t biased = -bound % bound, bits;
    do
        bits = rng_next(rng);
    while (bits < biased);
    return bits % bound;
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
