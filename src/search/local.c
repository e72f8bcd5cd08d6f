/*
 * Iterated local search. A descent tries the neighbours of its centre in random order, and moves
 * the centre to the first that is better. When no neighbour is left, it tries a few random jumps
 * from the best point of all, and starts a new descent from the best of those.
 */
#include <math.h>

#include "search/mutator.h"

enum { RANDOM_START = 8, TRIES_PER_AXIS = 8, JUMPS = 8, JUMP_LENGTH = 4 };

struct local {
    struct mutator mutator;
    const struct trial *centre; /* NULL until the first answer of this descent */
    struct table descent;       /* the configurations proposed since the last restart */
    size_t jumps_left, steps;   /* `steps` counts the proposals from this centre */
    bool has_restarted;
};

static void *local_open(const struct search_context *context, struct error *error)
{
    (void)error;
    struct local *self = arena_alloc(context->arena, 1, sizeof *self);
    mutator_init(&self->mutator, context);
    return self;
}

static void local_close(void *state)
{
    struct local *self = state;
    table_release(&self->descent);
}

static void local_notice(void *state, const struct trial *trial)
{
    struct local *self = state;
    /* A late answer from an abandoned descent matters only if it is the best of all. */
    bool counts = !self->has_restarted || trial == self->mutator.history->best ||
                  table_get(&self->descent, space_key(self->mutator.space, trial->point), NULL);
    if (counts && !isnan(trial->outcome.cost) &&
        !(self->centre && self->centre->outcome.cost <= trial->outcome.cost)) {
        self->centre = trial;
        self->steps = 0;
    }
}

/* Finds an untried neighbour. The tries are limited, as long axes have too many neighbours. */
static bool find_neighbour(struct local *self, uint32_t *point)
{
    struct mutator *mutator = &self->mutator;
    size_t limit = TRIES_PER_AXIS * mutator->axis_count;
    for (size_t k = 0; self->steps < limit && k < 2 * limit; k++) {
        space_copy_point(mutator->space, point, self->centre->point);
        mutator_change(mutator, point, 1);
        if (!history_find(mutator->history, point)) {
            self->steps++;
            return true;
        }
    }
    return false;
}

static void restart(struct local *self)
{
    table_release(&self->descent);
    self->centre = NULL;
    self->jumps_left = JUMPS;
    self->has_restarted = true;
}

static enum proposal local_propose(void *state, uint32_t *point, struct error *error)
{
    (void)error;
    struct local *self = state;
    struct mutator *mutator = &self->mutator;
    const struct history *history = mutator->history;
    if (!history->best || history->count < RANDOM_START) {
        space_sample(mutator->space, &mutator->rng, point);
    } else {
        if (self->centre && !self->jumps_left && !find_neighbour(self, point))
            restart(self);
        if (!self->centre || self->jumps_left)
            mutator_find_untried(mutator, history->best->point, JUMP_LENGTH, point);
        self->jumps_left -= self->jumps_left > 0;
    }
    table_put(&self->descent, space_key(mutator->space, point), 0);
    return PROPOSAL_MADE;
}

const struct searcher local_searcher = {
    .adapts = true,
    .open = local_open,
    .close = local_close,
    .propose = local_propose,
    .notice = local_notice,
};
