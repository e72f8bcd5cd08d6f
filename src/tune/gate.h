/*
 * The CI gate. The winner that ships, or that did before an edit, is validated on the present
 * sources, and timed in turn with the kernel as it was tuned, in one process and on the same
 * buffers. Its stored time plays no part, so neither a different machine nor a noisy one can raise
 * an alarm.
 */
#pragma once

#include "base/stats.h"
#include "tune/tuning.h"

/* From the mildest to the gravest. */
enum gate_outcome { GATE_PASSED, GATE_UNDECIDED, GATE_SLOWER, GATE_FAILED };

struct gate_result {
    enum gate_outcome outcome;
    struct strbuf detail;  /* why, unless it passed; or where else it fails */
    struct config *config; /* NULL if no winner is stored */
    char *tuned_on;        /* the device, if it is not this one */
    size_t pairs;          /* of samples; if 0, the rest is not set */
    double time_ms, tuned_time_ms;
    struct estimate ratio; /* of the present time to the tuned kernel's */
};

struct gate {
    struct tuning *tuning;
    struct store *store; /* NULL if there is no database; the next three then mean nothing */
    struct shipping *shipping;
    const char *name; /* that the spec has there */
    int64_t run;
    double threshold; /* a fraction */
};

/* Stores what it measures as `check` rows. A failure unseats the winner, and a pass of the whole
 * check lets it ship for the present sources. Release the result even if this fails. */
bool gate_check(const struct gate *gate, size_t problem, struct gate_result *result,
                struct error *error);
void gate_result_release(struct gate_result *result);
