#include <stdlib.h>

#include "tune/device_health.h"

/* Jobs that keep their order are queued this many times deeper, or a slow compile stalls all. */
enum { LOOKAHEAD = 4 };

static struct slot *first_slot(const struct scheduler *scheduler)
{
    FOR_SLOTS_IN_USE (slot, scheduler)
        return slot;
    return NULL;
}

static size_t capacity(const struct scheduler *scheduler, const struct slot *slot)
{
    return slot->executor->width * (scheduler->looks_ahead ? LOOKAHEAD : 1);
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
            health_lose(scheduler, slot, &error);
        else if (job)
            health_receive(scheduler, slot, job);
        has_news |= !ok || job;
    }
    health_accept_unprobed_failures(scheduler);
    return has_news || scheduler->done.count;
}

static bool can_take(struct scheduler *scheduler, const struct slot *slot, const struct job *job)
{
    return *health_has_passed(scheduler, slot, job) && !slot->failed_probes &&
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
            health_is_probing(scheduler) || (first->executor->is_remote && !health->has_result);
        bool has_room = job->looks_ahead || first->out.count < capacity(scheduler, first);
        return !health->has_started ||
                       (has_room && (!must_wait || !(first->out.count + first->doubted.count)))
                   ? first
                   : NULL;
    }
    FOR_SLOTS_IN_USE (slot, scheduler)
        if (job->kind == JOB_PROBE && job->device_uuid && job->device_uuid == slot->uuid)
            first = slot;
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
    health_send_due_probes(scheduler);
    while (scheduler->backlog.count &&
           (chosen = find_slot(scheduler, scheduler->backlog.jobs[0]))) {
        struct job *job = job_queue_take(&scheduler->backlog);
        struct problem_health *health = health_of(scheduler, job);
        slot_send(chosen, job);
        /* A problem's first job nearly always passes, so the other devices try it at once. */
        FOR_SLOTS_IN_USE (slot, scheduler)
            if (!health->has_started && slot != chosen && !slot->is_probing)
                health_send_probe(slot, job, job->measurements->config);
        health->has_started = true;
    }
    health_send_due_probes(scheduler);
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
        scheduler->looks_ahead = job->in_order || job->looks_ahead;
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
        slot_requeue(scheduler, slot, &withdrawn);
    }
    size_t count = scheduler->backlog.count;
    job_queue_free_jobs(&scheduler->backlog);
    return count;
}

void scheduler_retract(struct scheduler *scheduler)
{
    FOR_SLOTS_IN_USE (slot, scheduler)
        health_retract(scheduler, slot);
}

void scheduler_cancel(struct scheduler *scheduler)
{
    FOR_SLOTS_IN_USE (slot, scheduler) {
        slot->executor->cancel(slot->executor);
        slot->effort = slot->executor->effort;
        slot_requeue_all(scheduler, slot);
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

struct effort scheduler_effort_since(const struct scheduler *scheduler, struct effort before)
{
    struct effort effort = scheduler_effort(scheduler);
    effort.compiling -= before.compiling;
    effort.device -= before.device;
    effort.compiles -= before.compiles;
    return effort;
}

size_t scheduler_width(const struct scheduler *scheduler)
{
    size_t width = 0;
    FOR_SLOTS_IN_USE (slot, scheduler)
        width += slot->executor->width;
    return width;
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
