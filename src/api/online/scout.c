#include "api/online/scout.h"

#include <math.h>
#include <stddef.h>
#include <stdlib.h>

#include "api/call.h"
#include "base/clock.h"
#include "base/parallel.h"

/* Runs that a worker validates: few, as the application pays for them, and more for a finalist. */
enum { SEARCH_RUNS = 1, CONTEST_RUNS = 8 };

/* The application needs its CPUs too. */
enum { CPUS_FOR_A_COMPILER = 4 };

enum { MOST_NOTES = 20 };

static struct pipeline *pipeline_of(struct scout *scout)
{
    return &scout->tuning.pipeline;
}

static const struct task_problem *problem_of(const struct scout *scout)
{
    return scout->session.task.problems;
}

static bool lists(const json_t *array, const json_t *item)
{
    for (size_t k = 0; k < json_array_size(array); k++)
        if (json_equal(item, json_array_get(array, k)))
            return true;
    return false;
}

void scout_note(struct scout *scout, const char *text)
{
    json_t *added = value_to_json(value_text(text));
    monitor_enter(&scout->monitor);
    if (json_array_size(scout->notes) < MOST_NOTES && !lists(scout->notes, added))
        json_array_append(scout->notes, added);
    monitor_leave(&scout->monitor);
    json_decref(added);
}

static void note(struct observer *observer, const char *text)
{
    scout_note((struct scout *)((char *)observer - offsetof(struct scout, observer)), text);
}

/* Only the scout's own thread changes the leader, so that one may read it without the monitor. */
bool scout_promote(struct scout *scout, const struct measurement *row, struct error *error)
{
    bool is_same = row && config_equal(row->config, scout->leader.config);
    struct offer *offer = NULL;
    if (row && !is_same &&
        !(offer = offer_create(pipeline_of(scout), problem_of(scout)->plan, row->config, error)))
        return false;
    struct measurement leader = {0};
    if (row)
        leader = (struct measurement){.config = config_keep(row->config),
                                      .time_ms = row->time_ms,
                                      .metrics = json_incref(row->metrics)};
    monitor_enter(&scout->monitor);
    measurement_release(&scout->leader);
    scout->leader = leader;
    if (offer)
        config_list_add(&scout->former_leaders, offer->config);
    if (!is_same) {
        offer_free(scout->promotion);
        scout->promotion = offer;
    }
    monitor_wake(&scout->monitor);
    monitor_leave(&scout->monitor);
    return true;
}

/* The database decides, so that calls run what `ktune best` shows. */
static bool follow_the_leader(struct scout *scout, struct error *error)
{
    struct measurement *leaders;
    size_t count;
    if (!scout->has_committed)
        return true;
    scout->has_committed = false;
    if (!campaign_leaders(scout->session.store, scout->campaign.revision, problem_of(scout)->space,
                          NULL, 1, &leaders, &count, error))
        return false;
    bool ok = !count || config_list_has(&scout->condemned, leaders->config) ||
              scout_promote(scout, leaders, error);
    measurements_free(leaders, count);
    return ok;
}

static void submit(struct runner *runner, struct job *job)
{
    struct runner *inner = &pipeline_of((struct scout *)runner)->runner;
    job->samples = job->kind == JOB_ROUND ? CONTEST_RUNS : SEARCH_RUNS;
    inner->submit(inner, job);
}

static size_t withdraw(struct runner *runner)
{
    struct runner *inner = &pipeline_of((struct scout *)runner)->runner;
    return inner->withdraw(inner);
}

/* Until there is a leader, the application is only waiting to start. Inside the monitor. */
static void charge_for_workers(struct scout *scout)
{
    struct effort effort = pipeline_of(scout)->runner.effort;
    double seconds = effort.device - scout->charged.device;
    if (scout->tuning.device.is_cpu && effort.compiling > scout->charged.compiling)
        seconds += (effort.compiling - scout->charged.compiling) / parallel_cpus();
    scout->charged = effort;
    if (scout->leader.config)
        ledger_charge(&scout->ledger, clock_seconds(), seconds);
}

/* Lets the workers go on, or only the compilers, and not even those where kernels use the CPU. */
static bool run_workers(struct scout *scout, bool held, double seconds, struct job **done,
                        struct error *error)
{
    struct pipeline *pipeline = pipeline_of(scout);
    pipeline->held = held;
    pipeline->hushed = held && scout->tuning.device.is_cpu;
    return pipeline->runner.wait(&pipeline->runner, seconds, done, error);
}

static bool prepare_offers(struct scout *scout, struct trial *trial, struct error *error)
{
    for (size_t k = 0; k < trial->job->count; k++) {
        struct measurement *row = &trial->job->measurements[k];
        if (row->status != STATUS_OK ||
            (trial->offers[k] =
                 offer_create(pipeline_of(scout), problem_of(scout)->plan, row->config, error)))
            continue;
        if (error->kind == ERROR_MACHINE)
            return false;
        measurement_add_outcome(row, STATUS_COMPILE_FAILED, NAN, error->message);
    }
    return true;
}

