/* Random changes to points, for the searchers that move from one point to another. */
#pragma once

#include "search/searcher.h"

struct mutator {
    const struct space *space;
    const struct history *history;
    struct rng rng;
    size_t *axes; /* those with more than one value */
    size_t axis_count;
};

void mutator_init(struct mutator *mutator, const struct search_context *context);

/* Changes up to `count` random axes, and then repairs the point if it is not valid. */
void mutator_change(struct mutator *mutator, uint32_t *point, size_t count);

/*
 * Looks for an untried point near `from`: first `count` changes away, and then further. If it finds
 * none, it gives a random valid point, which may have been tried.
 */
void mutator_find_untried(struct mutator *mutator, const uint32_t *from, size_t count,
                          uint32_t *point);
