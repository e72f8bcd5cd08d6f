/* Random changes to points, for the searchers that move from one point to another. */
#include "search/searcher.h"

enum { WIDENINGS = 4, TRIES_PER_AXIS = 6, LONG_AXIS = 32 };

/* A random other index. On a long axis, short steps are favoured: the length is log-uniform. */
static uint32_t other_index(struct rng *rng, uint32_t index, size_t count)
{
    if (count > LONG_AXIS) {
        int bits = 64 - __builtin_clzll(count);
        uint64_t step = 1 + rng_below(rng, UINT64_C(1) << rng_below(rng, (uint64_t)bits));
        uint64_t moved = rng_below(rng, 2) ? index + step : index - step;
        if (moved < count)
            return (uint32_t)moved;
    }
    return (uint32_t)((index + 1 + rng_below(rng, count - 1)) % count);
}

void mutator_change(struct search *search, uint32_t *point, size_t count)
{
    for (size_t k = 0; search->varying_count && k < count; k++) {
        size_t axis = search->varying[rng_below(&search->rng, search->varying_count)];
        point[axis] = other_index(&search->rng, point[axis], space_axes(search->space)[axis].count);
    }
    if (!space_contains(search->space, point))
        space_repair(search->space, &search->rng, point);
}

void mutator_find_untried(struct search *search, const uint32_t *from, size_t count,
                          uint32_t *point)
{
    for (size_t wider = 0; wider < WIDENINGS; wider++)
        for (size_t k = 0; k < TRIES_PER_AXIS * search->varying_count; k++) {
            space_copy_point(search->space, point, from);
            mutator_change(search, point, count + wider);
            if (!history_find(&search->history, point))
                return;
        }
    space_sample(search->space, &search->rng, point);
}
