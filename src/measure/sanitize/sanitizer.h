/*
 * Runs one configuration under its back end's race and memory checker, from the coordinator. Each
 * of the tool's passes has a fresh worker, which runs the steps once. No function waits for it.
 *
 * A tool that cannot judge the kernel is an ERROR_MACHINE: never a pass, and never the kernel's
 * failure. That includes a pass that takes longer than KTUNE_SANITIZER_TIMEOUT, 10m by default.
 */
#pragma once

#include "measure/plan/plan.h"
#include "measure/sanitize/findings.h"
#include "measure/worker/link.h"

/* Quick. Without the tool, it fails and says how to get it. */
bool sanitizer_check(const struct device_info *device, struct error *error);

/* Zeroed, it is idle. */
struct sanitizer_run {
    struct link link; /* for link_poll(); the rest is private */

    const struct sanitizer_tool *tool; /* NULL while it is idle */
    struct arena arena;
    struct sanitizer_pass pass;
    struct strbuf request;
    double seconds;      /* allowed for each pass */
    bool has_one_launch; /* and so no kernel reads what a block that a sample skips would write */

    /* Of the present worker. */
    int log;
    off_t log_read;
    struct findings findings;
    bool has_run;          /* it has run the steps to their end */
    struct error *failure; /* why it has not, if it said; or NULL */
};

/* `plan_request` is from task_put_plan(). Nothing that is passed need outlive the call. */
bool sanitizer_start(struct sanitizer_run *run, const struct plan *plan,
                     const struct strbuf *plan_request, const struct config *config,
                     struct error *error);

/*
 * Call it after each link_poll(), and at least every second. With `*is_done`, `*status` is
 * STATUS_OK, STATUS_OUT_OF_BOUNDS for a memory fault, or STATUS_WRONG_RESULT for another finding. A
 * finding comes with `*report`, which the caller frees; otherwise that is NULL. A run that is done,
 * or that fails, is idle again.
 */
bool sanitizer_advance(struct sanitizer_run *run, bool *is_done, enum status *status, char **report,
                       struct error *error);

/* It may be idle already. */
void sanitizer_cancel(struct sanitizer_run *run);
