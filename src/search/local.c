/*
 * Iterated local search. A descent tries the neighbours of its centre in random order, and moves
 * the centre to the first that is better. When no neighbour is left, it tries a few random jumps
 * from the best point of all, and starts a new descent from the best of those.
 */
#include <math.h>

#include "search/searcher.h"

enum { RANDOM_START = 8, TRIES_PER_AXIS = 8, JUMPS = 8, JUMP_LENGTH = 4 };

struct local {
    const struct point_evaluation *centre; /* NULL until the first answer of this descent */
    struct table descent;                  /* the configurations proposed since the last restart */
    size_t jumps_left, steps;              /* `steps` counts the proposals from this centre */
    bool has_restarted;
};

static void local_close(struct search *search)
{
    struct local *self = search->state;
    table_release(&self->descent);
}

static void local_notice(struct search *search, const struct point_evaluation *evaluation)
{
    struct local *self = search->state;
    /* A late answer from an abandoned descent matters only if it is the best of all. */
    bool counts = !self->has_restarted || evaluation == search->history.best ||
                  table_get(&self->descent, space_key(search->space, evaluation->point), NULL);
    if (counts && !isnan(evaluation->outcome.cost) &&
        !(self->centre && self->centre->outcome.cost <= evaluation->outcome.cost)) {
        self->centre = evaluation;
        self->steps = 0;
    }
}

/* Finds an untried neighbour. The tries are limited, as long axes have too many neighbours. */
static bool find_neighbour(struct search *search, struct local *self, uint32_t *point)
{
    size_t limit = TRIES_PER_AXIS * search->varying_count;
    for (size_t k = 0; self->steps < limit && k < 2 * limit; k++) {
        space_copy_point(search->space, point, self->centre->point);
        mutator_change(search, point, 1);
        if (!history_find(&search->history, point)) {
            self->steps++;
            return true;
        }
    }
    return false;
}

static enum proposal local_propose(struct search *search, uint32_t *point, struct error *error)
{
    (void)error;
    struct local *self = search->state;
    const struct history *history = &search->history;
    if (!history->best || history->count < RANDOM_START) {
        space_sample(search->space, &search->rng, point);
    } else {
        if (self->centre && !self->jumps_left && !find_neighbour(search, self, point)) {
            table_release(&self->descent);
            self->centre = NULL;
            self->jumps_left = JUMPS;
            self->has_restarted = true;
        }
        if (!self->centre || self->jumps_left)
            mutator_find_untried(search, history->best->point, JUMP_LENGTH, point);
        self->jumps_left -= self->jumps_left > 0;
    }
    table_put(&self->descent, space_key(search->space, point), 0);
    return PROPOSAL_MADE;
}

const struct searcher local_searcher = {
    .name = "local",
    .state_size = sizeof(struct local),
    .adapts = true,
    .close = local_close,
    .propose = local_propose,
    .notice = local_notice,
};
