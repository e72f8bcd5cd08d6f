#include "api/heat.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/call.h"
#include "api/config.h"
#include "api/monitor.h"
#include "base/turns.h"

/* One time tells little, and the application gives no more unless it is asked again. */
enum { FINAL_ROUNDS = 5 };

static const char NOT_OPEN[] =
    "ktune_tell: that configuration awaits no answer: it was not asked of this tuner, it was told "
    "already, or the settings have changed since";

/* One time that a job needs. */
struct question {
    struct job *job;
    size_t index;
    uint64_t ticket; /* 0 until it is asked */
};

struct heat {
    struct runner runner;
    struct observer observer;
    struct session session;
    struct venue venue;
    struct campaign campaign;
    pthread_t thread;
    bool has_thread;

    struct monitor monitor; /* for all below */
    struct question *questions;
    size_t question_count, asked_count;
    struct job **done;
    size_t done_count;
    bool at_rest, ended, failed;
    struct error failure;
};

static void submit(struct runner *runner, struct job *job)
{
    struct heat *heat = (struct heat *)runner;
    monitor_enter(&heat->monitor);
    /* Whether its device still works is for the application to know. */
    if (job->kind == JOB_PROBE)
        ARRAY_PUSH(heat->done, heat->done_count, job);
    size_t rounds = job->kind == JOB_PROBE ? 0 : job->kind == JOB_ROUND ? FINAL_ROUNDS : 1;
    for (size_t k = 0; k < rounds * job->count; k++)
        ARRAY_PUSH(heat->questions, heat->question_count,
                   ((struct question){job, turn_taker(k, job->count), 0}));
    monitor_leave(&heat->monitor);
}

static bool wait_for_job(struct runner *runner, double seconds, struct job **done,
                         struct error *error)
{
    struct heat *heat = (struct heat *)runner;
    (void)error;
    monitor_enter(&heat->monitor);
    if (!heat->done_count && !heat->session.stop && seconds > 0) {
        heat->at_rest = true;
        monitor_wake(&heat->monitor);
        monitor_wait(&heat->monitor, seconds);
        heat->at_rest = false;
    }
    *done = heat->done_count ? heat->done[0] : NULL;
    if (*done)
        memmove(heat->done, heat->done + 1, --heat->done_count * sizeof *heat->done);
    monitor_leave(&heat->monitor);
    return true;
}

static size_t withdraw(struct runner *runner)
{
    struct heat *heat = (struct heat *)runner;
    size_t kept = 0;
    monitor_enter(&heat->monitor);
    for (size_t k = 0; k < heat->question_count; k++)
        if (heat->questions[k].ticket)
            heat->questions[kept++] = heat->questions[k];
        else
            job_free(heat->questions[k].job);
    size_t count = heat->question_count - kept;
    heat->question_count = kept;
    monitor_leave(&heat->monitor);
    return count;
}

static void *run(void *context)
{
    struct heat *heat = context;
    struct call call;
    call_enter(&call);
    bool ok = session_search(&heat->session, &heat->campaign, &heat->failure);
    monitor_enter(&heat->monitor);
    heat->failed = !ok;
    heat->ended = true;
    monitor_wake(&heat->monitor);
    monitor_leave(&heat->monitor);
    return NULL;
}

/* Without sources to go by, only a change to the spec's own text starts a new revision. */
static bool describe(struct heat *heat, struct store_revision *description, struct error *error)
{
    struct task *task = &heat->session.task;
    struct venue venue = heat->venue;
    if (venue.device && !task->spec->lacks_kernels) {
        if (!task_plan(task, venue.device, error))
            return false;
        *description = task_describe(task, 0, (struct hash){0});
    } else {
        task->problems->overrides = task_overrides_json(task, NULL);
        *description = (struct store_revision){
            .key = task->spec->digest,
            .backend = venue.backend,
            .device = venue.name,
            .device_info = venue.device,
            .sources = &task->snapshot,
            .spec_path = task->spec->path,
            .overrides = task->problems->overrides,
        };
    }
    description->key = plan_key_for_timing(description->key, "told");
    return true;
}

