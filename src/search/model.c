/*
 * Proposes points in the order of the spec's `model`, lowest estimate first; measurements play no
 * part. A small space is listed and scored whole. A large one is explored best first: it scores
 * random points, and expands the best by scoring its neighbours. The order is then approximate.
 */
#include <math.h>
#include <stdlib.h>

#include "search/mutator.h"

enum {
    LISTED_LIMIT = 1 << 20,
    SAMPLES = 4096,
    FIRST_EXPANSIONS = 512,
    LATER_EXPANSIONS = 16, /* for each proposal */
    MUTATIONS_PER_AXIS = 4,
};

struct candidate {
    double estimate;
    uint32_t number; /* in a listed space its index, and otherwise its place in `points` */
    bool expanded;
};

struct model {
    const struct search_context *context;
    struct mutator mutator;
    bool listed, started;
    struct candidate *heap;
    size_t count;
    const uint32_t **points;
    size_t point_count;
    struct table seen;
    void *random; /* state of the random searcher, for when the heap runs out */
};

static bool precedes(struct candidate a, struct candidate b)
{
    return a.estimate < b.estimate || (a.estimate == b.estimate && a.number < b.number);
}

static void push(struct model *self, const uint32_t *point, size_t number)
{
    const struct search_model *model = &self->context->options.model;
    double estimate = model->call(model->context, point);
    struct candidate new = {isnan(estimate) ? INFINITY : estimate, (uint32_t)number, self->listed};
    size_t at = self->count;
    ARRAY_PUSH(self->heap, self->count, new);
    for (; at && precedes(new, self->heap[(at - 1) / 2]); at = (at - 1) / 2)
        self->heap[at] = self->heap[(at - 1) / 2];
    self->heap[at] = new;
}

static struct candidate pop(struct model *self)
{
    struct candidate *heap = self->heap, first = heap[0], last = heap[--self->count];
    size_t at = 0;
    for (size_t child = 1; child < self->count; at = child, child = 2 * at + 1) {
        child += child + 1 < self->count && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

static void offer(struct model *self, const uint32_t *point)
{
    if (!table_add(&self->seen, space_key(self->mutator.space, point), 0))
        return;
    push(self, point, self->point_count);
    ARENA_PUSH(self->context->arena, self->points, self->point_count,
               arena_copy(self->context->arena, point, space_point_size(self->mutator.space)));
}

static void expand_first(struct model *self, uint32_t *scratch)
{
    const uint32_t *from = self->points[self->heap->number];
    self->heap->expanded = true;
    struct neighbours cursor = {.reach = REACH_ADJACENT};
    while (space_next_neighbour(self->mutator.space, from, &cursor, scratch))
        offer(self, scratch);
    for (size_t k = 0; k < MUTATIONS_PER_AXIS * self->mutator.axis_count; k++) {
        space_copy_point(self->mutator.space, scratch, from);
        mutator_change(&self->mutator, scratch, 1 + k % 2);
        offer(self, scratch);
    }
}

static void start(struct model *self, uint32_t *scratch)
{
    const struct space *space = self->mutator.space;
    if (self->listed) {
        space_first(space, scratch);
        do
            push(self, scratch, self->count);
        while (space_next(space, scratch));
    }
    for (int k = 0; !self->listed && k < SAMPLES; k++) {
        space_sample(space, &self->mutator.rng, scratch);
        offer(self, scratch);
    }
    self->started = true;
}

static enum proposal model_propose(void *state, uint32_t *point, struct error *error)
{
    struct model *self = state;
    int expansions = self->started ? LATER_EXPANSIONS : FIRST_EXPANSIONS;
    if (!self->started)
        start(self, point);
    if (!self->count)
        return self->listed ? PROPOSAL_DONE : random_searcher.propose(self->random, point, error);
    while (!self->heap->expanded && expansions--)
        expand_first(self, point);
    uint32_t number = pop(self).number;
    if (self->listed)
        space_at(self->mutator.space, number, point);
    else
        space_copy_point(self->mutator.space, point, self->points[number]);
    return PROPOSAL_MADE;
}

static void *model_open(const struct search_context *context, struct error *error)
{
    if (!context->options.model.call) {
        error_format(
            error, ERROR_INPUT,
            "the searcher 'model' needs an estimate of the cost, as 'model' under 'search'");
        return NULL;
    }
    struct model *self = arena_alloc(context->arena, 1, sizeof *self);
    uint64_t count = space_size(context->space).count;
    self->context = context;
    self->listed = count && count <= LISTED_LIMIT;
    self->random = random_searcher.open(context, error);
    mutator_init(&self->mutator, context);
    return self;
}

static void model_close(void *state)
{
    struct model *self = state;
    random_searcher.close(self->random);
    table_release(&self->seen);
    free(self->heap);
}

const struct searcher model_searcher = {
    .open = model_open,
    .close = model_close,
    .propose = model_propose,
};
