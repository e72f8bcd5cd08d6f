/*
 * A steady-state genetic algorithm. It has no generations to wait for: each answer may displace the
 * worst of the population, and each proposal is a child of two of its members.
 */
#include <math.h>
#include <stdlib.h>

#include "search/searcher.h"

enum { RANDOM_START = 10, POPULATION = 16, TOURNAMENT = 5, BREEDING_TRIES = 8 };

static const double MUTATION_RATE = 0.5;

struct genetic {
    const struct point_evaluation *members[POPULATION];
    size_t count;
};

/* A member's cost becomes NAN if a later answer fails it. */
static bool is_fitter(const struct point_evaluation *a, const struct point_evaluation *b)
{
    return a->outcome.cost < b->outcome.cost || isnan(b->outcome.cost);
}

static void genetic_notice(struct search *search, const struct point_evaluation *evaluation)
{
    struct genetic *self = search->state;
    if (isnan(evaluation->outcome.cost))
        return;
    size_t worst = 0;
    for (size_t k = 0; k < self->count; k++) {
        if (self->members[k] == evaluation)
            return;
        worst = is_fitter(self->members[worst], self->members[k]) ? k : worst;
    }
    if (self->count < POPULATION)
        self->members[self->count++] = evaluation;
    else if (is_fitter(evaluation, self->members[worst]))
        self->members[worst] = evaluation;
}

static const uint32_t *pick_parent(const struct genetic *self, struct rng *rng)
{
    const struct point_evaluation *winner = self->members[rng_below(rng, self->count)];
    for (int k = 1; k < TOURNAMENT; k++) {
        const struct point_evaluation *other = self->members[rng_below(rng, self->count)];
        winner = is_fitter(other, winner) ? other : winner;
    }
    return winner->point;
}

static void breed(struct search *search, uint32_t *child)
{
    const uint32_t *mother = pick_parent(search->state, &search->rng),
                   *father = pick_parent(search->state, &search->rng);
    for (size_t axis = 0; axis < space_axis_count(search->space); axis++)
        child[axis] = rng_below(&search->rng, 2) ? mother[axis] : father[axis];
    mutator_change(search, child, rng_uniform(&search->rng) < MUTATION_RATE);
}

static enum proposal genetic_propose(struct search *search, uint32_t *point, struct error *error)
{
    (void)error;
    struct genetic *self = search->state;
    if (!self->count || search->history.count < RANDOM_START) {
        space_sample(search->space, &search->rng, point);
        return PROPOSAL_MADE;
    }
    for (int k = 0; k < BREEDING_TRIES; k++) {
        breed(search, point);
        if (!history_find(&search->history, point))
            return PROPOSAL_MADE;
    }
    uint32_t *child = xmalloc(space_point_size(search->space));
    breed(search, child);
    mutator_find_untried(search, child, 1, point);
    free(child);
    return PROPOSAL_MADE;
}

const struct searcher genetic_searcher = {
    .name = "genetic",
    .state_size = sizeof(struct genetic),
    .adapts = true,
    .propose = genetic_propose,
    .notice = genetic_notice,
};
