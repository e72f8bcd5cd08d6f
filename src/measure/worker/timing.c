#include "measure/worker/timing.h"

#include <math.h>

#include "base/clock.h"
#include "measure/plan/score.h"

enum {
    FEWEST_SAMPLES = 5,
    MOST_SAMPLES = 100,
    FEWEST_ROUNDS = 20,
    MOST_ROUNDS = 400,
    SLOW_KERNEL_SAMPLES = 3, /* what a kernel gets whose samples outlast the time allowed */
};

/* Allowed at a precision of 1%; a finer one gets more, up to ten times. */
static const double SEARCH_SECONDS = 0.1, CONTEST_SECONDS = 1;

/* A contest tells near ties apart, so it goes this much finer. */
static const double CONTEST_REFINEMENT = 4;

static const struct spec *spec_of(const struct candidate *candidate)
{
    return candidate->recipe.tuned.binding.plan->spec;
}

/* 0 if they are adaptive. */
static unsigned fixed_samples(const struct candidate *candidate)
{
    unsigned asked = candidate->request->samples;
    return asked ? asked : spec_of(candidate)->timing.samples;
}

static double effort(const struct spec_timing *timing)
{
    return fmax(1, fmin(10, 0.01 / timing->precision));
}

static bool is_precise(struct estimate estimate, double precision)
{
    return estimate.high - estimate.low <= 2 * precision * estimate.median;
}

static bool loses(const struct candidate *candidate, double time_ms, double factor)
{
    const struct problem *problem = candidate->recipe.tuned.binding.plan->problem;
    const struct config *config = candidate->request->candidates[candidate->index].config;
    json_t *observed = candidate_observed(candidate);
    bool lost =
        score_loses(problem, config, observed, time_ms, factor, candidate->request->best_cost);
    json_decref(observed);
    return lost;
}

static void keep_sample(struct candidate *candidate)
{
    struct measurement *measurement = &candidate->measurement;
    struct sample sample = {.time_ms = candidate->time_ms};
    sample.throttled = sensors_throttled(candidate->worker->sensors);
    ARRAY_PUSH(measurement->samples, measurement->sample_count, sample);
}

static bool has_enough(const struct candidate *candidate, double seconds)
{
    const struct spec_timing *timing = &spec_of(candidate)->timing;
    size_t count = candidate->measurement.sample_count;
    if (fixed_samples(candidate))
        return count >= fixed_samples(candidate);
    struct estimate estimate = measurement_estimate(&candidate->measurement);
    /* One sample on a CPU may have been preempted. */
    if (count > candidate->worker->info.is_cpu &&
        loses(candidate, estimate.low, count < SLOW_KERNEL_SAMPLES ? 1.5 : 1.1))
        return true;
    if (count >= SLOW_KERNEL_SAMPLES && seconds > SEARCH_SECONDS * effort(timing))
        return true;
    return count >= FEWEST_SAMPLES && (is_precise(estimate, timing->precision) ||
                                       (double)count >= MOST_SAMPLES * effort(timing));
}

static bool candidate_is_ok(const struct candidate *candidate)
{
    return candidate->measurement.status == STATUS_OK;
}

static bool warm_up(struct candidate *candidate, struct error *error)
{
    const struct spec_timing *timing = &spec_of(candidate)->timing;
    for (unsigned k = 0; k < timing->warmup && candidate_is_ok(candidate); k++)
        if (!candidate_run(candidate, error))
            return false;
    return true;
}

bool timing_alone(struct candidate *candidate, struct error *error)
{
    const struct spec_timing *timing = &spec_of(candidate)->timing;
    /* A GPU's first run is slow by microseconds, so it serves for a long kernel far behind. */
    if (!fixed_samples(candidate) && !timing->warmup && candidate->worker->info.is_gpu &&
        candidate->time_ms > 1 && loses(candidate, candidate->time_ms, 2)) {
        keep_sample(candidate);
        return true;
    }
    if (!warm_up(candidate, error))
        return false;
    for (double start = clock_seconds(); candidate_is_ok(candidate);) {
        if (!candidate_run(candidate, error))
            return false;
        keep_sample(candidate);
        /* A race may spare the first run, and any run may leave damage for the next candidate. */
        if (candidate_is_ok(candidate) && has_enough(candidate, clock_seconds() - start))
            return validate_run(candidate, error);
    }
    return true;
}

bool sampling_once(struct candidate *candidate, struct error *error)
{
    if ((!candidate->measurement.sample_count && !warm_up(candidate, error)) ||
        !candidate_run(candidate, error))
        return false;
    keep_sample(candidate);
    return !candidate_is_ok(candidate) || validate_run(candidate, error);
}

bool sampling_contest_is_over(const struct candidate *candidates, size_t count, size_t rounds,
                              double seconds)
{
    const struct spec_timing *timing = NULL;
    unsigned samples = 0;
    bool precise = rounds >= FEWEST_ROUNDS;
    for (size_t k = 0; k < count; k++)
        if (candidate_is_ok(&candidates[k])) {
            timing = &spec_of(&candidates[k])->timing;
            samples = fixed_samples(&candidates[k]);
            precise = precise && is_precise(measurement_estimate(&candidates[k].measurement),
                                            timing->precision / CONTEST_REFINEMENT);
        }
    if (!timing || samples)
        return rounds >= samples;
    double allowed = CONTEST_SECONDS * effort(timing), limit = candidates->request->seconds;
    if (limit && seconds > limit && rounds >= SLOW_KERNEL_SAMPLES)
        return true;
    return precise || (double)rounds >= MOST_ROUNDS * effort(timing) ||
           (rounds > FEWEST_SAMPLES && seconds > allowed) ||
           (rounds >= SLOW_KERNEL_SAMPLES && seconds > 10 * allowed);
}
