/*
 * Simulated annealing. Proposals are untried neighbours of the present point, and each answer is a
 * move that may be accepted, whichever point it was proposed from.
 */
#include <math.h>
#include <stdlib.h>

#include "search/moves.h"

enum { RANDOM_START = 10, LONGEST_COOLING = 400 };

/* Temperatures: the relative loss that is accepted about one time in three. */
static const double HOT = 0.05, COLD = 0.005;

struct annealing {
    struct mover mover;
    uint64_t cooling; /* answers from hot to cold */
    const struct trial *present;
};

static void *annealing_open(const struct search_context *context, struct error *error)
{
    (void)error;
    struct annealing *self = xcalloc(1, sizeof *self);
    uint64_t budget = context->options.budget;
    mover_init(&self->mover, context);
    self->cooling = budget && budget < LONGEST_COOLING ? budget : LONGEST_COOLING;
    return self;
}

static void annealing_close(void *state)
{
    struct annealing *self = state;
    mover_release(&self->mover);
    free(self);
}

static bool accepts(struct annealing *self, double cost)
{
    double present = self->present->outcome.cost;
    if (isnan(cost) || isnan(present) || cost <= present)
        return !isnan(cost);
    double elapsed = (double)(self->mover.history->answer_count % self->cooling);
    double temperature = HOT * pow(COLD / HOT, elapsed / (double)self->cooling);
    double loss = (cost - present) / fmax(fabs(cost), fabs(present));
    return rng_uniform(&self->mover.rng) < exp(-loss / temperature);
}

static void annealing_notice(void *state, const struct trial *trial)
{
    struct annealing *self = state;
    if (self->present && trial->answered && accepts(self, trial->outcome.cost))
        self->present = trial;
}

static enum proposal annealing_propose(void *state, uint32_t *config, struct error *error)
{
    (void)error;
    struct annealing *self = state;
    const struct history *history = self->mover.history;
    if (!history->best || history->count < RANDOM_START) {
        space_sample(self->mover.space, &self->mover.rng, config);
        return PROPOSAL_MADE;
    }
    if (!self->present || history->count % self->cooling == 0)
        self->present = history->best;
    mover_explore(&self->mover, self->present->config, 1, config);
    return PROPOSAL_MADE;
}

const struct searcher annealing_searcher = {
    .adapts = true,
    .open = annealing_open,
    .close = annealing_close,
    .propose = annealing_propose,
    .notice = annealing_notice,
};
