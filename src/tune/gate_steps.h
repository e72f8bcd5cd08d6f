/* The steps that the check of a winner and that of a dispatch share. */
#pragma once

#include "choose/checked.h"
#include "tune/gate.h"
#include "tune/size_trials.h"

/* A stored `check` row that was right. It lets nothing ship until store_count_check() has it. */
struct gate_pass {
    struct job *job; /* NULL if there is none; the caller frees it */
    int64_t revision;
};

/*
 * Validates and tries the configuration at one problem, and times it beside the kernel as tuned.
 * A failure counts at once. It sets the result and the pass even if it fails.
 */
bool gate_compare(const struct gate *gate, size_t problem, const struct checked *checked,
                  struct gate_result *result, struct gate_pass *pass, struct error *error);

/* Gives the verdict on the awkward sizes, and tries and stores it if it is due. Always release it.
 */
bool gate_try_other_sizes(const struct gate *gate, const struct gate_pass *pass,
                          struct size_verdict *sizes, struct error *error);

/* Until their verdict is ready, or the run is told to stop. */
bool gate_run_size_trials(const struct gate *gate, struct size_trials *trials, struct error *error);

/* Adds to the result's detail. */
void gate_describe_size_failure(const struct size_verdict *sizes, const char *consequence,
                                struct gate_result *result);

/* gate_dispatch.c, for those of one device. Afterwards they no longer tell which variants ship. */
bool gate_check_dispatches(const struct gate *gate, struct dispatches *dispatches,
                           struct error *error);
