/* One device of a fleet, wherever it is. Only withdraw() may block. */
#pragma once

#include "measure/plan/plan.h"
#include "measure/worker/protocol.h"
#include "tune/job.h"

struct tickets {
    uint64_t *items;
    size_t count;
};

struct member {
    /* Drops the jobs that are out. The plan may be for another device of the same kind. */
    void (*set_plan)(struct member *member, const struct plan *plan,
                     const struct plan_request *request);
    /* Takes the job. One with its ticket and its measurements comes back from take(). */
    void (*submit)(struct member *member, struct job *job, double best_cost);
    /* Moves the work along. `*done` is NULL if nothing is finished. A failure is for good. */
    bool (*take)(struct member *member, struct job **done, struct error *error);
    /* Drops the jobs that are not yet on the device, and adds their tickets. */
    void (*withdraw)(struct member *member, struct tickets *withdrawn);
    void (*close)(struct member *member);

    size_t width;
    struct effort effort; /* on the present plan */
};
