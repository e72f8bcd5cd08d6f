/*
 * Uniformly at random, without repeats. It never looks at the history, so the seed alone fixes its
 * sequence. A resumed run therefore skips what was measured, and goes on where the last one
 * stopped.
 */
#include "search/searcher.h"

enum { REPEATS_BEFORE_SWEEP = 64 };

static uint64_t number_at(const struct shuffle *self, uint64_t place)
{
    size_t number;
    return table_get(&self->moved, hash_of(&place, sizeof place), &number) ? number : place;
}

/* One step of a Fisher-Yates shuffle of 0 to count - 1, which stores only what has moved. */
static uint64_t deal(struct shuffle *self, uint64_t count)
{
    uint64_t place = self->dealt + rng_below(&self->rng, count - self->dealt);
    uint64_t number = number_at(self, place);
    table_put(&self->moved, hash_of(&place, sizeof place), number_at(self, self->dealt++));
    return number;
}

enum proposal random_propose(struct search *search, uint32_t *point, struct error *error)
{
    struct shuffle *self = &search->shuffle;
    uint64_t count = space_size(search->space).count;
    if (count && count <= SIZE_MAX) {
        if (self->dealt == count)
            return PROPOSAL_DONE;
        space_at(search->space, deal(self, count), point);
        return PROPOSAL_MADE;
    }
    for (int repeats = 0; !search->cursor && repeats < REPEATS_BEFORE_SWEEP; repeats++) {
        space_sample(search->space, &self->rng, point);
        if (table_add(&self->drawn, space_key(search->space, point), 0))
            return PROPOSAL_MADE;
    }
    /* Sampling gives only repeats, so go on in order. If that gives up, it is the end and no error.
     */
    return exhaustive_propose(search, point, error) == PROPOSAL_MADE ? PROPOSAL_MADE
                                                                     : PROPOSAL_DONE;
}

const struct searcher random_searcher = {.name = "random", .propose = random_propose};
