#include "search/mutator.h"

enum { WIDENINGS = 4, TRIES_PER_AXIS = 6, LONG_AXIS = 32 };

void mutator_init(struct mutator *mutator, const struct search_context *context)
{
    *mutator = (struct mutator){context->space, context->history,
                                .rng = rng_for_item(context->options.seed, 1)};
    for (size_t axis = 0; axis < space_axis_count(context->space); axis++)
        if (space_axes(context->space)[axis].count > 1 &&
            (!context->options.varying || context->options.varying[axis]))
            ARENA_PUSH(context->arena, mutator->axes, mutator->axis_count, axis);
}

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

void mutator_change(struct mutator *mutator, uint32_t *point, size_t count)
{
    for (size_t k = 0; mutator->axis_count && k < count; k++) {
        size_t axis = mutator->axes[rng_below(&mutator->rng, mutator->axis_count)];
        point[axis] =
            other_index(&mutator->rng, point[axis], space_axes(mutator->space)[axis].count);
    }
    if (!space_contains(mutator->space, point))
        space_repair(mutator->space, &mutator->rng, point);
}

void mutator_find_untried(struct mutator *mutator, const uint32_t *from, size_t count,
                          uint32_t *point)
{
    for (size_t wider = 0; wider < WIDENINGS; wider++)
        for (size_t k = 0; k < TRIES_PER_AXIS * mutator->axis_count; k++) {
            space_copy_point(mutator->space, point, from);
            mutator_change(mutator, point, count + wider);
            if (!history_find(mutator->history, point))
                return;
        }
    space_sample(mutator->space, &mutator->rng, point);
}