/* A probe that does not run to its end speaks of the device, and a refused launch of its memory. */
static bool is_damning(const struct job *job, enum status status)
{
    return status == STATUS_WRONG_RESULT || status == STATUS_OUT_OF_BOUNDS ||
           (job->kind != JOB_PROBE && status != STATUS_OK && status != STATUS_LAUNCH_FAILED);
}

/* A leader that fails validation never runs again. While there is none, the first to pass leads. */
static bool heed_verdicts(struct scout *scout, const struct job *job, struct error *error)
{
    struct config *passed = NULL;
    for (size_t k = 0; k < job->count; k++) {
        const struct measurement *row = &job->measurements[k];
        if (!passed && row->status == STATUS_OK && !config_list_has(&scout->condemned, row->config))
            passed = row->config;
        if (!is_damning(job, row->status) || !config_list_has(&scout->former_leaders, row->config))
            continue;
        monitor_enter(&scout->monitor);
        config_list_add(&scout->condemned, row->config);
        monitor_leave(&scout->monitor);
        if (config_equal(row->config, scout->leader.config))
            scout_promote(scout, NULL, error);
    }
    return scout->leader.config || !passed ||
           scout_promote(scout, &(struct measurement){.config = passed, .time_ms = NAN}, error);
}

/* Takes the job. `*done` is that job if it needs no timing. */
static bool begin_trial(struct scout *scout, struct job *job, struct job **done,
                        struct error *error)
{
    if (job->kind == JOB_PROBE) {
        bool ok = heed_verdicts(scout, job, error);
        if (ok)
            *done = job;
        else
            job_free(job);
        return ok;
    }
    struct trial *trial = trial_create(job, problem_of(scout)->problem, scout->runner.best_cost,
                                       scout->tuning.device.is_cpu);
    struct job *none_while_held;
    /* A trial may never end, so its failures are stored now: the rest show that the device works.
     */
    bool needs_calls = trial_advance(trial);
    if ((needs_calls && !finals_commit_failures(&scout->campaign, job, error)) ||
        !heed_verdicts(scout, job, error) || !prepare_offers(scout, trial, error) ||
        !run_workers(scout, true, 0, &none_while_held, error)) {
        job_free(trial_free(trial));
        return false;
    }
    if (!trial_advance(trial)) {
        *done = trial_free(trial);
        return true;
    }
    monitor_enter(&scout->monitor);
    scout->trial = trial;
    monitor_wake(&scout->monitor);
    monitor_leave(&scout->monitor);
    return true;
}

/* True if the workers are to be held. Sets `*done` to the trial's job once that is over. */
static bool take_stock(struct scout *scout, double seconds, struct job **done)
{
    bool is_validating = pipeline_of(scout)->station.flight;
    monitor_enter(&scout->monitor);
    charge_for_workers(scout);
    double delay = scout->leader.config ? ledger_delay(&scout->ledger, clock_seconds()) : 0;
    bool held = scout->trial || delay > 0;
    if (held && pipeline_of(scout)->held && !is_validating && !scout->trial_is_over &&
        !scout->session.stop)
        monitor_wait(&scout->monitor, scout->trial ? seconds : fmin(seconds, delay));
    if (scout->trial_is_over) {
        *done = trial_free(scout->trial);
        scout->trial = NULL;
        scout->trial_is_over = false;
        monitor_wake(&scout->monitor);
    }
    monitor_leave(&scout->monitor);
    return held;
}

static bool wait_for_job(struct runner *runner, double seconds, struct job **done,
                         struct error *error)
{
    struct scout *scout = (struct scout *)runner;
    struct job *validated = NULL;
    *done = NULL;
    bool ok = follow_the_leader(scout, error);
    bool held = ok && take_stock(scout, seconds, done);
    if (ok && !*done)
        ok = run_workers(scout, held, held && !pipeline_of(scout)->station.flight ? 0 : seconds,
                         &validated, error) &&
             (!validated || begin_trial(scout, validated, done, error));
    scout->has_committed |= *done != NULL;
    /* A failure that the stop has caused says nothing of the device. */
    return ok || scout->session.stop;
}

bool scout_open(struct scout *scout, const struct settings *settings,
                const struct device_info *device, struct error *error)
{
    struct session *session = &scout->session;
    *scout = (struct scout){.observer = observer_silent(&session->stop), .notes = json_array()};
    scout->observer.note = note;
    monitor_init(&scout->monitor);
    if (!session_open(session, settings, "online", true, error) ||
        !session_observes_nothing(session, error))
        return false;
    for (size_t k = 0; k < session->task.spec->warnings.count; k++)
        scout_note(scout, session->task.spec->warnings.items[k]);
    struct tuning_options how = session->preferences.how;
    how.choice = (struct device_choice){backend_name(device->backend), device->uuid};
    if (!how.compilers)
        how.compilers = (parallel_cpus() + CPUS_FOR_A_COMPILER - 1) / CPUS_FOR_A_COMPILER;
    scout->has_workers = true;
    if (!tuning_open(&scout->tuning, &session->task, &how, &scout->observer, error) ||
        !session_settle_problem(session, &scout->tuning.device, error))
        return false;
    tuning_set_plan(&scout->tuning, 0);
    if (!tuning_describe(&scout->tuning, 0, &scout->offline, error))
        return false;
    struct pipeline *pipeline = pipeline_of(scout);
    pipeline->stepwise = pipeline->runner.in_order = true;
    scout->runner =
        (struct runner){submit, wait_for_job, withdraw, pipeline->runner.width, .best_cost = NAN};
    scout->runner.runs_leader = !scout->tuning.device.is_cpu;
    scout->ledger = (struct ledger){session->preferences.overhead, .updated_at = clock_seconds()};
    return true;
}

