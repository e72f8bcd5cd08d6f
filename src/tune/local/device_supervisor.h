/*
 * Supervises the worker that holds a device: starts it, sends it jobs, enforces its deadlines, and
 * replaces it. judge.h decides who is to blame when it dies. A failure that ended a worker is only
 * given back once a new worker has opened the device.
 */
#pragma once

#include "measure/plan/recipe.h"
#include "tune/local/calibration.h"
#include "tune/local/compile_ahead.h"
#include "tune/observer.h"
#include "tune/task.h"

/* A job, with what it takes to compile and run it. It lives in its arena. */
struct active_job {
    struct arena arena;
    struct job *job;
    struct calibration *calibration;
    struct active_config {
        struct recipe recipe;
        struct binary **binaries; /* for each build of the recipe */
        bool has_result;
        bool has_run;            /* of a yardstick, in the present request */
        unsigned dropped_trials; /* the set of those that turned out not to count */
    } * configs;                 /* for each of the job's measurements */
    struct compiled_ahead ahead;
    double yardsticks_until; /* by clock_seconds() */
    bool was_retried;
    bool vouches;            /* for the trials; see struct calibration */
    bool finds_outputs;      /* it is the problem's first run of the anchor */
    bool only_finds_outputs; /* and nobody asked for it */
};

/* Yardsticks that have nothing left to be timed beside are put off. */
bool active_job_is_complete(struct active_job *active);

/* Gives the measurement at `index`, which is a yardstick's, this result. */
void active_job_pass_over(struct active_job *active, size_t index, enum yardstick_outcome outcome,
                          const char *reason);

/* Start from the first five members; `link` may be zeroed. */
struct device_supervisor {
    struct device_info device;
    struct link link;
    int reference_cache; /* or -1 */
    struct observer *observer;
    struct effort *effort;

    enum { WORKER_DOWN, WORKER_OPENING, WORKER_PLANNING, WORKER_IDLE, WORKER_BUSY } state;
    const struct task_problem *problem, *stored_problem; /* that the worker has, or NULL */
    bool was_up;
    bool has_counted;       /* this worker has had a job with `counters` */
    unsigned failed_starts; /* in a row */
    size_t jobs_served;     /* by this worker */

    struct active_job *active;    /* or NULL */
    size_t *sent, sent_count;     /* the indices of its configurations that the worker was sent */
    struct activity activity;     /* what the worker last said it would do */
    double sent_at, trying_since; /* the second is 0 until the job's first trial */
    double activity_since;

    /* Of the request that was sent last. */
    double yardstick_seconds; /* that its yardsticks have left */
    bool has_run_yardstick;
    bool is_out_of_time; /* a yardstick's deadline is set by those, and not by a timeout */
};

static inline bool supervisor_is_free(const struct device_supervisor *supervisor)
{
    return supervisor->state == WORKER_IDLE && !supervisor->active;
}

/* For an idle worker. True if it has the job's problem; else it is sent that, and is busy a while.
 */
bool supervisor_prepare(struct device_supervisor *supervisor, const struct active_job *active);

/* Once supervisor_prepare() gives true, and the job's programs are compiled. */
void supervisor_start(struct device_supervisor *supervisor, struct active_job *active);

/* Takes in the worker's messages. `*finished` is the job once that is complete, else NULL. */
bool supervisor_advance(struct device_supervisor *supervisor, struct active_job **finished,
                        struct error *error);

/* Ends the worker if it is at work, forgets its problem, and gives up the job, or NULL. */
struct active_job *supervisor_cancel(struct device_supervisor *supervisor);

/* Ends a worker that has no job, to free its device and memory. The next job starts another. */
void supervisor_rest(struct device_supervisor *supervisor);

/* As link_stop(). The supervisor keeps its job, and starts another worker for it. */
int supervisor_stop_worker(struct device_supervisor *supervisor, struct strbuf *ending);

/* In the job, of one of the configurations that were sent. */
size_t supervisor_index_of(const struct device_supervisor *supervisor, size_t candidate);

bool supervisor_is_at_yardstick(const struct device_supervisor *supervisor);

void supervisor_release(struct device_supervisor *supervisor);
