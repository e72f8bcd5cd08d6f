/* One configuration, measured once. It owns all that it points to. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/data/config.h"
#include "base/stats.h"
#include "base/status.h"
#include "store/trial.h"

enum phase { PHASE_SEARCH, PHASE_FINAL, PHASE_CHECK };

struct sample {
    double time_ms;
    bool throttled;
};

/* What the compiler made for one of a spec's kernels. It has no bytes for a host function. */
struct kernel_binary {
    char *kernel;
    void *bytes;
    size_t size;
};

struct measurement {
    int64_t id; /* 0 until it is stored */
    enum phase phase;
    enum status status;
    bool is_provisional; /* a final row that was timed while another configuration set the clocks */
    struct config *config;
    char *message;     /* or NULL; any bytes, which are stored as valid UTF-8 */
    double compile_ms; /* NAN if unknown */
    double time_ms;    /* NAN unless the status is ok */
    struct sample *samples;
    size_t sample_count;
    json_t *observed; /* what the device told, such as max_error, by name; or NULL */
    /* Files that its compilers read and its sources lack, with their hashes; NULL in a stored row.
     */
    json_t *inputs;

    bool needs_trials; /* before it may ship: false if imported, told, or from before format 2 */
    bool is_tried;     /* its configuration has passed the trials; see store/verdict.h */
    unsigned trials;   /* the set that it has just passed; not set in a stored row */
    enum trial failed_trial; /* TRIAL_NONE for a pass, or a failure on the spec's own inputs */
    struct kernel_binary *binaries; /* that have just passed the trials; none in a stored row */
    size_t binary_count;

    /* Computed from the above, and computed again when the spec's formulas change. */
    json_t *metrics;  /* the observed values and the spec's metrics; or NULL */
    double objective; /* the first one, in its own direction; NAN if it has no value */
    double
        sustained_objective; /* the same at its back-to-back time, or 0; not set in a stored row */
    json_t *costs; /* with several objectives, an array of all, each negated if maximised */
};

static inline bool measurement_awaits_trials(const struct measurement *measurement)
{
    return measurement->needs_trials && !measurement->is_tried;
}

struct estimate measurement_estimate(const struct measurement *measurement); /* it has samples */

/* Adds a sample, whose median with the others is then the time; or a failure, which undoes them. */
void measurement_add_outcome(struct measurement *measurement, enum status status, double time_ms,
                             const char *message);

void measurement_release(struct measurement *measurement);
void measurements_free(struct measurement *measurements, size_t count); /* each, then the array */
