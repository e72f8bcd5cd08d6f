#include "api/online/timed_job.h"

#include <math.h>
#include <stdlib.h>

#include "base/turns.h"
#include "measure/plan/score.h"
#include "measure/sampling.h"

/*
 * A timed call leaves the device idle for a moment. Many in a row let a GPU's clocks rise above
 * what the application gets, so they are spaced to keep that idleness to this share of the time.
 */
static const double IDLE_SHARE = 0.04, LONGEST_PAUSE_SECONDS = 0.02;

/* The best configuration gets this many calls between timed ones, so that it sets the clocks. */
enum { CALLS_BETWEEN_TURNS = 3 };

struct timed_job *timed_job_create(struct job *job, const struct problem *problem, double best_cost,
                                   bool on_cpu)
{
    struct timed_job *timed_job = xmalloc(sizeof *timed_job);
    *timed_job = (struct timed_job){job,
                                    problem,
                                    best_cost,
                                    on_cpu,
                                    xcalloc(job->count, sizeof *timed_job->compiled),
                                    .calls = xcalloc(job->count, sizeof *timed_job->calls),
                                    .first_sample_at = NAN};
    for (size_t k = 0; k < job->count; k++) {
        job->measurements[k].sample_count = 0;
        job->measurements[k].time_ms = NAN;
    }
    return timed_job;
}

struct job *timed_job_free(struct timed_job *timed_job)
{
    struct job *job = timed_job->job;
    for (size_t k = 0; k < job->count; k++)
        compiled_config_free(timed_job->compiled[k]);
    free(timed_job->compiled);
    free(timed_job->calls);
    free(timed_job);
    return job;
}

/* A search has one configuration. */
static bool loses(double time_ms, double factor, const void *context)
{
    const struct timed_job *timed_job = context;
    const struct measurement *measurement = timed_job->job->measurements;
    return score_loses(timed_job->problem, measurement->config, measurement->observed, time_ms,
                       factor, timed_job->best_cost);
}

static bool needs_a_call(const struct timed_job *timed_job, const struct measurement *measurement)
{
    const struct spec_timing *timing = &timed_job->problem->spec->timing;
    struct sampling_rule rule = timed_job->job->kind == JOB_ROUND
                                    ? sampling_for_online_final(timing, timed_job->job->count)
                                    : sampling_for_online_search(timing, timed_job->on_cpu);
    rule.loses = loses;
    rule.context = timed_job;
    return measurement->status == STATUS_OK &&
           !sampling_is_enough(&rule, measurement, timed_job->seconds);
}

static bool needs_any_call(const struct timed_job *timed_job)
{
    for (size_t k = 0; k < timed_job->job->count; k++)
        if (needs_a_call(timed_job, &timed_job->job->measurements[k]))
            return true;
    return false;
}

/* Whether every configuration that has not failed has this many samples. */
static bool all_have(const struct job *job, size_t samples)
{
    for (size_t k = 0; k < job->count; k++)
        if (job->measurements[k].status == STATUS_OK && job->measurements[k].sample_count < samples)
            return false;
    return true;
}

size_t timed_job_turn(const struct timed_job *timed_job)
{
    return turn_taker(timed_job->turns_over, timed_job->job->count);
}

bool timed_job_advance(struct timed_job *timed_job)
{
    if (!needs_any_call(timed_job))
        return false;
    while (!needs_a_call(timed_job, &timed_job->job->measurements[timed_job_turn(timed_job)]))
        timed_job->turns_over++;
    return true;
}

bool timed_job_cut_short(struct timed_job *timed_job)
{
    timed_job->seconds = INFINITY;
    return !needs_any_call(timed_job);
}

bool timed_job_wants_call(struct timed_job *timed_job, double now)
{
    return now >= timed_job->pause.until || timed_job->pause.calls-- <= 0;
}

/* A pause is counted in calls too, since an application may queue that much work in no time. */
static struct pause pause_after(const struct timed_job *timed_job, double timed, double start,
                                double end)
{
    double seconds = fmin((end - start - timed) / IDLE_SHARE, LONGEST_PAUSE_SECONDS);
    if (timed_job->job->count > 1)
        seconds = fmax(seconds, CALLS_BETWEEN_TURNS * timed);
    return (struct pause){end + seconds, round(seconds / timed)};
}

void timed_job_add_time(struct timed_job *timed_job, double time_ms, double start, double end)
{
    size_t turn = timed_job_turn(timed_job);
    if (timed_job->calls[turn]++ > timed_job->problem->spec->timing.warmup) {
        measurement_add_outcome(&timed_job->job->measurements[turn], STATUS_OK, time_ms, NULL);
        timed_job->first_sample_at = fmin(timed_job->first_sample_at, start);
    }
    if (!timed_job->on_cpu)
        timed_job->pause = pause_after(timed_job, time_ms / 1000, start, end);
    if (all_have(timed_job->job, timed_job->job->measurements[turn].sample_count))
        timed_job->seconds = end - timed_job->first_sample_at;
    timed_job->turns_over++;
}

void timed_job_add_failure(struct timed_job *timed_job, enum status status, const char *message)
{
    char *told = xasprintf("in the application: %s", message);
    measurement_add_outcome(&timed_job->job->measurements[timed_job_turn(timed_job)], status, NAN,
                            told);
    free(told);
}