static struct heat *start(ktune_tuner *tuner, struct error *error)
{
    struct heat *heat = xcalloc(1, sizeof *heat);
    struct session *session = &heat->session;
    monitor_init(&heat->monitor);
    heat->observer = observer_silent(&session->stop);
    heat->campaign = (struct campaign){.runner = &heat->runner, .observer = &heat->observer};
    if (session_open(session, &tuner->settings, "ask and tell", false, error) &&
        session_observes_nothing(session, error) &&
        tuner_settle(tuner, session, &heat->venue, error) &&
        describe(heat, &heat->campaign.description, error) &&
        session_open_store(session, STORE_WRITE, error)) {
        heat->runner = (struct runner){submit, wait_for_job, withdraw,
                                       session->preferences.in_flight, .best_cost = NAN};
        heat->has_thread = call_start_thread(&heat->thread, run, heat, error);
    }
    if (heat->has_thread)
        return heat;
    heat_free(heat);
    return NULL;
}

static bool needs_an_answer(const struct heat *heat, const struct job *job)
{
    for (size_t k = 0; k < heat->question_count; k++)
        if (heat->questions[k].job == job)
            return true;
    return false;
}

void heat_free(struct heat *heat)
{
    if (!heat)
        return;
    monitor_enter(&heat->monitor);
    heat->session.stop = 1;
    monitor_wake(&heat->monitor);
    monitor_leave(&heat->monitor);
    if (heat->has_thread)
        pthread_join(heat->thread, NULL);
    while (heat->question_count) {
        struct job *job = heat->questions[--heat->question_count].job;
        if (!needs_an_answer(heat, job))
            job_free(job);
    }
    while (heat->done_count)
        job_free(heat->done[--heat->done_count]);
    free(heat->questions);
    free(heat->done);
    session_close(&heat->session);
    monitor_release(&heat->monitor);
    free(heat);
}

static void await_rest(struct heat *heat)
{
    while (!heat->ended && (!heat->at_rest || heat->done_count))
        monitor_wait(&heat->monitor, INFINITY);
}

/* With a ticket of 0, the first that is not asked yet. */
static struct question *find_question(const struct heat *heat, uint64_t ticket)
{
    for (size_t k = 0; k < heat->question_count; k++)
        if (heat->questions[k].ticket == ticket)
            return &heat->questions[k];
    return NULL;
}

static void answer(struct heat *heat, const struct question *answered, enum status status,
                   double time_ms, const char *message)
{
    struct question question = *answered;
    struct measurement *measurement = &question.job->measurements[question.index];
    if (measurement->status == STATUS_OK)
        measurement_add_outcome(measurement, status, time_ms, message);
    size_t kept = 0;
    for (size_t k = 0; k < heat->question_count; k++) {
        const struct question *other = &heat->questions[k];
        bool is_moot = status != STATUS_OK && !other->ticket && other->job == question.job &&
                       other->index == question.index;
        if (other != answered && !is_moot)
            heat->questions[kept++] = *other;
    }
    heat->question_count = kept;
    heat->asked_count -= question.ticket != 0;
    if (needs_an_answer(heat, question.job))
        return;
    ARRAY_PUSH(heat->done, heat->done_count, question.job);
    monitor_wake(&heat->monitor);
}

/* NULL if the configuration has failed already, as one whose arguments make no sense does. */
static ktune_config *pose(struct heat *heat, struct question *question, uint64_t ticket)
{
    struct measurement row = {.config = question->job->measurements[question->index].config,
                              .time_ms = NAN};
    struct error refusal;
    ktune_config *config =
        api_config_create(heat->session.task.problems->problem, heat->session.task.sources,
                          heat->venue, &row, NULL, &refusal);
    if (!config) {
        answer(heat, question, STATUS_LAUNCH_FAILED, NAN, refusal.message);
        return NULL;
    }
    config->ticket = question->ticket = ticket;
    heat->asked_count++;
    return config;
}

