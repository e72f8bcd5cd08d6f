/*
 * Uniformly at random, without repeats. It never looks at the history, so the seed alone fixes its
 * sequence. A resumed run therefore skips what was measured, and goes on where the last one
 * stopped.
 */
#include "search/searcher.h"

enum { REPEATS_BEFORE_SWEEP = 64 };

struct random {
    const struct search_context *context;
    struct rng rng;
    uint64_t dealt;
    struct table moved; /* in a counted space: the entries that the shuffle has swapped */
    struct table drawn; /* in any other: the points drawn so far */
    void *sweep;        /* an exhaustive search, once sampling gives only repeats */
};

static void *random_open(const struct search_context *context, struct error *error)
{
    (void)error;
    struct random *self = arena_alloc(context->arena, 1, sizeof *self);
    self->context = context;
    self->rng = rng_for_item(context->options.seed, 0);
    return self;
}

static void random_close(void *state)
{
    struct random *self = state;
    table_release(&self->moved);
    table_release(&self->drawn);
}

static uint64_t number_at(const struct random *self, uint64_t place)
{
    size_t number;
    return table_get(&self->moved, hash_of(&place, sizeof place), &number) ? number : place;
}

/* One step of a Fisher-Yates shuffle of 0 to count - 1, which stores only what has moved. */
static uint64_t deal(struct random *self, uint64_t count)
{
    uint64_t place = self->dealt + rng_below(&self->rng, count - self->dealt);
    uint64_t number = number_at(self, place);
    table_put(&self->moved, hash_of(&place, sizeof place), number_at(self, self->dealt++));
    return number;
}

static bool draw_new(struct random *self, uint32_t *point)
{
    for (int repeats = 0; repeats < REPEATS_BEFORE_SWEEP; repeats++) {
        space_sample(self->context->space, &self->rng, point);
        if (table_add(&self->drawn, space_key(self->context->space, point), 0))
            return true;
    }
    return false;
}

static enum proposal random_propose(void *state, uint32_t *point, struct error *error)
{
    struct random *self = state;
    uint64_t count = space_size(self->context->space).count;
    if (count && count <= SIZE_MAX) {
        if (self->dealt == count)
            return PROPOSAL_DONE;
        space_at(self->context->space, deal(self, count), point);
        return PROPOSAL_MADE;
    }
    if (!self->sweep && draw_new(self, point))
        return PROPOSAL_MADE;
    if (!self->sweep)
        self->sweep = exhaustive_searcher.open(self->context, error);
    /* If the sweep gives up, no more points can be found, so that is the end and no error. */
    bool found = exhaustive_searcher.propose(self->sweep, point, error) == PROPOSAL_MADE;
    return found ? PROPOSAL_MADE : PROPOSAL_DONE;
}

const struct searcher random_searcher = {
    .open = random_open,
    .close = random_close,
    .propose = random_propose,
};
