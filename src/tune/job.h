/* Work for whatever measures configurations, and the interface to that. */
#pragma once

#include "base/error.h"
#include "store/measurement.h"

struct job {
    enum job_kind {
        JOB_SEARCH,
        JOB_PROBE, /* a configuration that should pass; it goes ahead of all that wait */
        JOB_ROUND, /* several, timed in turn */
    } kind;
    /* Each comes with its `config`, and leaves with a status and all else that was measured. */
    struct measurement *measurements;
    size_t count;
    const char *save_folder;  /* or NULL */
    unsigned samples;         /* in place of the spec's `timing.samples`, or 0 */
    double seconds;           /* the most that a contest should sample for, or 0 */
    bool has_stored_revision; /* the last configuration is of the stored revision */
    bool repeated;            /* the searcher has had an answer for it already */
    uint64_t ticket;          /* by which a fleet knows it again */
    const char *device_uuid;  /* of the device that measured it, if the runner has several */
};

/* The job takes a reference of its own to each configuration. */
struct job *job_create(enum job_kind kind, struct config *const *configs, size_t count);
void job_free(struct job *job);

static inline bool job_is_stored_revision(const struct job *job, size_t index)
{
    return job->has_stored_revision && index + 1 == job->count;
}

/* Where the time went, in seconds. */
struct effort {
    double compiling; /* added up over the compilers */
    double device;
    size_t compiles, compilers;
};

/* The most that a user may choose as a runner's width. */
enum { MOST_IN_FLIGHT = 1024 };

struct runner {
    /* Takes the job, until wait() gives it back. */
    void (*submit)(struct runner *runner, struct job *job);
    /* `*done` is NULL if `seconds` pass or a signal comes first. */
    bool (*wait)(struct runner *runner, double seconds, struct job **done, struct error *error);
    /* Frees the jobs that are not yet on a device, and gives their number. */
    size_t (*withdraw)(struct runner *runner);

    size_t width; /* how many jobs it takes to keep it busy */
    struct effort effort;
    bool runs_leader; /* between its jobs, so that the leader decides the device's clocks */

    /* Set by its user. */
    bool in_order;    /* finish searches in the order given, whatever compiles first */
    double best_cost; /* so far, or NAN */
};
