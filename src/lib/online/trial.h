/* The timing of a validated job by an application's own calls: whose turn it is, and when to stop.
 */
#pragma once

#include "lib/online/offer.h"

struct trial {
    struct job *job;
    const struct problem *problem;
    double best_cost;
    bool on_cpu;
    struct offer *
        *offers;     /* for each configuration; NULL if it has failed, or the offer is taken */
    unsigned *calls; /* for each: how many it has had, the warming ones included */
    size_t turn;     /* whose it is */
    size_t turns_over;
    size_t contest_samples; /* for each finalist; it grows while there is time */
    double first_sample_at, next_call_at;
};

/* Takes the job, and drops the times that the worker took. */
struct trial *trial_create(struct job *job, const struct problem *problem, double best_cost,
                           bool on_cpu);

/* Gives back the job. */
struct job *trial_free(struct trial *trial);

/* Moves `turn` to a configuration that needs another call. False if none does. */
bool trial_advance(struct trial *trial);

/* Whether the device has been left to the application for long enough since the last turn. */
bool trial_is_due(const struct trial *trial, double now);

/* Each ends that configuration's turn. The call ran from `start` to `end`, in the host's seconds.
 */
void trial_add_time(struct trial *trial, double time_ms, double start, double end);
void trial_add_failure(struct trial *trial, enum status status, const char *message);
