#include "search/auto/surrogate.h"

#include <math.h>
#include <stdlib.h>

enum { KEPT_OLDER = 144, KEPT_NEWEST = 48 };

static const double RANK_FOCUS = 0.3;
static const double REFIT_GROWTH = 1.2;

/* To be promising is to be among so many best results, and in this share of them. */
static const double PROMISING_COUNT = 8, PROMISING_SHARE = 0.25;

void surrogate_open(struct surrogate *self, struct search *search)
{
    self->history = &search->history;
    self->search = search;
    hints_open(&self->hints, search);
    self->features = features_make(search, self->hints.items, self->hints.count);
    self->process = process_make(&search->arena, *features_layout(self->features));
    self->input = arena_alloc(&search->arena, layout_width(&self->process.layout), sizeof(float));
    self->stretch = stretch_make(RANK_FOCUS);
}

static const struct point_evaluation *member(const struct surrogate *self, size_t index)
{
    return self->history->evaluations[self->members[index]];
}

const float *surrogate_describe(const struct surrogate *self, const uint32_t *point)
{
    float guesses[HINT_LIMIT];
    hints_guess(&self->hints, point, guesses);
    features_describe(self->features, point, guesses, self->input);
    return self->input;
}

/* Chooses the members, and returns their number. A settled evaluation that is dropped never
 * returns. */
static size_t choose_members(struct surrogate *self)
{
    const struct history *history = self->history;
    size_t newest = history->count > KEPT_NEWEST ? history->count - KEPT_NEWEST : 0, count = 0;
    struct ranked *older = xcalloc(self->process.count + newest - self->settled, sizeof *older);
    for (size_t k = 0; k < self->process.count; k++)
        if (self->members[k] < self->settled)
            older[count++] =
                (struct ranked){member(self, k)->outcome.cost, .item = self->members[k]};
    for (size_t place = self->settled; place < newest; place++)
        older[count++] = (struct ranked){history->evaluations[place]->outcome.cost, .item = place};
    while (self->settled < newest && history->evaluations[self->settled]->answered)
        self->settled++;
    ranks_sort(older, count);
    count = ranks_thin(older, count, KEPT_OLDER);
    for (size_t k = 0; k < count; k++)
        self->members[k] = older[k].item;
    for (size_t place = newest; place < history->count; place++)
        self->members[count++] = place;
    free(older);
    return count;
}

static void rank_members(struct surrogate *self, size_t count)
{
    self->ranked_count = 0;
    for (size_t k = 0; k < count; k++)
        if (member(self, k)->answered)
            self->ranked[self->ranked_count++] =
                (struct ranked){member(self, k)->outcome.cost, .item = k};
    ranks_sort(self->ranked, self->ranked_count);
}

static void refit(struct surrogate *self)
{
    size_t count = choose_members(self), width = layout_width(&self->process.layout);
    float *inputs = xcalloc(count * width, sizeof *inputs), residuals[PROCESS_CAPACITY];
    rank_members(self, count);
    for (size_t k = 0; k < self->ranked_count; k++) {
        const float *input = surrogate_describe(self, member(self, self->ranked[k].item)->point);
        memcpy(inputs + k * width, input, width * sizeof *input);
        residuals[k] = stretch_apply(&self->stretch, self->ranked[k].share) - input[width - 1];
    }
    process_fit(&self->process, inputs, residuals, self->ranked_count);
    free(inputs);
    for (size_t k = 0; k < count; k++)
        process_add(&self->process, surrogate_describe(self, member(self, k)->point));
    self->seen = self->history->count;
    self->fitted = self->history->answer_count;
}

/* A pending evaluation is assumed to end as predicted, which steers further proposals away from it.
 */
static void weigh_costs(struct surrogate *self)
{
    const struct process *process = &self->process;
    float residuals[PROCESS_CAPACITY], expected[PROCESS_CAPACITY];
    for (size_t k = 0; k < process->count; k++) {
        residuals[k] = NAN;
        expected[k] = process_input(process, k)[layout_width(&process->layout) - 1];
    }
    for (const struct ranked *at = self->ranked; at < self->ranked + self->ranked_count; at++)
        residuals[at->item] = stretch_apply(&self->stretch, at->share) - expected[at->item];
    process_weigh(process, residuals, self->evidence);

    self->to_beat = 0;
    for (size_t k = 0; k < process->count; k++) {
        self->ranks[k] = residuals[k] + expected[k];
        self->to_beat = fminf(self->to_beat, self->ranks[k]);
    }
}

static void weigh_efforts(struct surrogate *self)
{
    const struct point_evaluation *members[PROCESS_CAPACITY];
    for (size_t k = 0; k < self->process.count; k++)
        members[k] = member(self, k);
    effort_model_update(&self->effort, self->search, &self->process, members);
}

bool surrogate_update(struct surrogate *self)
{
    const struct history *history = self->history;
    bool refitted = self->process.count + history->count - self->seen > PROCESS_CAPACITY ||
                    (double)history->answer_count > REFIT_GROWTH * (double)self->fitted + 2;
    if (refitted)
        refit(self);
    for (; self->seen < history->count; self->seen++) {
        self->members[self->process.count] = self->seen;
        process_add(&self->process,
                    surrogate_describe(self, history->evaluations[self->seen]->point));
    }
    rank_members(self, self->process.count);
    weigh_costs(self);
    weigh_efforts(self);
    return refitted;
}

const uint32_t *surrogate_ranked_point(const struct surrogate *self, size_t rank)
{
    if (rank >= self->ranked_count || isnan(self->ranked[rank].cost))
        return NULL;
    return member(self, self->ranked[rank].item)->point;
}

bool surrogate_is_promising(const struct surrogate *self, const struct point_evaluation *pending)
{
    double share = fmin(PROMISING_SHARE, PROMISING_COUNT / fmax(1, (double)self->ranked_count));
    for (size_t k = 0; k < self->process.count; k++)
        if (member(self, k) == pending)
            return self->ranks[k] < stretch_apply(&self->stretch, share);
    return false;
}

/*
 * The mean of max(0, lead + Z) for a standard normal Z. A rational approximation replaces erfc():
 * it is cheaper, and accurate enough to rank by.
 */
static float expected_gain(float lead)
{
    float gap = fminf(fabsf(lead), 12);
    float tail = 0.39894F * expf(-gap * gap / 2) / (1 + gap * (1.15F + 0.78F * gap));
    return lead > 0 ? lead + tail : tail;
}

void surrogate_score(const struct surrogate *self, struct batch *batch, float scores[BATCH])
{
    const float *expected = batch->inputs[layout_width(&self->process.layout) - 1];
    float residuals[BATCH];
    batch_predict(batch, &self->process, self->evidence, residuals);
    for (size_t k = 0; k < BATCH; k++) {
        float deviation = sqrtf(fmaxf(batch->variance[k], 1e-6F));
        scores[k] =
            deviation * expected_gain((self->to_beat - expected[k] - residuals[k]) / deviation);
    }
    effort_model_discount(&self->effort, &self->process, batch, scores);
}
