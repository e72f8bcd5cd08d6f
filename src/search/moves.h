/* Random steps through a space, for the searchers that walk it. */
#pragma once

#include "search/searcher.h"

struct mover {
    const struct space *space;
    const struct history *history;
    struct rng rng;
    size_t *axes; /* those with more than one value */
    size_t axis_count;
    size_t config_size; /* in bytes */
};

void mover_init(struct mover *mover, const struct search_context *context);
void mover_release(struct mover *mover);

/* Changes up to `count` axes, and then mends the constraints. */
void mover_mutate(struct mover *mover, uint32_t *config, size_t count);

/*
 * Looks for an untried configuration near `from`: first `count` changes away, and then ever
 * further. `config` is valid even if all that it finds is known.
 */
void mover_explore(struct mover *mover, const uint32_t *from, size_t count, uint32_t *config);
