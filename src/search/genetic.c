/*
 * A steady-state genetic algorithm. It has no generations to wait for: each answer may displace the
 * worst of the population, and each proposal is a child of two of its members.
 */
#include <math.h>

#include "search/mutator.h"

enum { RANDOM_START = 10, POPULATION = 16, TOURNAMENT = 5, BREEDING_TRIES = 8 };

static const double MUTATION_RATE = 0.5;

struct genetic {
    struct mutator mutator;
    const struct trial *members[POPULATION];
    size_t count;
    uint32_t child[];
};

static void *genetic_open(const struct search_context *context, struct error *error)
{
    (void)error;
    struct genetic *self =
        arena_alloc(context->arena, 1, sizeof *self + space_point_size(context->space));
    mutator_init(&self->mutator, context);
    return self;
}

/* A member's cost becomes NAN if a later answer fails it. */
static bool is_fitter(const struct trial *a, const struct trial *b)
{
    return a->outcome.cost < b->outcome.cost || isnan(b->outcome.cost);
}

static void genetic_notice(void *state, const struct trial *trial)
{
    struct genetic *self = state;
    if (isnan(trial->outcome.cost))
        return;
    size_t worst = 0;
    for (size_t k = 0; k < self->count; k++) {
        if (self->members[k] == trial)
            return;
        worst = is_fitter(self->members[worst], self->members[k]) ? k : worst;
    }
    if (self->count < POPULATION)
        self->members[self->count++] = trial;
    else if (is_fitter(trial, self->members[worst]))
        self->members[worst] = trial;
}

static const uint32_t *pick_parent(struct genetic *self)
{
    const struct trial *winner = self->members[rng_below(&self->mutator.rng, self->count)];
    for (int k = 1; k < TOURNAMENT; k++) {
        const struct trial *rival = self->members[rng_below(&self->mutator.rng, self->count)];
        winner = is_fitter(rival, winner) ? rival : winner;
    }
    return winner->point;
}

static void breed(struct genetic *self, uint32_t *child)
{
    struct mutator *mutator = &self->mutator;
    const uint32_t *mother = pick_parent(self), *father = pick_parent(self);
    for (size_t axis = 0; axis < space_axis_count(mutator->space); axis++)
        child[axis] = rng_below(&mutator->rng, 2) ? mother[axis] : father[axis];
    mutator_change(mutator, child, rng_uniform(&mutator->rng) < MUTATION_RATE);
}

static enum proposal genetic_propose(void *state, uint32_t *point, struct error *error)
{
    (void)error;
    struct genetic *self = state;
    struct mutator *mutator = &self->mutator;
    if (!self->count || mutator->history->count < RANDOM_START) {
        space_sample(mutator->space, &mutator->rng, point);
        return PROPOSAL_MADE;
    }
    for (int k = 0; k < BREEDING_TRIES; k++) {
        breed(self, point);
        if (!history_find(mutator->history, point))
            return PROPOSAL_MADE;
    }
    breed(self, self->child);
    mutator_find_untried(mutator, self->child, 1, point);
    return PROPOSAL_MADE;
}

const struct searcher genetic_searcher = {
    .adapts = true,
    .open = genetic_open,
    .propose = genetic_propose,
    .notice = genetic_notice,
};