static ktune_status final_status(const struct heat *heat)
{
    if (heat->failed)
        return call_failure(&heat->failure);
    return heat->campaign.has_winner ? KTUNE_FINISHED : session_none_passed(&heat->session);
}

static ktune_status ask(struct heat *heat, uint64_t ticket, ktune_config **config)
{
    ktune_status status = KTUNE_OK;
    monitor_enter(&heat->monitor);
    for (*config = NULL; !*config && status == KTUNE_OK;) {
        await_rest(heat);
        struct question *question = find_question(heat, 0);
        if (heat->ended)
            status = final_status(heat);
        else if (question && heat->asked_count < heat->runner.width)
            *config = pose(heat, question, ticket);
        else if (heat->asked_count)
            status = KTUNE_PENDING;
        else
            monitor_wait(&heat->monitor, INFINITY); /* a user's searcher is still thinking */
    }
    monitor_leave(&heat->monitor);
    return status;
}

static ktune_status tell(struct heat *heat, uint64_t ticket, enum status status, double time_ms,
                         const char *message)
{
    monitor_enter(&heat->monitor);
    await_rest(heat);
    const struct question *question = find_question(heat, ticket);
    bool was_open = question;
    struct error error;
    bool is_stored = true;
    if (was_open && !heat->ended) {
        struct job *job = question->job;
        answer(heat, question, status, time_ms, message);
        /* The campaign cannot wake until this waits. */
        is_stored = finals_commit_failures(&heat->campaign, job, &error);
        await_rest(heat);
    }
    ktune_status result = KTUNE_OK;
    if (heat->failed)
        result = call_failure(&heat->failure);
    else if (!is_stored)
        result = call_failure(&error);
    else if (!was_open)
        result = call_fail(KTUNE_BAD_INPUT, "%s", NOT_OPEN);
    monitor_leave(&heat->monitor);
    return result;
}

ktune_status ktune_ask(ktune_tuner *tuner, ktune_config **config)
{
    if (config)
        *config = NULL;
    if (!tuner || !config)
        return call_fail(KTUNE_BAD_INPUT, "ktune_ask: an argument is NULL");
    struct call call;
    struct error error;
    call_enter(&call);
    if (!tuner->heat)
        tuner->heat = start(tuner, &error);
    ktune_status status =
        tuner->heat ? ask(tuner->heat, ++tuner->last_ticket, config) : call_failure(&error);
    if (*config)
        (*config)->asked_of = tuner;
    call_leave(&call);
    return status;
}

_Static_assert((int)KTUNE_COMPILE_FAILED == STATUS_COMPILE_FAILED &&
                   (int)KTUNE_LAUNCH_FAILED == STATUS_LAUNCH_FAILED &&
                   (int)KTUNE_WRONG_RESULT == STATUS_WRONG_RESULT &&
                   (int)KTUNE_OUT_OF_BOUNDS == STATUS_OUT_OF_BOUNDS &&
                   (int)KTUNE_CRASHED == STATUS_CRASHED && (int)KTUNE_TIMED_OUT == STATUS_TIMED_OUT,
               "an outcome is a status");

ktune_status ktune_tell(ktune_tuner *tuner, const ktune_config *config, ktune_outcome outcome,
                        double time_ms, const char *message)
{
    if (!tuner || !config)
        return call_fail(KTUNE_BAD_INPUT, "ktune_tell: an argument is NULL");
    if ((unsigned)outcome > KTUNE_TIMED_OUT)
        return call_fail(KTUNE_BAD_INPUT, "ktune_tell: %d is not a ktune_outcome", (int)outcome);
    if (!tuner->heat || config->asked_of != tuner)
        return call_fail(KTUNE_BAD_INPUT, "%s", NOT_OPEN);
    struct call call;
    call_enter(&call);
    ktune_status status =
        outcome == KTUNE_PASSED && !(isfinite(time_ms) && time_ms > 0)
            ? call_fail(KTUNE_BAD_INPUT, "ktune_tell: a time must be positive and finite, not %g",
                        time_ms)
            : tell(tuner->heat, config->ticket, (enum status)outcome, time_ms, message);
    call_leave(&call);
    return status;
}
