/*
 * Simulated annealing. It proposes untried neighbours of the present point. Each answer may become
 * the present point, even if it was proposed as a neighbour of an earlier one.
 */
#include <math.h>

#include "search/searcher.h"

enum { RANDOM_START = 10, LONGEST_COOLING = 400 };

/* At a temperature of 0.05, a result that is 5% worse is accepted about one time in three. */
static const double HOT = 0.05, COLD = 0.005;

struct annealing {
    const struct point_evaluation *present;
};

/* The number of answers from hot to cold. */
static uint64_t cooling(const struct search *search)
{
    uint64_t budget = search->options.budget;
    return budget && budget < LONGEST_COOLING ? budget : LONGEST_COOLING;
}

static bool accepts(struct search *search, double present, double cost)
{
    if (isnan(cost) || isnan(present) || cost <= present)
        return !isnan(cost);
    double elapsed = (double)(search->history.answer_count % cooling(search));
    double temperature = HOT * pow(COLD / HOT, elapsed / (double)cooling(search));
    double loss = (cost - present) / fmax(fabs(cost), fabs(present));
    return rng_uniform(&search->rng) < exp(-loss / temperature);
}

static void annealing_notice(struct search *search, const struct point_evaluation *evaluation)
{
    struct annealing *self = search->state;
    if (self->present && evaluation->answered &&
        accepts(search, self->present->outcome.cost, evaluation->outcome.cost))
        self->present = evaluation;
}

static enum proposal annealing_propose(struct search *search, uint32_t *point, struct error *error)
{
    (void)error;
    struct annealing *self = search->state;
    const struct history *history = &search->history;
    if (!history->best || history->count < RANDOM_START) {
        space_sample(search->space, &search->rng, point);
        return PROPOSAL_MADE;
    }
    if (!self->present || history->count % cooling(search) == 0)
        self->present = history->best;
    mutator_find_untried(search, self->present->point, 1, point);
    return PROPOSAL_MADE;
}

const struct searcher annealing_searcher = {
    .name = "annealing",
    .state_size = sizeof(struct annealing),
    .adapts = true,
    .propose = annealing_propose,
    .notice = annealing_notice,
};
