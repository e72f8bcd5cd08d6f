/*
 * The default searcher, a Bayesian optimiser. The surrogate predicts the rank of any point from its
 * features and from hints. The pool holds untried points, and picks the most promising of them.
 */
#include <math.h>

#include "search/auto/pool.h"

enum { LEAST_PATIENCE = 200, PATIENCE_PER_AXIS = 15, PATIENCE_WITHOUT_A_RESULT = 1000 };

static const double LEAST_GAIN = 0.005; /* as a share of the cost; less is taken for noise */

struct automatic {
    const struct search_context *context;
    struct rng rng;
    struct hints hints;
    struct pool *pool;
    void *random;           /* finds the last few configurations, which sampling misses */
    size_t seen, gained_at; /* counts of answers: those seen, and those up to the last gain */
    double gained_cost;     /* NAN until there is one */
};

static void *auto_open(const struct search_context *context, struct error *error)
{
    struct automatic *self = arena_alloc(context->arena, 1, sizeof *self);
    self->context = context;
    self->rng = rng_for_item(context->options.seed, 1);
    self->hints = hints_open(context->space, &context->options, &self->rng);
    self->pool = pool_open(surrogate_make(context->arena, context, &self->hints), &self->rng);
    self->random = random_searcher.open(context, error);
    self->gained_cost = NAN;
    return self;
}

static void auto_close(void *state)
{
    struct automatic *self = state;
    random_searcher.close(self->random);
    pool_close(self->pool);
    hints_close(&self->hints);
}

static void follow_gains(struct automatic *self)
{
    const struct history *history = self->context->history;
    while (self->seen < history->answer_count) {
        double cost = history->answers[self->seen++]->outcome.cost;
        if (isnan(cost) || cost >= self->gained_cost - LEAST_GAIN * fabs(self->gained_cost))
            continue;
        self->gained_cost = cost;
        self->gained_at = self->seen;
    }
}

static bool is_open_ended(const struct search_options *options)
{
    return !options->budget && !options->timed && !options->patience;
}

/* It waits for another gain at least as many answers as it took to reach the last one. */
static bool gains_have_stopped(const struct automatic *self)
{
    const struct space *space = self->context->space;
    size_t patience = 0;
    for (size_t axis = 0; axis < space_axis_count(space); axis++)
        patience += space_axes(space)[axis].count > 1 ? PATIENCE_PER_AXIS : 0;
    size_t least = isnan(self->gained_cost) ? PATIENCE_WITHOUT_A_RESULT : LEAST_PATIENCE;
    size_t waited = self->seen - self->gained_at;
    return waited >= patience && waited >= least && waited >= self->gained_at;
}

static enum proposal auto_propose(void *state, uint32_t *point, struct error *error)
{
    struct automatic *self = state;
    const struct history *history = self->context->history;
    follow_gains(self);
    if (is_open_ended(&self->context->options) && gains_have_stopped(self))
        return history_pending(history) ? PROPOSAL_WAIT : PROPOSAL_DONE;
    if (pool_pick(self->pool, point))
        return PROPOSAL_MADE;
    enum proposal proposal;
    do
        proposal = random_searcher.propose(self->random, point, error);
    while (proposal == PROPOSAL_MADE && history_find(history, point));
    return proposal;
}

const struct searcher auto_searcher = {
    .adapts = true,
    .open = auto_open,
    .close = auto_close,
    .propose = auto_propose,
};
