/*
 * The CI gate. The winner that ships, or that did before an edit, is validated on the present
 * sources, and timed in turn with the kernel as it was tuned, in one process and on the same
 * buffers. Its stored time plays no part, so neither a different machine nor a noisy one can raise
 * an alarm. Of a dispatch, each variant is checked so at a few sizes.
 */
#pragma once

#include "base/stats.h"
#include "tune/tuning.h"

/* From the mildest to the gravest. */
enum gate_outcome { GATE_PASSED, GATE_UNDECIDED, GATE_SLOWER, GATE_FAILED };

struct gate_result {
    enum gate_outcome outcome;
    struct strbuf detail;  /* why, unless it passed; or where else it fails */
    bool is_unseated;      /* it has failed in a way that keeps it from shipping */
    struct config *config; /* NULL if no winner is stored */
    char *tuned_on;        /* the device, if it is not this one */
    size_t pairs;          /* of samples; if 0, the rest is not set */
    double time_ms, tuned_time_ms;
    struct estimate ratio; /* of the present time to the tuned kernel's */

    bool is_of_variant;
    size_t variant;
    size_t fresh_sizes; /* if not 0, it is of so many that the dispatch never measured */
};

struct gate {
    struct tuning *tuning;
    struct store *store; /* NULL if there is no database; the next three then mean nothing */
    struct shipping *shipping;
    const char *name; /* that the spec has there */
    int64_t run;
    double threshold; /* a fraction */

    /* Takes each result. `problem` lasts for the call, and is NULL for one of a whole dispatch. */
    void (*report)(void *context, const struct config *problem, struct gate_result result);
    void *context;
};

/*
 * Checks the task's dispatch, or else the winner of each problem. It stores what it measures as
 * `check` rows. A failure unseats a winner or a variant, and a pass of its whole check lets it ship
 * for the present sources.
 */
bool gate_check(const struct gate *gate, struct error *error);
void gate_result_release(struct gate_result *result);
