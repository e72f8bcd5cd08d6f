#include "tune/device_health.h"

#include <stdlib.h>

#include "tune/task.h"

enum { FAILURES_BEFORE_PROBE = 6, PROBES_BEFORE_LOSS = 2 };

struct problem_health *health_of(struct scheduler *scheduler, const struct job *job)
{
    size_t index = job->problem ? job->problem->index : 0;
    while (scheduler->problem_count <= index)
        ARRAY_PUSH(
            scheduler->problems, scheduler->problem_count,
            ((struct problem_health){.has_passed = xcalloc(scheduler->slot_count, sizeof(bool))}));
    return &scheduler->problems[index];
}

bool *health_has_passed(struct scheduler *scheduler, const struct slot *slot, const struct job *job)
{
    return &health_of(scheduler, job)->has_passed[slot - scheduler->slots];
}

bool health_is_probing(const struct scheduler *scheduler)
{
    FOR_SLOTS_IN_USE (slot, scheduler)
        if (slot->is_probing)
            return true;
    return false;
}

static void store_failure(struct scheduler *scheduler, struct job *job, bool stands)
{
    struct error error;
    if (job->store_failure && !job->store_failure(job, stands, &error) && !scheduler->has_failed) {
        scheduler->has_failed = true;
        scheduler->failure = error;
    }
}

void health_retract(struct scheduler *scheduler, struct slot *slot)
{
    for (size_t k = 0; k < slot->doubted.count; k++)
        store_failure(scheduler, slot->doubted.jobs[k], false);
}

void slot_requeue(struct scheduler *scheduler, struct slot *slot, struct job_queue *jobs)
{
    for (size_t position = 0; jobs->count;) {
        struct job *job = job_queue_take(jobs);
        job_reset(job);
        if (job->is_schedulers_own) {
            slot->is_probing = false;
            job_free(job);
        } else {
            job_queue_insert(&scheduler->backlog, position++, job);
        }
    }
}

void slot_requeue_all(struct scheduler *scheduler, struct slot *slot)
{
    slot_requeue(scheduler, slot, &slot->out);
    slot_requeue(scheduler, slot, &slot->doubted);
    slot->failed_probes = 0;
}

void health_lose(struct scheduler *scheduler, struct slot *slot, const struct error *cause)
{
    size_t in_use = 0;
    FOR_SLOTS_IN_USE (other, scheduler)
        in_use++;
    if (cause->kind != ERROR_MACHINE || in_use == 1) {
        scheduler->has_failed = true;
        scheduler->failure = *cause;
        if (cause->kind == ERROR_MACHINE && scheduler->slot_count > 1)
            error_format_prefix(&scheduler->failure, "no device is left; %s: ", slot->label);
        if (cause->kind == ERROR_MACHINE)
            health_retract(scheduler, slot);
        return;
    }
    slot->executor->close(slot->executor);
    slot->executor = NULL;
    slot_requeue_all(scheduler, slot);
    char *note = xasprintf("%s is left out, and the others take over its work: %s", slot->label,
                           cause->message);
    scheduler->observer->note(scheduler->observer, note);
    free(note);
}

/*
 * The failures were a damaged worker's. But if the first of them has already been run again for
 * that reason, it is what damages workers, and its failure stands.
 */
static void run_doubted_again(struct scheduler *scheduler, struct slot *slot)
{
    if (slot->doubted.count && slot->doubted.jobs[0]->was_run_again)
        job_queue_add(&scheduler->done, job_queue_take(&slot->doubted));
    if (slot->doubted.count)
        slot->doubted.jobs[0]->was_run_again = true;
    health_retract(scheduler, slot);
    slot_requeue(scheduler, slot, &slot->doubted);
}

static void judge_probe(struct scheduler *scheduler, struct slot *slot, const struct job *probe)
{
    const struct measurement *result = probe->measurements;
    slot->is_probing = false;
    if (result->status == STATUS_OK) {
        if (slot->failed_probes || !*health_has_passed(scheduler, slot, probe))
            run_doubted_again(scheduler, slot);
        slot->failed_probes = 0;
        return;
    }

    if (!health_of(scheduler, probe)->known_good || ++slot->failed_probes < PROBES_BEFORE_LOSS)
        return;
    struct error cause;
    const char *status = status_name(result->status),
               *message = result->message ? result->message : "";
    if (scheduler->slot_count > 1)
        error_format(&cause, ERROR_MACHINE, "it fails a configuration that has passed (%s: %s)",
                     status, message);
    else
        error_format(&cause, ERROR_MACHINE,
                     "%s no longer runs a configuration that has passed on it (%s: %s); the last "
                     "%zu failures are not held against their configurations",
                     slot->label, status, message, slot->doubted.count);
    health_lose(scheduler, slot, &cause);
}

