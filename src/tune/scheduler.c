#include "tune/scheduler.h"

#include <stdlib.h>

#include "tune/task.h"

enum { FAILURES_BEFORE_PROBE = 6, PROBES_BEFORE_LOSS = 2 };

/* Jobs that keep their order are queued this many times deeper, or a slow compile stalls all. */
enum { LOOKAHEAD = 4 };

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

#define FOR_SLOTS_IN_USE(each, scheduler)                                                          \
    for (struct slot *each = (scheduler)->slots;                                                   \
         each && each < (scheduler)->slots + (scheduler)->slot_count; each++)                      \
        if (each->executor)

/* The pointer lasts until a job of a new problem is submitted. */
static struct problem_health *health_of(struct scheduler *scheduler, const struct job *job)
{
    size_t index = job->problem ? job->problem->index : 0;
    while (scheduler->problem_count <= index)
        ARRAY_PUSH(
            scheduler->problems, scheduler->problem_count,
            ((struct problem_health){.has_passed = xcalloc(scheduler->slot_count, sizeof(bool))}));
    return &scheduler->problems[index];
}

/* Whether this device has passed a configuration of the job's problem. */
static bool *has_passed(struct scheduler *scheduler, const struct slot *slot, const struct job *job)
{
    return &health_of(scheduler, job)->has_passed[slot - scheduler->slots];
}

static struct slot *first_slot(const struct scheduler *scheduler)
{
    FOR_SLOTS_IN_USE (slot, scheduler)
        return slot;
    return NULL;
}

static bool is_any_probing(const struct scheduler *scheduler)
{
    FOR_SLOTS_IN_USE (slot, scheduler)
        if (slot->is_probing)
            return true;
    return false;
}

static size_t capacity(const struct scheduler *scheduler, const struct slot *slot)
{
    return slot->executor->width * (scheduler->looks_ahead ? LOOKAHEAD : 1);
}

static void store_failure(struct scheduler *scheduler, struct job *job, bool stands)
{
    struct error error;
    if (job->store_failure && !job->store_failure(job, stands, &error) && !scheduler->has_failed) {
        scheduler->has_failed = true;
        scheduler->failure = error;
    }
}

static void retract_doubted(struct scheduler *scheduler, struct slot *slot)
{
    for (size_t k = 0; k < slot->doubted.count; k++)
        store_failure(scheduler, slot->doubted.jobs[k], false);
}

/* Puts the jobs back at the head of the backlog, in order, as if they had never been run. */
static void requeue(struct scheduler *scheduler, struct slot *slot, struct job_queue *jobs)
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

/* The executor has forgotten them. */
static void requeue_all(struct scheduler *scheduler, struct slot *slot)
{
    requeue(scheduler, slot, &slot->out);
    requeue(scheduler, slot, &slot->doubted);
    slot->failed_probes = 0;
}

/* Goes on without the device if the fault is the device's own, and there are others. */
static void lose(struct scheduler *scheduler, struct slot *slot, const struct error *cause)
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
            retract_doubted(scheduler, slot);
        return;
    }
    slot->executor->close(slot->executor);
    slot->executor = NULL;
    requeue_all(scheduler, slot);
    char *note = xasprintf("%s is left out, and the others take over its work: %s", slot->label,
                           cause->message);
    scheduler->observer->note(scheduler->observer, note);
    free(note);
}

