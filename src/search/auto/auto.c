/*
 * The default searcher, a Bayesian optimiser. The surrogate predicts the rank of any point from its
 * features and from hints. The pool holds untried points, and picks the most promising of them.
 */
#include <math.h>

#include "search/auto/pool.h"

enum { LEAST_PATIENCE = 200, PATIENCE_PER_AXIS = 15, PATIENCE_WITHOUT_A_RESULT = 1000 };

static const double LEAST_GAIN = 0.005; /* as a share of the cost; less is taken for noise */

struct automatic {
    struct pool *pool;
    size_t seen, gained_at; /* counts of answers: those seen, and those up to the last gain */
    size_t revisions;       /* of the history, as they were seen */
    double gained_cost;     /* NAN until there is one */
};

static bool auto_open(struct search *search, struct error *error)
{
    (void)error;
    struct automatic *self = search->state;
    self->pool = pool_open(search);
    self->gained_cost = NAN;
    return true;
}

static void auto_close(struct search *search)
{
    struct automatic *self = search->state;
    pool_close(self->pool);
}

static void follow_gains(struct automatic *self, const struct history *history)
{
    if (self->revisions != history->revisions)
        *self = (struct automatic){self->pool, .revisions = history->revisions, .gained_cost = NAN};
    while (self->seen < history->answer_count) {
        double cost = history->answers[self->seen++]->outcome.cost;
        if (isnan(cost) || cost >= self->gained_cost - LEAST_GAIN * fabs(self->gained_cost))
            continue;
        self->gained_cost = cost;
        self->gained_at = self->seen;
    }
}

/* It waits for another gain at least as many answers as it took to reach the last one. */
static bool gains_have_stopped(const struct automatic *self, const struct space *space)
{
    size_t patience = 0;
    for (size_t axis = 0; axis < space_axis_count(space); axis++)
        patience += space_axes(space)[axis].count > 1 ? PATIENCE_PER_AXIS : 0;
    size_t least = isnan(self->gained_cost) ? PATIENCE_WITHOUT_A_RESULT : LEAST_PATIENCE;
    size_t waited = self->seen - self->gained_at;
    return waited >= patience && waited >= least && waited >= self->gained_at;
}

static enum proposal auto_propose(struct search *search, uint32_t *point, struct error *error)
{
    struct automatic *self = search->state;
    const struct history *history = &search->history;
    follow_gains(self, history);
    bool is_open_ended =
        !search->options.budget && !search->options.timed && !search->options.patience;
    if (is_open_ended && gains_have_stopped(self, search->space))
        return history_pending(history) ? PROPOSAL_WAIT : PROPOSAL_DONE;
    if (pool_pick(self->pool, point))
        return PROPOSAL_MADE;
    /* The shuffle finds the last few configurations, which sampling misses. */
    enum proposal proposal;
    do
        proposal = random_propose(search, point, error);
    while (proposal == PROPOSAL_MADE && history_find(history, point));
    return proposal;
}

static bool auto_is_promising(struct search *search, const struct point_evaluation *pending)
{
    struct automatic *self = search->state;
    return surrogate_is_promising(pool_surrogate(self->pool), pending);
}

const struct searcher auto_searcher = {
    .name = "auto",
    .state_size = sizeof(struct automatic),
    .adapts = true,
    .open = auto_open,
    .close = auto_close,
    .propose = auto_propose,
    .is_promising = auto_is_promising,
};
