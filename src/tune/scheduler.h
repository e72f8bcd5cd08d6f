/*
 * The scheduler shares jobs among the executors of one kind of device, one or many. It gives back a
 * failure only once that is known not to be the device's fault; tune/device_health.h says how.
 *
 *   - Each device runs a problem's first good configuration before any other, since its default
 *     timeout is a multiple of that run's time. Until there is one, a single device looks for it.
 *   - Rounds all go to one device, so that their times can be compared.
 *   - A probe that comes with the `device_uuid` of an earlier job goes to that job's device.
 */
#pragma once

#include "tune/executor.h"
#include "tune/observer.h"

/* Start from the first three members, and add every executor before the first job. */
struct scheduler {
    struct observer *observer;
    /* Sleeps until some executor may have news, `seconds` pass, or a signal comes. */
    void (*sleep)(void *context, double seconds);
    void *context;
    /* May be NULL. It is shown each job in which nothing passed at once, probes too. */
    void (*saw_failure)(void *watcher, const struct job *job);
    void *watcher;

    struct slot *slots;
    size_t slot_count;
    struct problem_health *problems; /* by the problem's index */
    size_t problem_count;
    struct job_queue backlog, done;
    bool has_recording; /* among its executors */
    bool looks_ahead;   /* the latest search job was `in_order`, or said so */
    bool has_failed;
    struct error failure;
};

/* Takes the executor, and copies the texts. `label` names it to the user. `uuid` may be NULL. */
void scheduler_add(struct scheduler *scheduler, struct executor *executor, const char *uuid,
                   const char *label);

/* Whether the devices could use another job now. More may be submitted all the same. */
bool scheduler_has_room(const struct scheduler *scheduler);

/* Takes the job, until scheduler_wait() gives it back. */
void scheduler_submit(struct scheduler *scheduler, struct job *job);

/*
 * Moves the work along for at most `seconds`, and gives back a finished job, or NULL. It fails when
 * no device is left or the spec is at fault, but gives back what was finished before that first.
 */
bool scheduler_wait(struct scheduler *scheduler, double seconds, struct job **done,
                    struct error *error);

/* Runs one job alone. Takes it, and gives it back done; or NULL on an error or a stop. */
bool scheduler_run(struct scheduler *scheduler, struct job **job, struct error *error);

/* Frees the jobs that are not yet on a device, and gives their number. */
size_t scheduler_withdraw(struct scheduler *scheduler);

/* Takes the failures that are still in doubt out of the database. Cancel their jobs next. */
void scheduler_retract(struct scheduler *scheduler);

/* Frees every job, finished or not, and forgets an error. The jobs' engine may be closed by now. */
void scheduler_cancel(struct scheduler *scheduler);

/* Of all executors so far. The device time is that of the average device. */
struct effort scheduler_effort(const struct scheduler *scheduler);
struct effort scheduler_effort_since(const struct scheduler *scheduler, struct effort before);

/* How many jobs it takes to keep all executors busy. */
size_t scheduler_width(const struct scheduler *scheduler);

/* Closes the executors, and frees every job. A zeroed scheduler may be released. */
void scheduler_release(struct scheduler *scheduler);
