#include "measure/sampling.h"

#include <math.h>

/* The fewest samples whose median survives one outlier. */
enum { FEW_SAMPLES = 3 };

static bool has_reached(size_t count, size_t fewest)
{
    return fewest && count >= fewest;
}

enum sampling_decision sampling_decide(const struct sampling_rule *rule, size_t count,
                                       struct estimate estimate, double seconds)
{
    if (rule->fixed)
        return count >= rule->fixed ? SAMPLING_ENOUGH : SAMPLING_CONTINUE;
    if (has_reached(count, rule->fewest_below) && estimate.high <= rule->threshold)
        return SAMPLING_BELOW_THRESHOLD;
    if (has_reached(count, rule->fewest_above) && estimate.low > rule->threshold)
        return SAMPLING_ABOVE_THRESHOLD;
    bool enough = rule->most && (double)count >= rule->most;
    enough |= has_reached(count, rule->fewest_for_precision) &&
              estimate.high - estimate.low <= 2 * rule->precision * estimate.median;
    for (size_t k = 0; k < COUNT_OF(rule->time_limits); k++) {
        struct time_limit limit = rule->time_limits[k];
        enough |= limit.seconds && has_reached(count, limit.fewest) && seconds > limit.seconds;
    }
    enough |= rule->loses && has_reached(count, rule->fewest_to_lose) &&
              rule->loses(estimate.low, count < FEW_SAMPLES ? 1.5 : 1.1, rule->context);
    return enough ? SAMPLING_ENOUGH : SAMPLING_CONTINUE;
}

bool sampling_is_enough(const struct sampling_rule *rule, const struct measurement *measurement,
                        double seconds)
{
    size_t count = measurement->sample_count;
    /* An estimate sorts the samples, which is not worth doing for a rule that only counts them. */
    bool reads_times = rule->precision || rule->fewest_to_lose || rule->threshold;
    struct estimate estimate = count && reads_times && !rule->fixed
                                   ? measurement_estimate(measurement)
                                   : (struct estimate){0};
    return sampling_decide(rule, count, estimate, seconds) != SAMPLING_CONTINUE;
}

/* A precision finer than 1% is given more samples and more time, up to ten times as much. */
static double effort(const struct spec_timing *timing)
{
    return fmax(1, fmin(10, 0.01 / timing->precision));
}

/* A single sample on a CPU may have been preempted. */
static size_t fewest_to_lose(bool on_cpu)
{
    return on_cpu ? 2 : 1;
}

struct sampling_rule sampling_for_search(const struct spec_timing *timing, bool on_cpu)
{
    return (struct sampling_rule){
        .fixed = timing->samples,
        .most = 100 * effort(timing),
        .precision = timing->precision,
        .fewest_for_precision = 5,
        .time_limits = {{0.1 * effort(timing), FEW_SAMPLES}},
        .fewest_to_lose = fewest_to_lose(on_cpu),
    };
}

/* It has to tell near ties apart, and so is finer and longer than a search. */
struct sampling_rule sampling_for_interleaving(const struct spec_timing *timing, double seconds)
{
    return (struct sampling_rule){
        .fixed = timing->samples,
        .most = 400 * effort(timing),
        .precision = timing->precision / 4,
        .fewest_for_precision = 20,
        .time_limits = {{effort(timing), 6},
                        {10 * effort(timing), FEW_SAMPLES},
                        {seconds, FEW_SAMPLES}},
    };
}

struct sampling_rule sampling_for_online_search(const struct spec_timing *timing, bool on_cpu)
{
    return (struct sampling_rule){timing->samples, .most = 5,
                                  .fewest_to_lose = fewest_to_lose(on_cpu)};
}

/*
 * A busy GPU runs at its power limit, where its clocks swing within fractions of a second. Kernels
 * differ in how much that slows them, so finalists are compared for 2 s, over several swings.
 */
struct sampling_rule sampling_for_online_final(const struct spec_timing *timing, size_t finalists)
{
    enum { FEWEST = 15 };
    return (struct sampling_rule){timing->samples, .most = finalists > 1 ? 400 : FEWEST,
                                  .time_limits = {{2, FEWEST}}};
}

/*
 * A wrong pass lets only a slight slowdown through, but a false alarm stops a build. So failing,
 * or giving up after 20 s, takes twice the samples of a pass, from at least two batches.
 */
struct sampling_rule sampling_for_check(double slowdown, int batches)
{
    size_t fewest_to_fail = batches >= 2 ? 16 : 0;
    return (struct sampling_rule){
        .threshold = 1 + slowdown,
        .fewest_below = 8,
        .fewest_above = fewest_to_fail,
        .time_limits = {{20, fewest_to_fail}},
    };
}
