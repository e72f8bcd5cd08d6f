/*
 * Runs the chosen searcher on one group of axes after another. It searches a slice of the space, in
 * which the other axes keep their values at the centre. The centre is first the baseline, and then
 * the best point of the last slice. It depends only on answers within the slices, so a resumed run
 * goes through the same slices and measures nothing again.
 */
#include <math.h>

#include "base/clock.h"
#include "search/searcher.h"

struct group {
    bool *varying;
    double size; /* of its slice through the baseline, without the centre */
};

struct groups {
    struct group *groups;
    size_t count, current;
    uint32_t *centre;
    struct space *slice; /* these three are the current group's; NULL until it begins */
    struct search *inner;
    uint64_t quota;  /* of evaluations in the slice, the centre included; 0 for no limit */
    double deadline; /* of the current group; 0 for none */
};

static bool add_group(struct search *search, struct groups *self, bool *varying,
                      struct error *error)
{
    struct space *slice = space_slice(search->space, self->centre, varying, error);
    if (!slice)
        return false;
    struct space_size size = space_size(slice);
    if (size.total > 1)
        ARENA_PUSH(&search->arena, self->groups, self->count,
                   ((struct group){varying, size.valid - 1}));
    space_free(slice);
    return true;
}

static bool groups_open(struct search *search, struct error *error)
{
    struct groups *self = search->state;
    self->centre = arena_alloc(&search->arena, 1, space_point_size(search->space));
    space_baseline(search->space, self->centre);
    const struct search_options *options = &search->options;
    size_t axis_count = space_axis_count(search->space);
    bool *ungrouped = arena_alloc(&search->arena, axis_count, sizeof *ungrouped);
    for (size_t axis = 0; axis < axis_count; axis++)
        ungrouped[axis] = true;
    for (size_t k = 0; k < options->group_count; k++) {
        bool *varying = arena_alloc(&search->arena, axis_count, sizeof *varying);
        for (size_t member = 0; member < options->groups[k].count; member++) {
            varying[options->groups[k].items[member]] = true;
            ungrouped[options->groups[k].items[member]] = false;
        }
        if (!add_group(search, self, varying, error))
            return false;
    }
    return add_group(search, self, ungrouped, error);
}

static void close_group(struct search *search)
{
    struct groups *self = search->state;
    search_close(self->inner);
    space_free(self->slice);
    self->inner = NULL;
    self->slice = NULL;
}

/*
 * The current group's share of the `available` evaluations. It and the later groups get equal
 * shares, and what a small group cannot use is divided among the others.
 */
static double fair_share(const struct groups *self, double available)
{
    double share = 0;
    for (size_t round = self->current; round < self->count; round++) {
        double left = available, takers = 1;
        for (size_t k = self->current + 1; k < self->count; k++) {
            if (self->groups[k].size <= share)
                left -= self->groups[k].size;
            else
                takers++;
        }
        share = left / takers;
    }
    return ceil(share);
}

/* The most evaluations that the slice may have. All evaluations outside it count as spent budget.
 */
static uint64_t quota_for_slice(const struct search *search, const struct groups *self)
{
    const struct history *history = &search->history;
    uint64_t budget = search->options.budget, spent = 1;
    if (!budget)
        return 0;
    for (size_t k = 0; k < history->count; k++)
        spent += !space_contains(self->slice, history->evaluations[k]->point);
    if (budget <= spent)
        return 1;
    double share = fair_share(self, (double)(budget - spent));
    return 1 + (share < (double)(budget - spent) ? (uint64_t)share : budget - spent);
}

static void groups_notice(struct search *search, const struct point_evaluation *evaluation)
{
    struct groups *self = search->state;
    if (self->inner && evaluation->answered)
        search_tell(self->inner, evaluation->point, evaluation->outcome);
    else if (self->inner)
        search_claim(self->inner, evaluation->point);
}

static bool begin_group(struct search *search, struct groups *self, struct error *error)
{
    self->slice =
        space_slice(search->space, self->centre, self->groups[self->current].varying, error);
    if (!self->slice)
        return false;
    struct search_options options = search->options;
    options.seed = rng_for_item(options.seed, self->current).state;
    options.budget = self->quota = quota_for_slice(search, self);
    options.group_count = 0;
    options.varying = self->groups[self->current].varying;
    double now = clock_seconds(), groups_left = (double)(self->count - self->current);
    self->deadline = options.deadline ? now + (options.deadline - now) / groups_left : 0;
    self->inner = search_open(self->slice, &options, error);
    if (!self->inner)
        return false;
    for (size_t k = 0; k < search->history.answer_count; k++)
        groups_notice(search, search->history.answers[k]);
    for (size_t k = 0; k < search->history.count; k++)
        if (!search->history.evaluations[k]->answered)
            groups_notice(search, search->history.evaluations[k]);
    return true;
}

static enum proposal propose_in_group(struct search *search, struct groups *self, uint32_t *point,
                                      struct error *error)
{
    const struct history *history = &self->inner->history;
    uint64_t patience = search->options.patience;
    bool last = self->current + 1 == self->count;
    bool spent = !last && ((self->quota && history->count >= self->quota) ||
                           (self->deadline && clock_seconds() >= self->deadline));
    bool stale = patience && history->answers_since_gain >= patience;
    enum proposal proposal = spent || stale ? PROPOSAL_DONE : search_ask(self->inner, point, error);
    /* An answer still to come may move the centre, or renew the patience. */
    if (proposal == PROPOSAL_DONE && history_pending(history) && (!last || stale))
        return PROPOSAL_WAIT;
    return proposal;
}

static enum proposal groups_propose(struct search *search, uint32_t *point, struct error *error)
{
    struct groups *self = search->state;
    if (!history_find(&search->history, self->centre)) {
        space_copy_point(search->space, point, self->centre);
        return PROPOSAL_MADE;
    }
    for (; self->current < self->count; self->current++) {
        if (!self->inner && !begin_group(search, self, error))
            return PROPOSAL_ERROR;
        enum proposal proposal = propose_in_group(search, self, point, error);
        if (proposal != PROPOSAL_DONE)
            return proposal;
        const struct point_evaluation *best = self->inner->history.best;
        if (best)
            space_copy_point(search->space, self->centre, best->point);
        close_group(search);
    }
    return PROPOSAL_DONE;
}

static double groups_extent(const struct search *search)
{
    const struct groups *self = search->state;
    double extent = 1;
    for (size_t k = 0; k < self->count; k++)
        extent += self->groups[k].size;
    return extent;
}

const struct searcher groups_searcher = {
    .name = "groups",
    .state_size = sizeof(struct groups),
    .adapts = true,
    .open = groups_open,
    .close = close_group,
    .propose = groups_propose,
    .notice = groups_notice,
    .extent = groups_extent,
};
