#include "search/moves.h"

#include <stdlib.h>
#include <string.h>

enum { WIDENINGS = 4, TRIES_PER_AXIS = 6, LONG_AXIS = 32 };

void mover_init(struct mover *mover, const struct search_context *context)
{
    size_t count = space_axis_count(context->space);
    *mover =
        (struct mover){context->space, context->history, rng_for_item(context->options.seed, 1),
                       .config_size = count * sizeof(uint32_t)};
    for (size_t axis = 0; axis < count; axis++)
        if (space_axes(context->space)[axis].count > 1 &&
            (!context->options.varying || context->options.varying[axis]))
            ARRAY_PUSH(mover->axes, mover->axis_count, axis);
}

void mover_release(struct mover *mover)
{
    free(mover->axes);
}

/* On a long axis, a step's length is as likely to be of one order of magnitude as of another. */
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

void mover_mutate(struct mover *mover, uint32_t *config, size_t count)
{
    for (size_t k = 0; mover->axis_count && k < count; k++) {
        size_t axis = mover->axes[rng_below(&mover->rng, mover->axis_count)];
        config[axis] = other_index(&mover->rng, config[axis], space_axes(mover->space)[axis].count);
    }
    if (!space_contains(mover->space, config))
        space_repair(mover->space, &mover->rng, config);
}

void mover_explore(struct mover *mover, const uint32_t *from, size_t count, uint32_t *config)
{
    for (size_t wider = 0; wider < WIDENINGS; wider++)
        for (size_t k = 0; k < TRIES_PER_AXIS * mover->axis_count; k++) {
            memcpy(config, from, mover->config_size);
            mover_mutate(mover, config, count + wider);
            if (!history_find(mover->history, config))
                return;
        }
    space_sample(mover->space, &mover->rng, config);
}
