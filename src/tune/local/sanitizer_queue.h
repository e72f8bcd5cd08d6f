/* A device's JOB_SANITIZE jobs. They run one after another, each in workers of its own. */
#pragma once

#include "measure/sanitize/sanitizer.h"
#include "tune/job.h"

/* Zeroed, it is empty. */
struct sanitizer_queue {
    struct job_queue waiting;
    struct job *running; /* or NULL */
    struct sanitizer_run run;
};

/* It never waits. A job that is complete goes to `done`. */
bool sanitizer_queue_advance(struct sanitizer_queue *queue, struct job_queue *done,
                             struct error *error);

/* Forgets the jobs that have not started, and adds them to `withdrawn` unless that is NULL. */
void sanitizer_queue_withdraw(struct sanitizer_queue *queue, struct job_queue *withdrawn);

/* Ends the job that has started, and forgets it. */
void sanitizer_queue_cancel(struct sanitizer_queue *queue);
