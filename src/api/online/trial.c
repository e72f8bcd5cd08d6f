#include "api/online/trial.h"

#include <math.h>
#include <stdlib.h>

#include "base/turns.h"
#include "measure/plan/score.h"

enum { SEARCH_SAMPLES = 5, SURE_SAMPLES = 3, FEWEST_ROUNDS = 15, MOST_ROUNDS = 400 };

/*
 * A busy GPU rides its power limit, and its clocks swing within fractions of a second. Kernels
 * differ in how much that slows them, so a shorter final round would rank them for one swing only.
 */
static const double CONTEST_SECONDS = 2;

/*
 * A timed call leaves the device idle for a moment. Many in a row let a GPU's clocks rise above
 * what the application gets, so they are spaced to keep that idleness to this share of the time.
 */
static const double IDLE_SHARE = 0.04, LONGEST_PAUSE_SECONDS = 0.02;

/* Between two turns of a final round, at least, so that the clocks are the leader's. */
enum { LEADERS_CALLS = 3 };

struct trial *trial_create(struct job *job, const struct problem *problem, double best_cost,
                           bool on_cpu)
{
    struct trial *trial = xmalloc(sizeof *trial);
    *trial = (struct trial){job,
                            problem,
                            best_cost,
                            on_cpu,
                            xcalloc(job->count, sizeof *trial->offers),
                            .calls = xcalloc(job->count, sizeof *trial->calls),
                            .contest_samples = FEWEST_ROUNDS,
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
        return count < (fixed ? fixed : trial->contest_samples);
    /* One sample on a CPU may have been preempted. */
    bool loses = count > trial->on_cpu &&
                 score_loses(trial->problem, measurement->config, measurement->observed,
                             measurement_estimate(measurement).low,
                             count < SURE_SAMPLES ? 1.5 : 1.1, trial->best_cost);
    return count < SEARCH_SAMPLES && !loses;
}

static bool needs_any_call(const struct trial *trial)
{
    for (size_t k = 0; k < trial->job->count; k++)
        if (needs_a_call(trial, &trial->job->measurements[k]))
            return true;
    return false;
}

/* Only a final round can have several. */
static bool has_rivals(const struct trial *trial)
{
    return trial->job->count > 1;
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
    trial->contest_samples = FEWEST_ROUNDS;
    return !needs_any_call(trial);
}

bool trial_wants_call(struct trial *trial, double now)
{
    return now >= trial->pause.until || trial->pause.calls-- <= 0;
}

/* Calls are counted too, as an application may queue a long pause's worth in no time. */
static struct pause pause_after(const struct trial *trial, double timed, double start, double end)
{
    double seconds = fmin((end - start - timed) / IDLE_SHARE, LONGEST_PAUSE_SECONDS);
    if (has_rivals(trial))
        seconds = fmax(seconds, LEADERS_CALLS * timed);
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
    if (has_rivals(trial) && trial->contest_samples < MOST_ROUNDS &&
        end - trial->first_sample_at < CONTEST_SECONDS && !needs_any_call(trial))
        trial->contest_samples++;
    trial->turns_over++;
}

void trial_add_failure(struct trial *trial, enum status status, const char *message)
{
    char *told = xasprintf("in the application: %s", message);
    measurement_add_outcome(&trial->job->measurements[trial_turn(trial)], status, NAN, told);
    free(told);
}
