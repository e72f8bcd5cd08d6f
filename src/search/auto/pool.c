#include "search/auto/pool.h"

#include <stdlib.h>

enum {
    CAPACITY = 3072,
    ROOM = 512,           /* free places that one pick may need */
    ALL_NEIGHBOURS = 128, /* with at most so many values in all, every neighbour is added */
    SAMPLED_NEIGHBOURS = 48,
    DOUBLE_STEPS = 24,
    EXPANDED_BEST = 4,
    CLIMBS = 3,
    KEPT_BEST = 384,
    SAMPLES = 384,
    UNCOUNTED_SAMPLES = 64, /* which may be slow to draw */
    /*
     * With many points pending, one more changes the surrogate little, and many devices would wait
     * while the pool is scored again. So for every PENDING_PER_RUNNER_UP pending points beyond
     * FEW_PENDING, one more pick is made from the same scores.
     */
    FEW_PENDING = 32,
    PENDING_PER_RUNNER_UP = 8,
    MOST_RUNNERS_UP = 31,
};

/* Scores vary by this share at random, so that the seed decides between near equals. */
static const double JITTER = 0.02;

struct candidate {
    float score, jitter;
    bool tried;
};

struct pool {
    struct arena *arena;
    struct surrogate surrogate;
    const struct space *space;
    const struct history *history;
    struct rng *rng;
    size_t axis_count, value_count;
    bool whole, filled;
    size_t count, scored;
    size_t seen;           /* of the history's evaluations */
    size_t answers_learnt; /* by the surrogate */
    size_t runners_up;     /* picks that may still go by the last scores */
    struct table by_key, expanded;
    uint32_t *points, *centre, *scratch;
    struct candidate candidates[CAPACITY];
    struct batch batches[CAPACITY / BATCH];
};

struct pool *pool_open(struct search *search)
{
    struct pool *self = arena_alloc(&search->arena, 1, sizeof *self);
    self->arena = &search->arena;
    surrogate_open(&self->surrogate, search);
    self->space = search->space;
    self->history = &search->history;
    self->rng = &search->rng;
    self->axis_count = space_axis_count(self->space);
    for (size_t axis = 0; axis < self->axis_count; axis++)
        self->value_count += space_axes(self->space)[axis].count;
    uint64_t count = space_size(self->space).count;
    self->whole = count && count <= CAPACITY - ROOM;
    self->points = arena_alloc(self->arena, CAPACITY * self->axis_count, sizeof(uint32_t));
    self->centre = arena_alloc(self->arena, self->axis_count, sizeof(uint32_t));
    self->scratch = arena_alloc(self->arena, self->axis_count, sizeof(uint32_t));
    return self;
}

void pool_close(struct pool *self)
{
    hints_close(&self->surrogate.hints);
    table_release(&self->by_key);
    table_release(&self->expanded);
}

static uint32_t *point_at(const struct pool *self, size_t index)
{
    return self->points + index * self->axis_count;
}

static void offer(struct pool *self, const uint32_t *point)
{
    struct hash key = space_key(self->space, point);
    if (self->count == CAPACITY || table_get(&self->by_key, key, NULL) ||
        history_find(self->history, point))
        return;
    size_t index = self->count++;
    table_put(&self->by_key, key, index);
    space_copy_point(self->space, point_at(self, index), point);
    self->candidates[index] =
        (struct candidate){.jitter = (float)(1 + JITTER * rng_uniform(self->rng))};
    const struct layout *layout = &self->surrogate.process.layout;
    struct batch *batch = &self->batches[index / BATCH];
    if (!batch->inputs)
        *batch = batch_make(self->arena, layout);
    batch_put(batch, layout, index % BATCH, surrogate_describe(&self->surrogate, point));
}

static void offer_nudged(struct pool *self, int axes)
{
    space_copy_point(self->space, self->scratch, self->centre);
    for (int k = 0; k < axes; k++) {
        size_t axis = rng_below(self->rng, self->axis_count);
        size_t count = space_axes(self->space)[axis].count;
        self->scratch[axis] = (uint32_t)rng_step(self->rng, self->scratch[axis], count);
    }
    space_repair(self->space, self->rng, self->scratch);
    offer(self, self->scratch);
}

/*
 * Adds the neighbours of `point`, and some points that differ in two axes, which can get past a
 * constraint or a ridge that blocks single steps. Returns false if there was nothing to do.
 */
