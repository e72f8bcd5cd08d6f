#include "api/ask_tell.h"

#include <poll.h>
#include <stdlib.h>

#include "api/call.h"
#include "api/config.h"
#include "base/turns.h"

/* One time tells little, and the application gives no more unless it is asked again. */
enum { TIMES_FOR_A_FINALIST = 5 };

static const char NOT_OPEN[] =
    "ktune_tell: that configuration awaits no answer: it was not asked of this tuner, it was told "
    "already, or the settings have changed since";

/* One time to ask the application for. A job is freed with its last question. */
struct question {
    struct job *job;
    size_t index;
    uint64_t ticket; /* 0 until it is asked */
};

struct ask_tell {
    struct observer observer;
    struct session session;
    struct result_target target;
    struct problem_search setup;
    struct engine *engine; /* NULL once the search has ended */
    struct engine_state outcome;
    struct question *questions;
    size_t question_count, asked_count;
    bool has_failed;
    struct error failure;
};

static void end_search(struct ask_tell *search, bool ok)
{
    search->has_failed =
        !engine_close(search->engine, ok, (struct effort){0}, &search->outcome, &search->failure);
    search->engine = NULL;
}

static void report(struct ask_tell *search, struct job *job)
{
    if (!engine_report(search->engine, job, &search->failure))
        end_search(search, false);
}

static void add_questions(struct ask_tell *search, struct job *job)
{
    size_t times = job->kind == JOB_ROUND ? TIMES_FOR_A_FINALIST : 1;
    for (size_t k = 0; k < times * job->count; k++)
        ARRAY_PUSH(search->questions, search->question_count,
                   ((struct question){job, turn_taker(k, job->count), 0}));
}

/* This is during the search, where each job has one question. */
static void withdraw_unasked(struct ask_tell *search)
{
    size_t kept = 0;
    for (size_t k = 0; k < search->question_count; k++)
        if (search->questions[k].ticket)
            search->questions[kept++] = search->questions[k];
        else
            job_free(search->questions[k].job);
    engine_withdrawn(search->engine, search->question_count - kept);
    search->question_count = kept;
}

/* Steps the engine until it has to wait, or has ended. */
static void advance(struct ask_tell *search)
{
    while (search->engine) {
        struct job *job;
        bool has_room = search->question_count < search->session.preferences.in_flight;
        enum engine_step step = engine_next(search->engine, has_room, &job, &search->failure);
        if (step == ENGINE_WAIT || step == ENGINE_THINKING)
            return;
        if (step == ENGINE_WITHDRAW)
            withdraw_unasked(search);
        else if (step != ENGINE_JOB)
            end_search(search, step == ENGINE_DONE);
        else if (job->kind == JOB_PROBE)
            report(search, job); /* whether its device works is for the application to know */
        else
            add_questions(search, job);
    }
}

/* Without sources to go by, only a change to the spec's own text starts a new revision. */
static bool describe(struct ask_tell *search, struct store_revision *description,
                     struct error *error)
{
    struct task *task = &search->session.task;
    struct result_target target = search->target;
    if (target.device && !task->spec->lacks_kernels) {
        if (!task_plan(task, target.device, error))
            return false;
        *description = task_describe(task, 0, (struct hash){0});
    } else {
        task->problems->overrides = task_overrides_json(task, NULL);
        *description = (struct store_revision){
            .key = task->spec->digest,
            .backend = target.backend,
            .device = target.name,
            .device_info = target.device,
            .sources = &task->snapshot,
            .spec_path = task->spec->path,
            .overrides = task->problems->overrides,
        };
    }
    description->key = plan_key_for_timing(description->key, "told");
    return true;
}

static struct ask_tell *start(ktune_tuner *tuner, struct error *error)
{
    struct ask_tell *search = xcalloc(1, sizeof *search);
    struct session *session = &search->session;
    search->observer = observer_silent(&session->stop);
    search->setup.options.observer = &search->observer;
    if (session_open(session, &tuner->settings, "ask and tell", false, error) &&
        session_observes_nothing(session, error) &&
        tuner_find_target(tuner, session, &search->target, error) &&
        describe(search, &search->setup.options.revision, error) &&
        session_open_store(session, STORE_WRITE, error) &&
        (search->engine = session_open_engine(session, &search->setup, error)))
        return search;
    ask_tell_free(search);
    return NULL;
}

static bool needs_an_answer(const struct ask_tell *search, const struct job *job)
{
    for (size_t k = 0; k < search->question_count; k++)
        if (search->questions[k].job == job)
            return true;
    return false;
}