static void judge_probe(struct scheduler *scheduler, struct slot *slot, const struct job *probe)
{
    const struct measurement *result = probe->measurements;
    slot->is_probing = false;
    if (result->status == STATUS_OK) {
        if (slot->failed_probes || !*has_passed(scheduler, slot, probe)) {
            retract_doubted(scheduler, slot);
            requeue(scheduler, slot, &slot->doubted);
        }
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
    lose(scheduler, slot, &cause);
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
 * Whether a job in which nothing passed may be the device's fault. A compile error is not.
 * Nor is a wrong result of a configuration that passed once: it may have met a changed reference,
 * which would fail any probe too.
 */
static bool is_in_doubt(struct scheduler *scheduler, const struct slot *slot, const struct job *job)
{
    if (slot->executor->is_recording)
        return false;
    if (!*has_passed(scheduler, slot, job))
        return true;
    if (job->kind == JOB_SEARCH)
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

static void receive(struct scheduler *scheduler, struct slot *slot, struct job *job)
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
    if (!health->known_good)
        health->known_good = config_keep(pass ? pass->config : none_ran(job) ? job->control : NULL);
    *has_passed(scheduler, slot, job) |= pass != NULL;
    while (pass && !slot->failed_probes && slot->doubted.count)
        job_queue_add(&scheduler->done, job_queue_take(&slot->doubted));
    if (job->is_schedulers_own)
        job_free(job);
    else if (!pass && is_in_doubt(scheduler, slot, job))
        doubt(scheduler, slot, job);
    else
        job_queue_add(&scheduler->done, job);
}

/* Takes at most one job from each device, so that a probe can go ahead of the next. */
static bool collect(struct scheduler *scheduler)
{
    bool has_news = false;
    FOR_SLOTS_IN_USE (slot, scheduler) {
        struct job *job = NULL;
        struct error error;
        bool ok = scheduler->has_failed || slot->executor->take(slot->executor, &job, &error);
        slot->effort = slot->executor->effort;
        if (!ok)
            lose(scheduler, slot, &error);
        else if (job)
            receive(scheduler, slot, job);
        has_news |= !ok || job;
    }
    /* Where nothing has passed on any device, there is nothing to doubt a failure by. */
    FOR_SLOTS_IN_USE (slot, scheduler)
        while (slot->doubted.count && !health_of(scheduler, slot->doubted.jobs[0])->known_good &&
               !is_any_probing(scheduler))
            job_queue_add(&scheduler->done, job_queue_take(&slot->doubted));
    return has_news || scheduler->done.count;
}

static void send_job(struct slot *slot, struct job *job)
{
    job_queue_add(&slot->out, job);
    slot->executor->submit(slot->executor, job);
}

static void send_probe(struct slot *slot, const struct task_problem *problem, struct config *config)
{
    struct job *probe = job_create(JOB_PROBE, problem, &config, 1);
    probe->samples = 1;
    probe->is_schedulers_own = slot->is_probing = true;
    send_job(slot, probe);
}

/* Sends the probe that the device's doubted jobs, or the next job in the backlog, wait for. */
static void probe_if_due(struct scheduler *scheduler, struct slot *slot)
{
    const struct job *job = NULL;
    if (slot->doubted.count) {
        job = slot->doubted.jobs[slot->doubted.count - 1];
        if (slot->out.count && !slot->failed_probes && slot->doubted.count < FAILURES_BEFORE_PROBE)
            return;
    } else if (scheduler->backlog.count &&
               (slot->failed_probes || !*has_passed(scheduler, slot, scheduler->backlog.jobs[0]))) {
        job = scheduler->backlog.jobs[0];
    }
    struct config *known_good = job ? health_of(scheduler, job)->known_good : NULL;
    if (known_good && !slot->is_probing)
        send_probe(slot, job->problem, job->control ? job->control : known_good);
}

static void send_due_probes(struct scheduler *scheduler)
{
    FOR_SLOTS_IN_USE (slot, scheduler)
        probe_if_due(scheduler, slot);
}

static bool can_take(struct scheduler *scheduler, const struct slot *slot, const struct job *job)
{
    return *has_passed(scheduler, slot, job) && !slot->failed_probes &&
           (job->kind != JOB_SEARCH || slot->out.count < capacity(scheduler, slot));
}

/* Where the job can go now, or NULL. */
static struct slot *find_slot(struct scheduler *scheduler, const struct job *job)
{
    const struct problem_health *health = health_of(scheduler, job);
    struct slot *first = first_slot(scheduler), *chosen = NULL;
    if (!health->known_good) {
        /* The first result decides whether the search goes on, so no other job may run before. */
        bool must_wait =
            is_any_probing(scheduler) || (first->executor->is_remote && !health->has_result);
        return !health->has_started || (first->out.count < capacity(scheduler, first) &&
                                        (!must_wait || !(first->out.count + first->doubted.count)))
                   ? first
                   : NULL;
    }
    if (job->kind != JOB_SEARCH)
        return can_take(scheduler, first, job) ? first : NULL;
    FOR_SLOTS_IN_USE (slot, scheduler)
        if (can_take(scheduler, slot, job) && (!chosen || slot->out.count < chosen->out.count))
            chosen = slot;
    return chosen;
}

static void distribute(struct scheduler *scheduler)
{
    struct slot *chosen;
    send_due_probes(scheduler);
    while (scheduler->backlog.count &&
           (chosen = find_slot(scheduler, scheduler->backlog.jobs[0]))) {
        struct job *job = job_queue_take(&scheduler->backlog);
        struct problem_health *health = health_of(scheduler, job);
        send_job(chosen, job);
        /* A problem's first job nearly always passes, so the other devices try it at once. */
        FOR_SLOTS_IN_USE (slot, scheduler)
            if (!health->has_started && slot != chosen && !slot->is_probing)
                send_probe(slot, job->problem, job->measurements->config);
        health->has_started = true;
    }
    send_due_probes(scheduler);
}

void scheduler_add(struct scheduler *scheduler, struct executor *executor, const char *uuid,
                   const char *label)
{
    struct slot slot = {executor, uuid ? xstrdup(uuid) : NULL, .label = xstrdup(label)};
    ARRAY_PUSH(scheduler->slots, scheduler->slot_count, slot);
    scheduler->has_recording |= executor->is_recording;
}

bool scheduler_has_room(const struct scheduler *scheduler)
{
    size_t held = scheduler->backlog.count + scheduler->done.count, room = 0;
    FOR_SLOTS_IN_USE (slot, scheduler) {
        held += slot->out.count - slot->is_probing;
        room += capacity(scheduler, slot);
    }
    return held < room;
}

void scheduler_submit(struct scheduler *scheduler, struct job *job)
{
    /* Several devices finish in no fixed order anyway. */
    job->in_order &= scheduler->slot_count == 1;
    if (job->kind == JOB_SEARCH)
        scheduler->looks_ahead = job->in_order;
    job_queue_insert(&scheduler->backlog, job->kind == JOB_PROBE ? 0 : scheduler->backlog.count,
                     job);
}

bool scheduler_wait(struct scheduler *scheduler, double seconds, struct job **done,
                    struct error *error)
{
    if (!scheduler->has_failed)
        distribute(scheduler);
    if (!scheduler->has_failed && !scheduler->done.count && !collect(scheduler)) {
        scheduler->sleep(scheduler->context, seconds);
        collect(scheduler);
    }
    if (!(*done = job_queue_take(&scheduler->done)) && scheduler->has_failed)
        *error = scheduler->failure;
    return *done || !scheduler->has_failed;
}

bool scheduler_run(struct scheduler *scheduler, struct job **job, struct error *error)
{
    bool ok = true;
    scheduler_submit(scheduler, *job);
    for (*job = NULL; ok && !*job && !*scheduler->observer->stop;)
        ok = scheduler_wait(scheduler, TICK_SECONDS, job, error);
    return ok;
}

size_t scheduler_withdraw(struct scheduler *scheduler)
{
    FOR_SLOTS_IN_USE (slot, scheduler) {
        struct job_queue withdrawn = {0};
        if (slot->out.count)
            slot->executor->withdraw(slot->executor, &withdrawn);
        for (size_t k = 0; k < withdrawn.count; k++)
            job_queue_remove(&slot->out, withdrawn.jobs[k]);
        requeue(scheduler, slot, &withdrawn);
    }
    size_t count = scheduler->backlog.count;
    job_queue_free_jobs(&scheduler->backlog);
    return count;
}

void scheduler_cancel(struct scheduler *scheduler)
{
    FOR_SLOTS_IN_USE (slot, scheduler) {
        slot->executor->cancel(slot->executor);
        slot->effort = slot->executor->effort;
        /* A run that goes on has not seen the device work since those failures. */
        if (!scheduler->has_failed && !*scheduler->observer->stop)
            retract_doubted(scheduler, slot);
        requeue_all(scheduler, slot);
    }
    job_queue_free_jobs(&scheduler->backlog);
    job_queue_free_jobs(&scheduler->done);
    scheduler->has_failed = false;
}

struct effort scheduler_effort(const struct scheduler *scheduler)
{
    struct effort total = {0};
    for (size_t k = 0; k < scheduler->slot_count; k++) {
        const struct effort *effort = &scheduler->slots[k].effort;
        total.compiling += effort->compiling;
        total.device += effort->device / (double)scheduler->slot_count;
        total.compiles += effort->compiles;
        total.compilers += effort->compilers;
    }
    return total;
}

void scheduler_release(struct scheduler *scheduler)
{
    for (size_t k = 0; k < scheduler->slot_count; k++) {
        struct slot *slot = &scheduler->slots[k];
        if (slot->executor)
            slot->executor->close(slot->executor);
        job_queue_free_jobs(&slot->out);
        job_queue_free_jobs(&slot->doubted);
        free(slot->uuid);
        free(slot->label);
    }
    for (size_t k = 0; k < scheduler->problem_count; k++) {
        config_release(scheduler->problems[k].known_good);
        free(scheduler->problems[k].has_passed);
    }
    job_queue_free_jobs(&scheduler->backlog);
    job_queue_free_jobs(&scheduler->done);
    free(scheduler->slots);
    free(scheduler->problems);
    *scheduler = (struct scheduler){0};
}
