/*
 * One configuration on the device. Its functions are false only for an error; a kernel that runs
 * and fails gets a status, and they are true.
 */
#pragma once

#include "device/sensors.h"
#include "measure/steps/steps.h"
#include "measure/worker/buffers.h"
#include "measure/worker/bursts.h"
#include "measure/worker/profile.h"
#include "measure/worker/protocol.h"

/* A device worker's open device, and what every candidate needs at hand. */
struct worker_context {
    struct device_info info;
    struct device_cache cache; /* with the back end and the device */
    struct inspector inspector;
    struct sensors *sensors;
    struct channel *channel;
    int queue_lock, device_lock; /* lock files, or -1 if they cannot be had */
    struct activity activity;    /* as last sent */
    double longest_reference;    /* seconds, of those that it has run on the device */
    unsigned driver_threads;     /* of a CPU's driver that has fewer than compute units; else 0 */
};

/* Tells the coordinator what comes next, and how long it may take. */
void worker_announce(struct worker_context *worker, enum activity_kind activity, double seconds);

/* Tells the user something. The coordinator drops repeats. */
void worker_note(struct worker_context *worker, const char *format, ...) PRINTF_LIKE(2);

/* Other ktunes wait for the device between the last two calls. Without lock files, they do not. */
void device_lock_open(struct worker_context *worker);
void device_lock_enter(struct worker_context *worker);
void device_lock_leave(struct worker_context *worker);

/* Start from the first seven members; candidate_verify() sets the rest. */
struct candidate {
    struct worker_context *worker;
    const struct measure_request *request;
    size_t index; /* in the request */
    const struct plan *plan;
    const struct instruments *instruments;
    const struct candidate *parent; /* in a trial, the one that ran on the spec's own inputs */
    unsigned surroundings;          /* see surroundings_word() */
    const struct candidate_request *asked;
    struct spec_timing timing; /* the spec's, with the request's number of samples if it has one */
    bool finds_outputs;
    struct arena arena;
    struct recipe recipe;
    struct module **modules; /* for each build; NULL until it is needed */
    struct buffers buffers;
    bool *found_outputs, *writable; /* for each argument */
    /* For each check, with its profile attached; NULL to skip that check. */
    struct cached_buffer **expected;
    bool has_expected;             /* expected_prepare() has filled them */
    struct profile **own_profiles; /* copies of those profiles, from trials_prepare() */
    bool has_unwritten;            /* in some of them */
    struct kernel *local_filler;   /* NULL in the usual surroundings, or if the device has none */
    unsigned local_fills;          /* in this run */

    bool has_lost_outputs; /* a reference or a burst has used its buffers since its last run */
    bool has_run;
    struct run last_run; /* for its time and resources */
    double run_seconds;  /* of that run, by the host's clock */
    double max_error;    /* NAN until something is compared */
    struct bursts bursts;
    struct measurement measurement;
};

static inline bool candidate_is_ok(const struct candidate *candidate)
{
    return candidate->measurement.status == STATUS_OK;
}

/* Loads it, prepares its data and references, and runs and validates it once. */
bool candidate_verify(struct candidate *candidate, struct error *error);

/* Queues what comes before a run: the declared contents, and a cold cache if that is wanted. */
bool candidate_reset(struct candidate *candidate, struct error *error);

/* The same, but it never flushes the cache. */
bool candidate_restore(struct candidate *candidate, struct error *error);

/* One more run from the declared contents, without validation. */
bool candidate_run(struct candidate *candidate, struct error *error);

/* Sets the status and the message. */
void candidate_fail(struct candidate *candidate, enum status status, const char *format, ...)
    PRINTF_LIKE(3);

/* What has been observed so far, as a new object. */
json_t *candidate_observed(const struct candidate *candidate);

/* Loads a routine's programs, and makes its kernels ready. */
bool candidate_load(struct candidate *candidate, const struct routine *routine,
                    struct error *error);

/* Finds or computes the expected outputs. A failure is the reference's, not the candidate's. */
bool expected_prepare(struct candidate *candidate, struct contents *contents, struct error *error);

/*
 * For a verified candidate at another size, or with another reference. If that leaves numbers
 * unwritten where the problem's own does not, a candidate that does the same fails. One that
 * differs from it cannot be judged, which is an error.
 */
bool expected_refuse_unwritten(struct candidate *candidate, struct error *error);

struct reference_outputs;
bool expected_run_reference(struct candidate *candidate, struct reference_outputs *outputs,
                            struct error *error);

/*
 * Sets each field's `sensitivity` in a check's profile, unless that is done: the most that the
 * reference's output moves when its random inputs are nudged, with a margin. It is 0 if there are
 * no such inputs, or the reference fails on them.
 */
bool expected_find_sensitivity(struct candidate *candidate, size_t check, struct error *error);

/*
 * Judges the last run, unless it has failed: guards, inputs and outputs. A run before
 * `has_expected` is there to find the outputs: an input that it changes, and that has no `access`,
 * becomes one.
 */
bool validate_run(struct candidate *candidate, struct error *error);

/* What applies to one field of a check, once the expected outputs are there. */
struct tolerance validate_tolerance(const struct candidate *candidate, size_t check, size_t field);

/* For a reference's buffers, where a guard zone that has been written is an error. */
bool validate_guards(struct candidate *candidate, const struct buffers *buffers,
                     struct error *error);

/*
 * Whether a stray write has hit a buffer's starting contents or an expected output. Those that it
 * has hit are made again when next needed.
 */
bool validate_copies(struct candidate *candidate, bool *damaged, struct error *error);

/* Takes all of a verified candidate's samples, and validates the last run. */
bool timing_alone(struct candidate *candidate, struct error *error);

/* Takes one sample, and validates that run. */
bool timing_once(struct candidate *candidate, struct error *error);

/*
 * Once a candidate is timed: if it is short and near the best, takes one sample back to back, for
 * the metric `sustained_ms`, and validates it again. The second function says how many to take.
 */
bool timing_for_ties(struct candidate *candidate, struct error *error);
size_t timing_turns_for_ties(const struct measure_request *request);

/* Whether candidates that are timed in turn have enough. Those that have failed do not count. */
bool timing_has_enough_rounds(const struct candidate *candidates, size_t count, double seconds);

/*
 * Gives the set of trials that a candidate is due, once it is timed. It lets go of its buffers, so
 * call it for every candidate that is still ok before the first trial of any.
 */
unsigned trials_prepare(struct candidate *candidate);

/* Adds the trial to those that the candidate has passed, or fails the candidate. */
bool trials_run(struct candidate *candidate, enum trial trial, struct error *error);

/* The first sets `local_filler`. The second is a run's `before_launch`, for a candidate with one.
 */
void local_memory_load(struct candidate *candidate);
bool local_memory_fill(void *context, const struct launch *next, struct error *error);

/* The means for a spec's `observe`. Zeroed, they observe nothing. */
struct instruments {
    struct sensors *sensors;
    struct counters *counters;
    const char **counter_names;
    size_t counter_count;
};

/* Fails, naming the spec's entry, if the device lacks the means. Close them even then. */
bool instruments_open(struct instruments *instruments, struct worker_context *worker,
                      const struct spec *spec, struct error *error);
void instruments_close(struct instruments *instruments, struct worker_context *worker);

/* Sets `measurement.observed` of a candidate that is sampled, and judges it again. */
bool observe_candidate(struct candidate *candidate, struct error *error);
