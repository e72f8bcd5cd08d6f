/*
 * One configuration on the device. Its functions are false only for an error; a kernel that runs
 * and fails gets a status, and they are true.
 */
#pragma once

#include "measure/steps/steps.h"
#include "measure/worker/buffers.h"

/* Start from the first four members, and a `max_error` of NAN. */
struct candidate {
    struct worker_context *worker;
    const struct measure_request *request;
    size_t index; /* in the request */
    const struct plan *plan;
    struct arena arena;
    struct recipe recipe;
    struct module **modules; /* for each build; NULL until it is needed */
    struct buffers buffers;
    bool *found_outputs, *writable; /* for each argument */
    /* For each check, with its profile attached; NULL to skip that check. */
    struct cached_buffer **expected;

    bool has_run;
    double time_ms, run_seconds; /* of the last run, by the device's and the host's clock */
    struct resources resources;
    double max_error; /* NAN until something is compared */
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

/* Judges the last run: guards, inputs and, if they are prepared, the expected outputs. */
bool validate_run(struct candidate *candidate, struct error *error);

/* As that, but an input that has changed and has no declared `access` becomes an output. */
bool validate_finding_outputs(struct candidate *candidate, struct error *error);

/* Appends to `fault` if a guard zone has been written. */
bool validate_guards(struct worker_context *worker, const struct buffers *buffers,
                     struct strbuf *fault, struct error *error);

/*
 * Whether a stray write has hit a buffer's starting contents or an expected output. Those that it
 * has hit are made again when next needed.
 */
bool validate_copies(struct candidate *candidate, bool *damaged, struct error *error);
