#include "api/online/trial.h"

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

struct trial *trial_create(struct job *job, const struct problem *problem, double best_cost,
                           bool on_cpu)
{
    struct trial *trial = xmalloc(sizeof *trial);
    *trial = (struct trial){job,
                            problem,
                            best_cost,
                            on_cpu,
                            xcalloc(job->count, sizeof *trial->compiled),
                            .calls = xcalloc(job->count, sizeof *trial->calls),
                            .first_sample_at = NAN};
    for (size_t k = 0; k < job->count; k++) {
        job->measurements[k].sample_count = 0;
        job->measurements[k].time_ms = NAN;
    }
    return trial;
}

struct job *trial_free(struct trial *trial)
{
    struct job *job = trial->job;
    for (size_t k = 0; k < job->count; k++)
        compiled_config_free(trial->compiled[k]);
    free(trial->compiled);
    free(trial->calls);
    free(trial);
    return job;
}

/* A search has one configuration. */
static bool loses(double time_ms, double factor, const void *context)
{
    const struct trial *trial = context;
    const struct measurement *measurement = trial->job->measurements;
    return score_loses(trial->problem, measurement->config, measurement->observed, time_ms, factor,
                       trial->best_cost);
}

static bool needs_a_call(const struct trial *trial, const struct measurement *measurement)
{
    const struct spec_timing *timing = &trial->problem->spec->timing;
    struct sampling_rule rule = trial->job->kind == JOB_ROUND
                                    ? sampling_for_online_final(timing, trial->job->count)
                                    : sampling_for_online_search(timing, trial->on_cpu);
    rule.loses = loses;
    rule.context = trial;
    return measurement->status == STATUS_OK &&
           !sampling_is_enough(&rule, measurement, trial->seconds);
}

static bool needs_any_call(const struct trial *trial)
{
    for (size_t k = 0; k < trial->job->count; k++)
        if (needs_a_call(trial, &trial->job->measurements[k]))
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

size_t trial_turn(const struct trial *trial)
{
    return turn_taker(trial->turns_over, trial->job->count);
}

bool trial_advance(struct trial *trial)
{
    if (!needs_any_call(trial))
        return false;
    while (!needs_a_call(trial, &trial->job->measurements[trial_turn(trial)]))
        trial->turns_over++;
    return true;
}

bool trial_cut_short(struct trial *trial)
{
    trial->seconds = INFINITY;
    return !needs_any_call(trial);
}

bool trial_wants_call(struct trial *trial, double now)
{
    return now >= trial->pause.until || trial->pause.calls-- <= 0;
}

/* A pause is counted in calls too, since an application may queue that much work in no time. */
static struct pause pause_after(const struct trial *trial, double timed, double start, double end)
{
    double seconds = fmin((end - start - timed) / IDLE_SHARE, LONGEST_PAUSE_SECONDS);
    if (trial->job->count > 1)
        seconds = fmax(seconds, CALLS_BETWEEN_TURNS * timed);
    return (struct pause){end + seconds, round(seconds / timed)};
}

void trial_add_time(struct trial *trial, double time_ms, double start, double end)
{
    size_t turn = trial_turn(trial);
    if (trial->calls[turn]++ > trial->problem->spec->timing.warmup) {
        measurement_add_outcome(&trial->job->measurements[turn], STATUS_OK, time_ms, NULL);
        trial->first_sample_at = fmin(trial->first_sample_at, start);
    }
    if (!trial->on_cpu)
        trial->pause = pause_after(trial, time_ms / 1000, start, end);
    if (all_have(trial->job, trial->job->measurements[turn].sample_count))
        trial->seconds = end - trial->first_sample_at;
    trial->turns_over++;
}

void trial_add_failure(struct trial *trial, enum status status, const char *message)
{
    char *told = xasprintf("in the application: %s", message);
    measurement_add_outcome(&trial->job->measurements[trial_turn(trial)], status, NAN, told);
    free(told);
}
