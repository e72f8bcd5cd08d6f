/* A job: configurations of one problem that are to be measured, and then their measurements. */
#pragma once

#include <math.h>

#include "device/counts.h"
#include "store/measurement.h"

struct task_problem;

/* Which trials a job's configurations get, once they are right on the spec's own inputs. */
enum trying {
    TRY_NOTHING,
    TRY_IF_BEST, /* those that count, if it beats the best so far and there is time to spare */
    TRY_ALL,     /* those that count; beside a stored revision, those that it passes */
    TRY_CHOSEN,  /* the job's `chosen_trials`, whether they count or not */
};

/* One of the spec's yardsticks, in a round. Unless it was measured, its message says why. */
struct job_yardstick {
    size_t index; /* in the spec */
    enum yardstick_outcome {
        YARDSTICK_MEASURED,    /* it has passed or failed */
        YARDSTICK_UNAVAILABLE, /* this machine lacks what it needs */
        YARDSTICK_PUT_OFF,     /* for lack of time, or so as not to disturb the others */
    } outcome;
};

#define YARDSTICK_NO_TIME "the time ran out; tune again for its ratio"

struct job {
    enum job_kind {
        JOB_SEARCH,
        JOB_PROBE, /* a configuration that has passed before; it goes ahead of all that wait */
        JOB_ROUND, /* one or more configurations, timed in turn and for longer */
        /* The rest have one configuration, which has been measured, and their times mean nothing.
         */
        JOB_TRIALS,
        JOB_VARIATION, /* at another `size`, or against another `reference` */
        JOB_SANITIZE,
    } kind;
    const struct task_problem *problem; /* NULL if nothing is compiled, as in a replay */
    /* Each starts with only its `config`, and comes back with all that was measured. */
    struct measurement *measurements;
    size_t count;

    /* The rest may be zero. */
    const double *best_cost; /* the problem's best so far, or NAN; a clear loser gets few samples */
    unsigned samples;        /* in place of the spec's `timing.samples` */
    double seconds;          /* the most that a round should sample for */
    bool in_order;           /* it must not be overtaken by a later job that compiles sooner */
    bool looks_ahead;        /* more jobs than usual may queue behind it */
    bool settles_ties;       /* a short one that is near the best is timed back to back too */
    bool is_reading;         /* a probe of the device's speed, which wants nothing but a time */
    const char *save_folder; /* receives the outputs */
    enum trying trying;
    unsigned chosen_trials;
    enum counter_extent counters;    /* as in struct measure_request */
    struct config *size, *reference; /* as in struct variation */
    struct config_list
        sized_next; /* those likeliest to be tried at other sizes after it, in order */
    /* The last configuration is of this problem instead: the stored revision that is checked. */
    const struct task_problem *stored_problem;
    /* A round's yardsticks. Their measurements follow the `count` others, and are no rows. */
    struct job_yardstick *yardsticks;
    size_t yardstick_count;
    double yardstick_seconds; /* after which it stops waiting for them; may be infinite */
    bool compiles_yardsticks; /* once it is done, since a later round will need them */
    /* If none of the job's configurations runs, the device is to blame unless it runs this one. */
    struct config *control;

    /*
     * Lets a search job's failure be stored while it is still in doubt, before the job comes back.
     * It is called again, with `stands` false, if the device turns out to be at fault.
     */
    bool (*store_failure)(struct job *job, bool stands, struct error *error);
    void *owner; /* for that function */

    bool is_void;            /* a variation has failed by its inputs or its reference */
    bool was_run_again;      /* after it was the first failure of a damaged worker */
    bool is_schedulers_own;  /* a probe that the scheduler made */
    uint64_t ticket;         /* the number by which two MPI ranks know it */
    const char *device_uuid; /* of the device that measured it */
};

/* The job keeps its own reference to each configuration, and owns all the others. */
struct job *job_create(enum job_kind kind, const struct task_problem *problem,
                       struct config *const *configs, size_t count);
void job_free(struct job *job); /* takes NULL */

void job_add_yardstick(struct job *job, size_t index, const struct config *config);

static inline size_t job_count_all(const struct job *job) /* of its measurements */
{
    return job->count + job->yardstick_count;
}

/* Forgets what was measured, so that the job can be run again. */
void job_reset(struct job *job);

/* Its first measurement that passed, or NULL. */
const struct measurement *job_first_pass(const struct job *job);

static inline double job_best_cost(const struct job *job)
{
    return job->best_cost ? *job->best_cost : NAN;
}

/* Whether it can do without knowing which trials count, which takes all of them to find out. */
static inline bool job_skips_trials(const struct job *job)
{
    return job->trying == TRY_CHOSEN && job->kind != JOB_VARIATION;
}

static inline bool job_is_stored_revision(const struct job *job, size_t index)
{
    return job->stored_problem && index + 1 == job->count;
}

/* A zeroed queue is empty, and an empty one holds no memory. It does not own its jobs. */
struct job_queue {
    struct job **jobs;
    size_t count;
};

void job_queue_insert(struct job_queue *queue, size_t position, struct job *job);
void job_queue_add(struct job_queue *queue, struct job *job);    /* at the end */
void job_queue_remove(struct job_queue *queue, struct job *job); /* which it has */
struct job *job_queue_take(struct job_queue *queue);             /* the first, or NULL */
void job_queue_free_jobs(struct job_queue *queue);
