/*
 * The scheduler's record of its devices, and the one policy on their health. It tells a bad
 * configuration from a bad device by a probe: a run of a configuration that is known to be good.
 *
 *   - A failure is held back, in doubt, until its device passes something again. A probe is sent
 *     after six failures in a row, if the device has no other work, or if what failed had passed
 *     before.
 *   - After a failed probe the worker is replaced. If a second probe passes, the doubted jobs are
 *     run again. If it fails too, the device is left out, and they go to the others.
 */
#pragma once

#include "tune/scheduler.h"

/* One device. */
struct slot {
    struct executor *executor; /* NULL once the device is lost */
    char *uuid, *label;
    struct effort effort;
    struct job_queue out;     /* with the executor */
    struct job_queue doubted; /* failed since the device last passed anything */
    bool is_probing;
    unsigned failed_probes; /* in a row */
};

struct problem_health {
    struct config *known_good; /* the first configuration to pass on any device, or NULL */
    bool has_started, has_result;
    bool *has_passed; /* for each slot */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is a name to declare */
#define FOR_SLOTS_IN_USE(each, scheduler)                                                          \
    for (struct slot *each = (scheduler)->slots;                                                   \
         each && each < (scheduler)->slots + (scheduler)->slot_count; each++)                      \
        if (each->executor)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The pointer lasts until a job of a new problem is submitted. */
struct problem_health *health_of(struct scheduler *scheduler, const struct job *job);

/* Whether this device has passed a configuration of the job's problem. */
bool *health_has_passed(struct scheduler *scheduler, const struct slot *slot,
                        const struct job *job);

bool health_is_probing(const struct scheduler *scheduler);

/* Takes the device's doubted failures out of the database, if they are there. */
void health_retract(struct scheduler *scheduler, struct slot *slot);

/* Puts the jobs back at the head of the backlog, in order, as if they had never been run. */
void slot_requeue(struct scheduler *scheduler, struct slot *slot, struct job_queue *jobs);

/* The same for all of the device's jobs, once its executor has forgotten them. */
void slot_requeue_all(struct scheduler *scheduler, struct slot *slot);

/* Goes on without the device if the fault is the device's own, and there are others. */
void health_lose(struct scheduler *scheduler, struct slot *slot, const struct error *cause);

/* Judges a job that the executor has finished: it is done, or in doubt, or was a probe. */
void health_receive(struct scheduler *scheduler, struct slot *slot, struct job *job);

void slot_send(struct slot *slot, struct job *job);

void health_send_probe(struct slot *slot, const struct job *cause, struct config *config);

void health_send_due_probes(struct scheduler *scheduler);

/* Where nothing has passed on any device there is nothing to probe with, so failures stand. */
void health_accept_unprobed_failures(struct scheduler *scheduler);
