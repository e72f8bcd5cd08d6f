/* Times candidates that have been verified, until the rule in measure/sampling.h is met. */
#include "base/clock.h"
#include "measure/plan/score.h"
#include "measure/sampling.h"
#include "measure/worker/candidate.h"

static bool loses(double time_ms, double factor, const void *context)
{
    const struct candidate *candidate = context;
    json_t *observed = candidate_observed(candidate);
    bool lost = score_loses(candidate->plan->problem, candidate->asked->config, observed, time_ms,
                            factor, candidate->request->best_cost);
    json_decref(observed);
    return lost;
}

static void keep_sample(struct candidate *candidate)
{
    struct measurement *measurement = &candidate->measurement;
    struct sample sample = {candidate->last_run.time_ms,
                            sensors_throttled(candidate->worker->sensors)};
    ARRAY_PUSH(measurement->samples, measurement->sample_count, sample);
}

static bool warm_up(struct candidate *candidate, struct error *error)
{
    for (unsigned k = 0; k < candidate->timing.warmup && candidate_is_ok(candidate); k++)
        if (!candidate_run(candidate, error))
            return false;
    return true;
}

bool timing_alone(struct candidate *candidate, struct error *error)
{
    const struct spec_timing *timing = &candidate->timing;
    struct sampling_rule rule = sampling_for_search(timing, candidate->worker->info.is_cpu);
    rule.loses = loses;
    rule.context = candidate;
    /*
     * On a GPU, the run that was verified is slower than later ones by only microseconds. So for a
     * long kernel that is far behind the best, it serves as the only sample.
     */
    if (!timing->samples && !timing->warmup && candidate->worker->info.is_gpu &&
        candidate->last_run.time_ms > 1 && loses(candidate->last_run.time_ms, 2, candidate)) {
        keep_sample(candidate);
        return true;
    }
    if (!warm_up(candidate, error))
        return false;
    for (double start = clock_seconds(); candidate_is_ok(candidate);) {
        if (!candidate_run(candidate, error))
            return false;
        keep_sample(candidate);
        /* Validated again: a race may not show in the first run, and any run may do damage. */
        if (sampling_is_enough(&rule, &candidate->measurement, clock_seconds() - start))
            return validate_run(candidate, error);
    }
    return true;
}

bool timing_once(struct candidate *candidate, struct error *error)
{
    if ((!candidate->measurement.sample_count && !warm_up(candidate, error)) ||
        !candidate_run(candidate, error))
        return false;
    keep_sample(candidate);
    return validate_run(candidate, error);
}

bool timing_has_enough_rounds(const struct candidate *candidates, size_t count, double seconds)
{
    /* Two revisions may differ in their settings. All use the last one's, but for the precision. */
    while (count && !candidate_is_ok(&candidates[count - 1]))
        count--;
    for (size_t k = 0; k < count; k++) {
        const struct spec_timing *last = &candidates[count - 1].timing;
        struct sampling_rule rule = sampling_for_interleaving(last, candidates->request->seconds);
        rule.precision = sampling_for_interleaving(&candidates[k].timing, 0).precision;
        if (candidate_is_ok(&candidates[k]) &&
            !sampling_is_enough(&rule, &candidates[k].measurement, seconds))
            return false;
    }
    return true;
}
