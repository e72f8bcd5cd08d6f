/*
 * Simulated annealing. It proposes untried neighbours of the present point. Each answer may become
 * the present point, even if it was proposed as a neighbour of an earlier one.
 */
#include <math.h>

#include "search/mutator.h"

enum { RANDOM_START = 10, LONGEST_COOLING = 400 };

/* At a temperature of 0.05, a result that is 5% worse is accepted about one time in three. */
static const double HOT = 0.05, COLD = 0.005;

struct annealing {
    struct mutator mutator;
    uint64_t cooling; /* answers from hot to cold */
    const struct trial *present;
};

static void *annealing_open(const struct search_context *context, struct error *error)
{
    (void)error;
    struct annealing *self = arena_alloc(context->arena, 1, sizeof *self);
    uint64_t budget = context->options.budget;
    mutator_init(&self->mutator, context);
    self->cooling = budget && budget < LONGEST_COOLING ? budget : LONGEST_COOLING;
    return self;
}

static bool accepts(struct annealing *self, double cost)
{
    double present = self->present->outcome.cost;
    if (isnan(cost) || isnan(present) || cost <= present)
        return !isnan(cost);
    double elapsed = (double)(self->mutator.history->answer_count % self->cooling);
    double temperature = HOT * pow(COLD / HOT, elapsed / (double)self->cooling);
    double loss = (cost - present) / fmax(fabs(cost), fabs(present));
    return rng_uniform(&self->mutator.rng) < exp(-loss / temperature);
}

static void annealing_notice(void *state, const struct trial *trial)
{
    struct annealing *self = state;
    if (self->present && trial->answered && accepts(self, trial->outcome.cost))
        self->present = trial;
}

static enum proposal annealing_propose(void *state, uint32_t *point, struct error *error)
{
    (void)error;
    struct annealing *self = state;
    const struct history *history = self->mutator.history;
    if (!history->best || history->count < RANDOM_START) {
        space_sample(self->mutator.space, &self->mutator.rng, point);
        return PROPOSAL_MADE;
    }
    if (!self->present || history->count % self->cooling == 0)
        self->present = history->best;
    mutator_find_untried(&self->mutator, self->present->point, 1, point);
    return PROPOSAL_MADE;
}

const struct searcher annealing_searcher = {
    .adapts = true,
    .open = annealing_open,
    .propose = annealing_propose,
    .notice = annealing_notice,
};