void ask_tell_free(struct ask_tell *search)
{
    if (!search)
        return;
    search->session.stop = 1;
    advance(search);
    while (search->question_count) {
        struct job *job = search->questions[--search->question_count].job;
        if (!needs_an_answer(search, job))
            job_free(job);
    }
    free(search->questions);
    problem_search_release(&search->setup);
    session_close(&search->session);
    free(search);
}

/* With a ticket of 0, the first that is not asked yet. */
static struct question *find_question(const struct ask_tell *search, uint64_t ticket)
{
    for (size_t k = 0; k < search->question_count; k++)
        if (search->questions[k].ticket == ticket)
            return &search->questions[k];
    return NULL;
}

/* After a failure, the configuration's other questions are dropped, unless they have been asked. */
static void answer(struct ask_tell *search, const struct question *answered, enum status status,
                   double time_ms, const char *message)
{
    struct question question = *answered;
    struct measurement *measurement = &question.job->measurements[question.index];
    if (measurement->status == STATUS_OK)
        measurement_add_outcome(measurement, status, time_ms, message);
    size_t kept = 0;
    for (size_t k = 0; k < search->question_count; k++) {
        const struct question *other = &search->questions[k];
        bool is_needless = status != STATUS_OK && !other->ticket && other->job == question.job &&
                           other->index == question.index;
        if (other != answered && !is_needless)
            search->questions[kept++] = *other;
    }
    search->question_count = kept;
    search->asked_count -= question.ticket != 0;
    if (!needs_an_answer(search, question.job))
        report(search, question.job);
    else if (!engine_report_failures(search->engine, question.job, &search->failure))
        end_search(search, false);
}

/* NULL if the configuration has failed already, as one whose arguments make no sense does. */
static ktune_config *pose(struct ask_tell *search, struct question *question, uint64_t ticket)
{
    struct measurement row = {.config = question->job->measurements[question->index].config,
                              .time_ms = NAN};
    struct error refusal;
    ktune_config *config =
        api_config_create(search->session.task.problems->problem, search->session.task.sources,
                          search->target, &row, NULL, &refusal);
    if (!config) {
        answer(search, question, STATUS_LAUNCH_FAILED, NAN, refusal.message);
        return NULL;
    }
    config->ticket = question->ticket = ticket;
    search->asked_count++;
    return config;
}

static ktune_status final_status(const struct ask_tell *search)
{
    if (search->has_failed)
        return call_failure(&search->failure);
    return search->outcome.has_winner ? KTUNE_FINISHED : session_none_passed(&search->session);
}

static ktune_status ask(struct ask_tell *search, uint64_t ticket, ktune_config **config)
{
    while (!*config) {
        advance(search);
        struct question *question = find_question(search, 0);
        if (!search->engine)
            return final_status(search);
        if (question && search->asked_count < search->session.preferences.in_flight)
            *config = pose(search, question, ticket);
        else if (search->asked_count)
            return KTUNE_PENDING;
        else
            poll(NULL, 0, (int)(1000 * THINKING_SECONDS)); /* a user's searcher is still thinking */
    }
    return KTUNE_OK;
}

static ktune_status tell(struct ask_tell *search, uint64_t ticket, enum status status,
                         double time_ms, const char *message)
{
    const struct question *question = find_question(search, ticket);
    if (question && search->engine)
        answer(search, question, status, time_ms, message);
    /* The last answer ends the search, whether or not the application asks again. */
    advance(search);
    if (search->has_failed)
        return call_failure(&search->failure);
    return question ? KTUNE_OK : call_fail(KTUNE_BAD_INPUT, "%s", NOT_OPEN);
}

ktune_status ktune_ask(ktune_tuner *tuner, ktune_config **config)
{
    /* One count for all tuners, so that none takes another's configuration for its own. */
    static _Atomic uint64_t last_ticket;
    if (config)
        *config = NULL;
    if (!tuner || !config)
        return call_fail(KTUNE_BAD_INPUT, "ktune_ask: an argument is NULL");
    struct call call;
    struct error error;
    call_enter(&call);
    if (!tuner->ask_tell)
        tuner->ask_tell = start(tuner, &error);
    ktune_status status =
        tuner->ask_tell ? ask(tuner->ask_tell, ++last_ticket, config) : call_failure(&error);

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
    if (!tuner->ask_tell || !config->ticket)
        return call_fail(KTUNE_BAD_INPUT, "%s", NOT_OPEN);
    struct call call;
    call_enter(&call);
    ktune_status status =
        outcome == KTUNE_PASSED && !(isfinite(time_ms) && time_ms > 0)
            ? call_fail(KTUNE_BAD_INPUT, "ktune_tell: a time must be positive and finite, not %g",
                        time_ms)
            : tell(tuner->ask_tell, config->ticket, (enum status)outcome, time_ms, message);
    call_leave(&call);
    return status;
}
