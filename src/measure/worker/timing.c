/* Times candidates that have been verified, until the rule in measure/sampling.h is met. */
#include <math.h>

#include "base/clock.h"
#include "measure/plan/score.h"
#include "measure/sampling.h"
#include "measure/worker/candidate.h"
#include "store/ties.h"

/* The length of a burst with `mode: sustained`, and of one that only settles a near-tie. */
static const double SUSTAINED_BURST_MS = 5, TIE_BURST_MS = 0.5;

/* A GPU's clocks take about this long to follow the power that a kernel draws. */
static const double LEAD_IN_SECONDS = 0.1;

/* Above this, the overhead of a launch is too small a part of its time to change the order. */
static const double SHORT_KERNEL_MS = 0.02;

static bool loses(double time_ms, double factor, const void *context)
{
    const struct candidate *candidate = context;
    json_t *observed = candidate_observed(candidate);
    bool lost = score_loses(candidate->plan->problem, candidate->asked->config, observed, time_ms,
                            factor, candidate->request->best_cost);
    json_decref(observed);
    return lost;
}

static void keep_sample(struct candidate *candidate, double time_ms)
{
    struct measurement *measurement = &candidate->measurement;
    struct sample sample = {time_ms, sensors_throttled(candidate->worker->sensors)};
    ARRAY_PUSH(measurement->samples, measurement->sample_count, sample);
}

/* At another size, or with another reference, the time is of no use. */
static bool is_sustained(const struct candidate *candidate)
{
    return candidate->timing.mode == TIMING_SUSTAINED && !candidate->request->size &&
           !candidate->request->reference;
}

static bool take_sample(struct candidate *candidate, struct error *error)
{
    bool in_burst = is_sustained(candidate);
    if (!(in_burst ? burst_run(candidate, SUSTAINED_BURST_MS, error)
                   : candidate_run(candidate, error)))
        return false;
    keep_sample(candidate, in_burst ? candidate->bursts.run_ms : candidate->last_run.time_ms);
    return true;
}

/* Runs bursts for about so long, and at least one. `*mean_ms` is of their times for a run. */
static bool keep_busy(struct candidate *candidate, double seconds, double *mean_ms,
                      struct error *error)
{
    double start = clock_seconds(), sum = 0, count = 0;
    do {
        if (!burst_run(candidate, SUSTAINED_BURST_MS, error))
            return false;
        sum += candidate->bursts.run_ms;
        count++;
    } while (candidate_is_ok(candidate) && clock_seconds() - start < seconds &&
             count * SUSTAINED_BURST_MS < 1000 * seconds);
    *mean_ms = sum / count;
    return true;
}

/* Brings the device to the clocks that this candidate would hold, unless it has clearly lost. */
static bool lead_in(struct candidate *candidate, struct error *error)
{
    double time_ms;
    return keep_busy(candidate, 0, &time_ms, error) &&
           (!candidate_is_ok(candidate) || time_ms > 1000 * LEAD_IN_SECONDS ||
            loses(time_ms, 1.1, candidate) ||
            keep_busy(candidate, LEAD_IN_SECONDS, &time_ms, error));
}

/* In a round, each turn is long enough for the clocks to forget the candidate before. */
static bool take_long_sample(struct candidate *candidate, struct error *error)
{
    enum { FEWEST_TURNS = 3 };
    const struct measure_request *request = candidate->request;
    double seconds = LEAD_IN_SECONDS, time_ms;
    if (request->seconds)
        seconds = fmin(seconds,
                       request->seconds / (2.0 * FEWEST_TURNS * (double)request->candidate_count));
    if ((candidate->last_run.time_ms < 1000 * seconds &&
         !keep_busy(candidate, seconds, &time_ms, error)) ||
        !keep_busy(candidate, seconds / 2, &time_ms, error))
        return false;
    keep_sample(candidate, time_ms);
    return true;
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
        keep_sample(candidate, candidate->last_run.time_ms);
        return true;
    }
    if (!warm_up(candidate, error) ||
        (is_sustained(candidate) && candidate_is_ok(candidate) && !lead_in(candidate, error)))
        return false;
    for (double start = clock_seconds(); candidate_is_ok(candidate);) {
        if (!take_sample(candidate, error))
            return false;
        /* Validated again: a race may not show in the first run, and any run may do damage. */
        if (sampling_is_enough(&rule, &candidate->measurement, clock_seconds() - start))
            return burst_validate(candidate, error);
    }
    return true;
}

bool timing_once(struct candidate *candidate, struct error *error)
{
    return (candidate->measurement.sample_count || warm_up(candidate, error)) &&
           (is_sustained(candidate) ? take_long_sample : take_sample)(candidate, error) &&
           burst_validate(candidate, error);
}

/*
 * A spec that asks for a cold cache does not want back-to-back runs to decide. Steps that carry
 * integers from run to run are left alone, as a counter that grows may index out of bounds.
 */
static bool may_settle_tie(const struct candidate *candidate)
{
    const struct measure_request *request = candidate->request;
    if (!request->settles_ties || !candidate->worker->info.is_gpu ||
        candidate->timing.mode != TIMING_ISOLATED || candidate->timing.cache == CACHE_COLD ||
        candidate->plan->spec->objective_count > 1 || burst_carries(candidate) == CARRIES_INTEGERS)
        return false;
    double time_ms = measurement_estimate(&candidate->measurement).median;
    return time_ms < SHORT_KERNEL_MS &&
           (request->interleaved || !loses(time_ms, 1 + NEAR_TIE_MARGIN, candidate));
}

size_t timing_turns_for_ties(const struct measure_request *request)
{
    enum { IN_SEARCH = 3, IN_ROUND = 15 };
    return !request->settles_ties ? 0 : request->interleaved ? IN_ROUND : IN_SEARCH;
}

bool timing_for_ties(struct candidate *candidate, struct error *error)
{
    struct bursts *bursts = &candidate->bursts;
    if (!may_settle_tie(candidate))
        return true;
    if (!burst_prepare(candidate, TIE_BURST_MS, error))
        return false;
    if (!bursts->is_unbroken)
        return true;
    if (!burst_run(candidate, TIE_BURST_MS, error))
        return false;
    ARENA_PUSH(&candidate->arena, bursts->samples, bursts->sample_count, bursts->run_ms);
    return burst_validate(candidate, error);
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