void scout_stop_workers(struct scout *scout)
{
    if (scout->has_workers)
        tuning_close(&scout->tuning);
    scout->has_workers = false;
    session_close_store(&scout->session);
}

static void *run(void *context)
{
    struct scout *scout = context;
    struct call call;
    struct error error;
    call_enter(&call);
    bool ok = session_search(&scout->session, &scout->campaign, &error) &&
              (scout->session.stop || follow_the_leader(scout, &error));
    /* The application has stopped the search, and so has let go of its trial. */
    if (ok && scout->session.stop && scout->trial)
        ok = finals_commit_failures(&scout->campaign, scout->trial->job, &error);
    scout_stop_workers(scout);
    monitor_enter(&scout->monitor);
    if (!ok && !scout->failed)
        scout->failure = error;
    scout->failed |= !ok;
    scout->ended = true;
    monitor_wake(&scout->monitor);
    monitor_leave(&scout->monitor);
    return NULL;
}

bool scout_start_thread(struct scout *scout, struct error *error)
{
    struct task *task = &scout->session.task;
    scout->campaign = (struct campaign){
        .runner = &scout->runner,
        .observer = &scout->observer,
        .description = scout->offline,
        .baseline_is_reference = task_baseline_is_reference(task, 0),
        .opener = scout->opener,
    };
    scout->campaign.description.key = scout_revision(scout);
    return (scout->has_thread = call_start_thread(&scout->thread, run, scout, error));
}

/* Once the campaign has a job back, it commits that before it looks at `stop`. Inside the monitor.
 */
static void stop(struct scout *scout)
{
    while (scout->trial_is_over && !scout->ended)
        monitor_wait(&scout->monitor, INFINITY);
    scout->session.stop = 1;
    monitor_wake(&scout->monitor);
}

void scout_close(struct scout *scout)
{
    monitor_enter(&scout->monitor);
    if (scout->trial && trial_cut_short(scout->trial)) {
        scout->trial_is_over = true;
        monitor_wake(&scout->monitor);
    }
    stop(scout);
    monitor_leave(&scout->monitor);
    if (scout->has_thread)
        pthread_join(scout->thread, NULL);
    scout_stop_workers(scout);
    if (scout->trial)
        job_free(trial_free(scout->trial));
    offer_free(scout->promotion);
    measurement_release(&scout->leader);
    config_release(scout->opener);
    config_list_release(&scout->former_leaders);
    config_list_release(&scout->condemned);
    json_decref(scout->notes);
    session_close(&scout->session);
    monitor_release(&scout->monitor);
}

bool scout_has_leader(struct scout *scout)
{
    monitor_enter(&scout->monitor);
    bool has_one = scout->leader.config;
    monitor_leave(&scout->monitor);
    return has_one;
}

struct news scout_poll(struct scout *scout, const struct config *incumbent, bool can_act)
{
    monitor_enter(&scout->monitor);
    while (!scout->leader.config && !scout->ended && !scout->trial)
        monitor_wait(&scout->monitor, INFINITY);
    struct news news = {.is_condemned = incumbent && config_list_has(&scout->condemned, incumbent)};
    if (can_act) {
        news.promotion = scout->promotion;
        scout->promotion = NULL;
        news.is_last = scout->ended;
    }
    double now = clock_seconds();
    if (can_act && scout->trial && !scout->trial_is_over && !scout->ended && !scout->failed &&
        trial_wants_call(scout->trial, now) && ledger_delay(&scout->ledger, now) == 0)
        news.trial = scout->trial;
    monitor_leave(&scout->monitor);
    return news;
}

void scout_report(struct scout *scout, double seconds, bool trial_is_over)
{
    monitor_enter(&scout->monitor);
    ledger_charge(&scout->ledger, clock_seconds(), seconds);
    scout->trial_is_over |= trial_is_over;
    if (trial_is_over)
        monitor_wake(&scout->monitor);
    monitor_leave(&scout->monitor);
}

void scout_abort(struct scout *scout, const struct error *cause)
{
    monitor_enter(&scout->monitor);
    if (!scout->failed && !scout->ended) {
        scout->failure = *cause;
        scout->failed = true;
    }
    stop(scout);
    monitor_leave(&scout->monitor);
}
