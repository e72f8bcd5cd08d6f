/*
 * An executor measures jobs on one device: one of this process (local/), one of another MPI rank
 * (mpi/), or a recording (replay.c). It only borrows a job, from submit() until it gives the job
 * back or is told to forget it. Its jobs may be of any problems of one task, in any order. Only
 * withdraw() may block.
 */
#pragma once

#include "base/error.h"
#include "tune/job.h"

/* Where the time went, in seconds. */
struct effort {
    double compiling; /* added up over the compilers */
    double device;
    size_t compiles;
    size_t compilers; /* the most that were in use at once */
};

/* The most that a user may choose as an executor's width. */
enum { MOST_IN_FLIGHT = 1024 };

struct executor {
    void (*submit)(struct executor *executor, struct job *job);
    /* Moves the work along, and gives back one finished job, or NULL. */
    bool (*take)(struct executor *executor, struct job **done, struct error *error);
    /* Gives back, unmeasured, the jobs that are not yet on the device. */
    void (*withdraw)(struct executor *executor, struct job_queue *withdrawn);
    /* Forgets every job, even one that is on the device. */
    void (*cancel)(struct executor *executor);
    void (*close)(struct executor *executor); /* cancels, and frees the executor */

    size_t width;         /* how many jobs it takes to keep it busy */
    struct effort effort; /* since it was opened */
    bool is_remote;       /* it starts its next job without waiting for take() */
    bool is_recording;    /* it answers at once, and its device cannot break */
};
