/*
 * When a configuration has been timed often enough. There is one rule, and each way of timing has
 * its settings for it. Nothing here runs a kernel or reads a clock.
 */
#pragma once

#include "spec/spec.h"
#include "store/measurement.h"

/* A member that is zero sets no condition. Sampling ends once any condition holds. */
struct sampling_rule {
    size_t fixed; /* exactly this many samples, whatever the other members say */
    double most;

    /* The median's confidence interval is within this fraction of it, on either side. */
    double precision;
    size_t fewest_for_precision;

    struct time_limit {
        double seconds;
        size_t fewest; /* samples that are taken even if they outlast it */
    } time_limits[3];

    /* Whether a time is worse than the best so far, even if it is out by `factor` either way. */
    bool (*loses)(double time_ms, double factor, const void *context);
    const void *context;
    size_t fewest_to_lose;

    /* The confidence interval lies wholly on one side of this value. */
    double threshold;
    size_t fewest_below, fewest_above;
};

enum sampling_decision {
    SAMPLING_CONTINUE,
    SAMPLING_ENOUGH,
    SAMPLING_BELOW_THRESHOLD,
    SAMPLING_ABOVE_THRESHOLD,
};

/* `estimate` is of the `count` samples so far, which have taken `seconds`. */
enum sampling_decision sampling_decide(const struct sampling_rule *rule, size_t count,
                                       struct estimate estimate, double seconds);

/* The same for a measurement's samples. */
bool sampling_is_enough(const struct sampling_rule *rule, const struct measurement *measurement,
                        double seconds);

/* In a worker, for one candidate of a search. The caller adds `loses` and `context`. */
struct sampling_rule sampling_for_search(const struct spec_timing *timing, bool on_cpu);

/* In a worker, for candidates that are timed in turn. `seconds` is the run's own limit, or 0. */
struct sampling_rule sampling_for_interleaving(const struct spec_timing *timing, double seconds);

/* As those two, but for the calls of an application that is tuned online. */
struct sampling_rule sampling_for_online_search(const struct spec_timing *timing, bool on_cpu);
struct sampling_rule sampling_for_online_final(const struct spec_timing *timing, size_t finalists);

/*
 * For `ktune check`. Each sample is the ratio of the present time to the stored revision's, and
 * they come from `batches` requests to the worker. `slowdown` is the fraction that is allowed.
 */
struct sampling_rule sampling_for_check(double slowdown, int batches);