static bool none_ran(const struct job *job)
{
    for (size_t k = 0; k < job->count; k++)
        if (job->measurements[k].status != STATUS_CRASHED &&
            job->measurements[k].status != STATUS_TIMED_OUT &&
            job->measurements[k].status != STATUS_LAUNCH_FAILED)
            return false;
    return true;
}

/*
 * Whether a job in which nothing passed may be the device's fault. A compile error is not. On a
 * single device, neither is a wrong result in a round: its configurations have passed before, so
 * the one that a probe would run may be wrong in the same way.
 */
static bool is_in_doubt(struct scheduler *scheduler, const struct slot *slot, const struct job *job)
{
    if (slot->executor->is_recording)
        return false;
    if (!*health_has_passed(scheduler, slot, job))
        return true;
    if (job->kind == JOB_SEARCH || job->is_reading || scheduler->slot_count > 1)
        return job->measurements->status != STATUS_COMPILE_FAILED;
    return job->control && none_ran(job);
}

/* With several devices the failure is not stored yet, as a run goes on without a bad one. */
static void doubt(struct scheduler *scheduler, struct slot *slot, struct job *job)
{
    job_queue_add(&slot->doubted, job);
    if (scheduler->slot_count == 1)
        store_failure(scheduler, job, true);
}

void health_receive(struct scheduler *scheduler, struct slot *slot, struct job *job)
{
    struct problem_health *health = health_of(scheduler, job);
    const struct measurement *pass = job_first_pass(job);
    job_queue_remove(&slot->out, job);
    job->device_uuid = slot->uuid;
    if (!pass && scheduler->saw_failure)
        scheduler->saw_failure(scheduler->watcher, job);
    health->has_result |= !job->is_schedulers_own;
    if (job->is_schedulers_own)
        judge_probe(scheduler, slot, job);
    else if (!pass && job->is_reading && !slot->failed_probes)
        slot->failed_probes = 1; /* its worker is replaced, as after any failed probe */
    if (!health->known_good)
        health->known_good = config_keep(pass ? pass->config : none_ran(job) ? job->control : NULL);
    *health_has_passed(scheduler, slot, job) |= pass != NULL;
    while (pass && !slot->failed_probes && slot->doubted.count)
        job_queue_add(&scheduler->done, job_queue_take(&slot->doubted));
    if (job->is_schedulers_own)
        job_free(job);
    else if (!pass && is_in_doubt(scheduler, slot, job))
        doubt(scheduler, slot, job);
    else
        job_queue_add(&scheduler->done, job);
}

void slot_send(struct slot *slot, struct job *job)
{
    job_queue_add(&slot->out, job);
    slot->executor->submit(slot->executor, job);
}

void health_send_probe(struct slot *slot, const struct job *cause, struct config *config)
{
    struct job *probe = job_create(JOB_PROBE, cause->problem, &config, 1);
    probe->trying = job_skips_trials(cause) ? TRY_CHOSEN : TRY_NOTHING;
    probe->samples = 1;
    probe->is_schedulers_own = slot->is_probing = true;
    slot_send(slot, probe);
}

/* Sends the probe that the device's doubted jobs, or the next job in the backlog, wait for. */
static void probe_if_due(struct scheduler *scheduler, struct slot *slot)
{
    const struct job *job = NULL;
    if (slot->doubted.count) {
        job = slot->doubted.jobs[0];
        if (job->kind == JOB_SEARCH && slot->out.count && !slot->failed_probes &&
            slot->doubted.count < FAILURES_BEFORE_PROBE)
            return;
    } else if (scheduler->backlog.count &&
               (slot->failed_probes ||
                !*health_has_passed(scheduler, slot, scheduler->backlog.jobs[0]))) {
        job = scheduler->backlog.jobs[0];
    }
    struct config *known_good = job ? health_of(scheduler, job)->known_good : NULL;
    if (known_good && !slot->is_probing)
        health_send_probe(slot, job, job->control ? job->control : known_good);
}

void health_send_due_probes(struct scheduler *scheduler)
{
    FOR_SLOTS_IN_USE (slot, scheduler)
        probe_if_due(scheduler, slot);
}

void health_accept_unprobed_failures(struct scheduler *scheduler)
{
    FOR_SLOTS_IN_USE (slot, scheduler)
        while (slot->doubted.count && !health_of(scheduler, slot->doubted.jobs[0])->known_good &&
               !health_is_probing(scheduler))
            job_queue_add(&scheduler->done, job_queue_take(&slot->doubted));
}