static bool add_neighbours(struct pool *self, const uint32_t *point)
{
    if (self->whole || !point || !table_add(&self->expanded, space_key(self->space, point), 0))
        return false;
    space_copy_point(self->space, self->centre, point);
    bool all = self->value_count <= ALL_NEIGHBOURS;
    struct neighbours cursor = {.reach = all ? REACH_ANY : REACH_ADJACENT};
    while (space_next_neighbour(self->space, self->centre, &cursor, self->scratch))
        offer(self, self->scratch);
    for (int k = 0; !all && k < SAMPLED_NEIGHBOURS; k++)
        offer_nudged(self, 1);
    for (int k = 0; self->axis_count && k < DOUBLE_STEPS; k++)
        offer_nudged(self, 2);
    return true;
}

/* Keeps only the untried points with the best scores. */
static void keep_best(struct pool *self)
{
    struct ranked *order = xcalloc(self->count, sizeof *order);
    uint32_t *points = xmemdup(self->points, self->count * space_point_size(self->space));
    size_t count = 0;
    for (size_t k = 0; k < self->count; k++)
        if (!self->candidates[k].tried)
            order[count++] = (struct ranked){-self->candidates[k].score, .item = k};
    ranks_sort(order, count);
    table_release(&self->by_key);
    table_release(&self->expanded);
    self->count = 0;
    for (size_t k = 0; k < count && k < KEPT_BEST; k++)
        offer(self, points + order[k].item * self->axis_count);
    free(points);
    free(order);
}

static void fill(struct pool *self)
{
    self->filled = true;
    if (self->whole) {
        for (uint64_t index = 0; index < space_size(self->space).count; index++) {
            space_at(self->space, index, self->scratch);
            offer(self, self->scratch);
        }
        return;
    }
    keep_best(self);
    const struct hints *hints = &self->surrogate.hints;
    for (size_t k = 0; k < hints->prior_best_count; k++)
        offer(self, hints->prior_bests + k * self->axis_count);
    size_t samples = space_size(self->space).exact ? SAMPLES : UNCOUNTED_SAMPLES;
    for (size_t k = 0; k < samples; k++) {
        space_sample(self->space, self->rng, self->scratch);
        offer(self, self->scratch);
    }
}

static void mark_tried(struct pool *self)
{
    for (size_t index; self->seen < self->history->count; self->seen++)
        if (table_get(&self->by_key,
                      space_key(self->space, self->history->evaluations[self->seen]->point),
                      &index))
            self->candidates[index].tried = true;
}

/* Scores the candidates that have been added since the last call. */
static void score(struct pool *self)
{
    float scores[BATCH];
    for (size_t first = self->scored; self->scored < self->count; self->scored++) {
        size_t index = self->scored;
        if (index == first || index % BATCH == 0)
            surrogate_score(&self->surrogate, &self->batches[index / BATCH], scores);
        self->candidates[index].score = scores[index % BATCH] * self->candidates[index].jitter;
    }
}

/* Gives the untried point with the best score, if there is one. */
static bool take_best(const struct pool *self, uint32_t *point)
{
    const struct candidate *best = NULL, *end = self->candidates + self->scored;
    for (const struct candidate *each = self->candidates; each < end; each++)
        if (!each->tried && (!best || each->score > best->score))
            best = each;
    if (best)
        space_copy_point(self->space, point, point_at(self, best - self->candidates));
    return best;
}

static void update_surrogate(struct pool *self)
{
    self->answers_learnt = self->history->answer_count;
    if (!surrogate_update(&self->surrogate))
        return;
    for (size_t k = 0; k < COUNT_OF(self->batches); k++)
        self->batches[k].solved = 0;
    self->filled &= self->whole;
}

const struct surrogate *pool_surrogate(struct pool *self)
{
    if (self->answers_learnt != self->history->answer_count ||
        self->surrogate.seen != self->history->count)
        update_surrogate(self);
    return &self->surrogate;
}

bool pool_pick(struct pool *self, uint32_t *point)
{
    mark_tried(self);
    if (self->runners_up > 0) {
        self->runners_up--;
        if (take_best(self, point))
            return true;
    }
    size_t pending = history_pending(self->history),
           further = pending > FEW_PENDING ? (pending - FEW_PENDING) / PENDING_PER_RUNNER_UP : 0;
    self->runners_up = further < MOST_RUNNERS_UP ? further : MOST_RUNNERS_UP;
    update_surrogate(self);
    if (!self->filled || (!self->whole && self->count + ROOM > CAPACITY))
        fill(self);
    for (size_t rank = 0; rank < EXPANDED_BEST; rank++)
        add_neighbours(self, surrogate_ranked_point(&self->surrogate, rank));
    self->scored = 0;
    for (int climb = 0;; climb++) {
        score(self);
        if (!take_best(self, point))
            return false;
        if (climb == CLIMBS || !add_neighbours(self, point))
            return true;
    }
}
