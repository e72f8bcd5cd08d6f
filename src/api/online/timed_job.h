/* Times a validated job in an application's own calls: whose turn it is, and when to stop. */
#pragma once

#include "api/online/compiled_config.h"

struct timed_job {
    struct job *job;
    const struct problem *problem;
    double best_cost;
    bool on_cpu;
    struct compiled_config *
        *compiled;   /* for each configuration; NULL if it has failed or is taken */
    unsigned *calls; /* for each configuration, with those that warm it up */
    size_t turns_over;
    double first_sample_at;
    double seconds; /* from then to the end of the last whole round, so that all stop together */
    struct pause {
        double until; /* it is over at this time, or after so many calls, whichever is first */
        double calls;
    } pause;
};

/* Takes the job, and drops the times that the worker took. */
struct timed_job *timed_job_create(struct job *job, const struct problem *problem, double best_cost,
                                   bool on_cpu);

/* Gives back the job. */
struct job *timed_job_free(struct timed_job *timed_job);

/* The index of the configuration whose turn it is. */
size_t timed_job_turn(const struct timed_job *timed_job);

/* Passes the turn on to a configuration that needs another call. False if none does. */
bool timed_job_advance(struct timed_job *timed_job);

/* Ask once for each of the application's calls. False during a pause between timed calls. */
bool timed_job_wants_call(struct timed_job *timed_job, double now);

/* For an application that ends. True if the timed job can be over with the samples that it has. */
bool timed_job_cut_short(struct timed_job *timed_job);

/* Each records the turn's result. The call ran from `start` to `end`, in the host's seconds. */
void timed_job_add_time(struct timed_job *timed_job, double time_ms, double start, double end);
void timed_job_add_failure(struct timed_job *timed_job, enum status status, const char *message);
