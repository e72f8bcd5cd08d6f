/*
 * With a time budget, the aim is the most improvement for each second. With any other, the winner
 * comes first. The weight then starts at nothing, as early proposals decide which regions are ever
 * looked at, and those that compile slowly are often the best. It ends so high that the late
 * proposals, which seldom gain anything, compile slowly only if they promise far more than others.
 */
#include "search/auto/effort.h"

#include <math.h>

/* It is reached at the end of the budget, but not before so many answers. */
static const double FULL_WEIGHT = 40, LEAST_ANSWERS_FOR_FULL_WEIGHT = 150;

/* One in so many proposals ignores compile times, so that no region is ever shut out. */
enum { PROPOSALS_PER_UNWEIGHTED = 6 };

/*
 * It is not worth giving up anything for a compile that is short, or not much slower than the
 * quickest, or over before the device has run each pending point a few times.
 */
static const double SHORT_MS = 700, TIMES_THE_QUICKEST = 2, RUNS_OF_A_POINT = 3;

struct times {
    double count;
    double mean_compile_ms, quickest_ms, slowest_ms, mean_run_ms;
};

static double compile_ms_of(const struct point_evaluation *evaluation)
{
    double time = evaluation->outcome.compile_ms;
    return evaluation->answered && isfinite(time) && time > 0 ? time : NAN;
}

static struct times summarise(const struct point_evaluation *const *members, size_t count)
{
    struct times times = {.quickest_ms = INFINITY};
    for (size_t k = 0; k < count; k++) {
        const struct outcome *outcome = &members[k]->outcome;
        if (isnan(compile_ms_of(members[k])))
            continue;
        times.count++;
        times.mean_compile_ms += (outcome->compile_ms - times.mean_compile_ms) / times.count;
        times.mean_run_ms += (fmax(outcome->time_ms, 0) - times.mean_run_ms) / times.count;
        times.slowest_ms = fmax(times.slowest_ms, outcome->compile_ms);
        if (outcome->status == STATUS_OK) /* an error may end a compile at once */
            times.quickest_ms = fmin(times.quickest_ms, outcome->compile_ms);
    }
    return times;
}

static double weight_for(const struct search *search)
{
    if (search->options.timed)
        return 1;
    if (search->history.count % PROPOSALS_PER_UNWEIGHTED == 0)
        return 0;
    double length = fmax((double)search->options.budget, LEAST_ANSWERS_FOR_FULL_WEIGHT);
    double progress = fmin(1, (double)search->history.answer_count / length);
    return FULL_WEIGHT * progress * progress;
}

static double free_ms_for(const struct search *search, const struct times *times)
{
    if (search->options.timed)
        return 0;
    double in_flight = (double)history_pending(&search->history) + 1;
    return fmax(fmax(SHORT_MS, TIMES_THE_QUICKEST * times->quickest_ms),
                RUNS_OF_A_POINT * in_flight * times->mean_run_ms);
}

void effort_model_update(struct effort_model *self, const struct search *search,
                         const struct process *process,
                         const struct point_evaluation *const *members)
{
    struct times times = summarise(members, process->count);
    double free_ms = free_ms_for(search, &times);
    self->weight = times.slowest_ms > free_ms ? (float)weight_for(search) : 0;
    if (!self->weight)
        return;
    double constant = times.mean_compile_ms / 3, mean = 0;
    float efforts[PROCESS_CAPACITY];
    for (size_t k = 0; k < process->count; k++) {
        efforts[k] = (float)log(constant + compile_ms_of(members[k]));
        mean += isnan(efforts[k]) ? 0 : efforts[k] / times.count;
    }
    for (size_t k = 0; k < process->count; k++)
        efforts[k] -= (float)mean;
    self->free = (float)(log(constant + free_ms) - mean);
    process_weigh(process, efforts, self->evidence);
}

void effort_model_discount(const struct effort_model *self, const struct process *process,
                           struct batch *batch, float scores[BATCH])
{
    if (!self->weight)
        return;
    float efforts[BATCH];
    batch_predict(batch, process, self->evidence, efforts);
    for (size_t k = 0; k < BATCH; k++)
        scores[k] *= expf(-self->weight * fmaxf(0, efforts[k] - self->free));
}
