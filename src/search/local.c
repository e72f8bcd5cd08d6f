/*
 * Iterated local search. It tries the centre's neighbours in random order, and moves to the first
 * that is better. With none left, it descends anew from the best of a few jumps away.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "search/moves.h"

enum { RANDOM_START = 8, TRIES_PER_AXIS = 8, JUMPS = 8, JUMP_LENGTH = 4 };

struct local {
    struct mover mover;
    const struct trial *centre; /* NULL until the first answer of this descent */
    struct table descent;       /* the configurations proposed since the last restart */
    size_t jumps_left, steps;   /* the second counts proposals from this centre */
    bool has_restarted;
};

static void *local_open(const struct search_context *context, struct error *error)
{
    (void)error;
    struct local *self = xcalloc(1, sizeof *self);
    mover_init(&self->mover, context);
    return self;
}

static void local_close(void *state)
{
    struct local *self = state;
    mover_release(&self->mover);
    table_release(&self->descent);
    free(self);
}

static void local_notice(void *state, const struct trial *trial)
{
    struct local *self = state;
    /* A late answer from an abandoned descent matters only if it is the best of all. */
    bool counts = !self->has_restarted || trial == self->mover.history->best ||
                  table_get(&self->descent, space_key(self->mover.space, trial->config), NULL);
    if (counts && !isnan(trial->outcome.cost) &&
        !(self->centre && self->centre->outcome.cost <= trial->outcome.cost)) {
        self->centre = trial;
        self->steps = 0;
    }
}

/* Long axes have too many neighbours to try them all. */
static bool find_neighbour(struct local *self, uint32_t *config)
{
    struct mover *mover = &self->mover;
    size_t limit = TRIES_PER_AXIS * mover->axis_count;
    for (size_t k = 0; self->steps < limit && k < 2 * limit; k++) {
        memcpy(config, self->centre->config, mover->config_size);
        mover_mutate(mover, config, 1);
        if (!history_find(mover->history, config)) {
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

static enum proposal local_propose(void *state, uint32_t *config, struct error *error)
{
    (void)error;
    struct local *self = state;
    struct mover *mover = &self->mover;
    const struct history *history = mover->history;
    if (!history->best || history->count < RANDOM_START) {
        space_sample(mover->space, &mover->rng, config);
    } else {
        if (self->centre && !self->jumps_left && !find_neighbour(self, config))
            restart(self);
        if (!self->centre || self->jumps_left)
            mover_explore(mover, history->best->config, JUMP_LENGTH, config);
        self->jumps_left -= self->jumps_left > 0;
    }
    table_put(&self->descent, space_key(mover->space, config), 0);
    return PROPOSAL_MADE;
}

const struct searcher local_searcher = {
    .adapts = true,
    .open = local_open,
    .close = local_close,
    .propose = local_propose,
    .notice = local_notice,
};
