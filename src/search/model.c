/*
 * Proposes points in the order of the spec's `model`, lowest estimate first; measurements play no
 * part. A small space is listed and scored whole. A large one is explored best first: it scores
 * random points, and expands the best by scoring its neighbours. The order is then approximate.
 */
#include <math.h>
#include <stdlib.h>

#include "search/searcher.h"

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
    bool listed, started;
    struct candidate *heap;
    size_t count;
    const uint32_t **points;
    size_t point_count;
    struct table seen;
};

static bool precedes(struct candidate a, struct candidate b)
{
    return a.estimate < b.estimate || (a.estimate == b.estimate && a.number < b.number);
}

static void push(struct search *search, const uint32_t *point, size_t number)
{
    struct model *self = search->state;
    const struct search_model *model = &search->options.model;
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

static void offer(struct search *search, const uint32_t *point)
{
    struct model *self = search->state;
    if (!table_add(&self->seen, space_key(search->space, point), 0))
        return;
    push(search, point, self->point_count);
    ARENA_PUSH(&search->arena, self->points, self->point_count,
               arena_copy(&search->arena, point, space_point_size(search->space)));
}

static void expand_first(struct search *search, uint32_t *scratch)
{
    struct model *self = search->state;
    const uint32_t *from = self->points[self->heap->number];
    self->heap->expanded = true;
    struct neighbours cursor = {.reach = REACH_ADJACENT};
    while (space_next_neighbour(search->space, from, &cursor, scratch))
        offer(search, scratch);
    for (size_t k = 0; k < MUTATIONS_PER_AXIS * search->varying_count; k++) {
        space_copy_point(search->space, scratch, from);
        mutator_change(search, scratch, 1 + k % 2);
        offer(search, scratch);
    }
}

static void start(struct search *search, uint32_t *scratch)
{
    struct model *self = search->state;
    if (self->listed) {
        space_first(search->space, scratch);
        do
            push(search, scratch, self->count);
        while (space_next(search->space, scratch));
    }
    for (int k = 0; !self->listed && k < SAMPLES; k++) {
        space_sample(search->space, &search->rng, scratch);
        offer(search, scratch);
    }
    self->started = true;
}

static enum proposal model_propose(struct search *search, uint32_t *point, struct error *error)
{
    struct model *self = search->state;
    int expansions = self->started ? LATER_EXPANSIONS : FIRST_EXPANSIONS;
    if (!self->started)
        start(search, point);
    if (!self->count)
        return self->listed ? PROPOSAL_DONE : random_propose(search, point, error);
    while (!self->heap->expanded && expansions--)
        expand_first(search, point);
    uint32_t number = pop(self).number;
    if (self->listed)
        space_at(search->space, number, point);
    else
        space_copy_point(search->space, point, self->points[number]);
    return PROPOSAL_MADE;
}

static bool model_open(struct search *search, struct error *error)
{
    struct model *self = search->state;
    uint64_t count = space_size(search->space).count;
    self->listed = count && count <= LISTED_LIMIT;
    return search->options.model.call ||
           error_set(
               error, ERROR_INPUT,
               "the searcher 'model' needs an estimate of the cost, as 'model' under 'search'");
}

static void model_close(struct search *search)
{
    struct model *self = search->state;
    table_release(&self->seen);
    free(self->heap);
}

const struct searcher model_searcher = {
    .name = "model",
    .state_size = sizeof(struct model),
    .open = model_open,
    .close = model_close,
    .propose = model_propose,
};
