#include "lib/online/trial.h"

#include <math.h>
#include <stdlib.h>

#include "plan/score.h"

enum { SEARCH_SAMPLES = 5, CONTEST_SAMPLES = 15, SURE_SAMPLES = 3 };

struct trial *trial_create(struct job *job, const struct problem *problem, double best_cost,
                           bool on_cpu)
{
    struct trial *trial = xmalloc(sizeof *trial);
    *trial = (struct trial){job,
                            problem,
                            best_cost,
                            on_cpu,
                            xcalloc(job->count, sizeof *trial->offers),
                            .calls = xcalloc(job->count, sizeof *trial->calls)};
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
        offer_free(trial->offers[k]);
    free(trial->offers);
    free(trial->calls);
    free(trial);
    return job;
}

static bool needs_a_call(const struct trial *trial, const struct measurement *measurement)
{
    size_t count = measurement->sample_count, fixed = trial->problem->spec->timing.samples;
    if (measurement->status != STATUS_OK)
        return false;
    if (fixed || trial->job->kind == JOB_CONTEST)
        return count < (fixed ? fixed : CONTEST_SAMPLES);
    /* One sample on a CPU may have been preempted. */
    bool loses = count > trial->on_cpu &&
                 score_loses(trial->problem, measurement->config, measurement->observed,
                             measurement_estimate(measurement).low,
                             count < SURE_SAMPLES ? 1.5 : 1.1, trial->best_cost);
    return count < SEARCH_SAMPLES && !loses;
}

bool trial_advance(struct trial *trial)
{
    for (size_t k = 0; k < trial->job->count; k++) {
        if (needs_a_call(trial, &trial->job->measurements[trial->turn]))
            return true;
        trial->turn = (trial->turn + 1) % trial->job->count;
    }
    return false;
}

void trial_add_time(struct trial *trial, double time_ms)
{
    if (trial->calls[trial->turn]++ > trial->problem->spec->timing.warmup)
        measurement_add_outcome(&trial->job->measurements[trial->turn], STATUS_OK, time_ms, NULL);
    trial->turn = (trial->turn + 1) % trial->job->count;
}

void trial_add_failure(struct trial *trial, enum status status, const char *message)
{
    char *told = xasprintf("in the application: %s", message);
    measurement_add_outcome(&trial->job->measurements[trial->turn], status, NAN, told);
    free(told);
}
