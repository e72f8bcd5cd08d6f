#include "api/online/online_search.h"

#include <math.h>
#include <stdlib.h>

#include "api/call.h"
#include "base/clock.h"
#include "base/parallel.h"
#include "tune/driver.h"

/* Runs that a worker validates: few, as the application pays for them, and more for a finalist. */
enum { SEARCH_RUNS = 1, ROUND_RUNS = 8 };

/* The application needs its CPUs too. */
enum { CPUS_FOR_A_COMPILER = 4 };

enum { MOST_NOTES = 20 };

static struct local_executor *local_of(struct online_search *search)
{
    return search->tuning.locals.executors[0];
}

static const struct task_problem *problem_of(const struct online_search *search)
{
    return search->session.task.problems;
}

static bool lists(const json_t *array, const json_t *item)
{
    for (size_t k = 0; k < json_array_size(array); k++)
        if (json_equal(item, json_array_get(array, k)))
            return true;
    return false;
}

void online_search_note(struct online_search *search, const char *text)
{
    json_t *added = value_to_json(value_text(text));
    monitor_enter(&search->monitor);
    if (json_array_size(search->notes) < MOST_NOTES && !lists(search->notes, added))
        json_array_append(search->notes, added);
    monitor_leave(&search->monitor);
    json_decref(added);
}

static void note(struct observer *observer, const char *text)
{
    online_search_note((struct online_search *)observer, text);
}

/* Only the search's own thread changes the leader, so that one may read it without the monitor. */
bool online_search_set_leader(struct online_search *search, const struct measurement *row,
                              struct error *error)
{
    bool is_same = row && config_equal(row->config, search->leader.config);
    struct compiled_config *compiled = NULL;
    if (row && !is_same &&
        !(compiled = compiled_config_create(local_of(search), problem_of(search)->plan, row->config,
                                            error)))
        return false;
    struct measurement leader = {0};
    if (row)
        leader = (struct measurement){.config = config_keep(row->config),
                                      .observed = json_incref(row->observed),
                                      .time_ms = row->time_ms,
                                      .metrics = json_incref(row->metrics)};
    monitor_enter(&search->monitor);
    measurement_release(&search->leader);
    search->leader = leader;
    if (compiled)
        config_list_add(&search->have_led, compiled->config);
    if (!is_same) {
        compiled_config_free(search->new_leader);
        search->new_leader = compiled;
    }
    monitor_wake(&search->monitor);
    monitor_leave(&search->monitor);
    return true;
}

/* The database decides who leads, so that calls run what `ktune best` shows. */
static bool update_leader(struct online_search *search, struct error *error)
{
    struct measurement best = {0};
    bool ok = !search->has_committed ||
              leader_in_space(search->session.store, engine_state(search->engine)->revision,
                              problem_of(search)->space, NULL, &best, error);
    search->has_committed = false;
    ok = ok && (!best.id || config_list_has(&search->disqualified, best.config) ||
                online_search_set_leader(search, &best, error));
    measurement_release(&best);
    return ok;
}

/* Inside the monitor. Until there is a leader the work is free, as the application has to wait. */
static void charge_for_workers(struct online_search *search)
{
    struct effort effort = local_of(search)->executor.effort;
    double seconds = effort.device - search->charged.device;
    if (search->tuning.device.is_cpu && effort.compiling > search->charged.compiling)
        seconds += (effort.compiling - search->charged.compiling) / parallel_cpus();
    search->charged = effort;
    if (search->leader.config)
        overhead_charge(&search->overhead, clock_seconds(), seconds);
}

static bool collect_binaries(struct online_search *search, struct timed_job *timed_job,
                             struct error *error)
{
    for (size_t k = 0; k < timed_job->job->count; k++) {
        struct measurement *row = &timed_job->job->measurements[k];
        if (row->status != STATUS_OK ||
            (timed_job->compiled[k] = compiled_config_create(
                 local_of(search), problem_of(search)->plan, row->config, error)))
            continue;
        if (error->kind == ERROR_MACHINE)
            return false;
        measurement_add_outcome(row, STATUS_COMPILE_FAILED, NAN, error->message);
    }
    return true;
}

/* A probe that crashes may show a bad device, and a refused launch only a lack of memory. */
static bool disqualifies(const struct job *job, enum status status)
{
    return status == STATUS_WRONG_RESULT || status == STATUS_OUT_OF_BOUNDS ||
           (job->kind != JOB_PROBE && status != STATUS_OK && status != STATUS_LAUNCH_FAILED);
}

/* A leader that fails validation never runs again. While there is none, the first to pass leads. */
static bool apply_validation(struct online_search *search, const struct job *job,
                             struct error *error)
{
    struct config *passed = NULL;
    for (size_t k = 0; job->kind != JOB_VARIATION && k < job->count; k++) {
        const struct measurement *row = &job->measurements[k];
        if (!passed && row->status == STATUS_OK &&
            !config_list_has(&search->disqualified, row->config))
            passed = row->config;
        if (!disqualifies(job, row->status) || !config_list_has(&search->have_led, row->config))
            continue;
        monitor_enter(&search->monitor);
        config_list_add(&search->disqualified, row->config);
        monitor_leave(&search->monitor);
        if (config_equal(row->config, search->leader.config))
            online_search_set_leader(search, NULL, error);
    }
    return search->leader.config || !passed ||
           online_search_set_leader(search, &(struct measurement){.config = passed, .time_ms = NAN},
                                    error);
}

/* A leader that fails must stop at once, even while the device is in doubt. This cannot fail. */
static void saw_failure(void *search, const struct job *job)
{
    apply_validation(search, job, &(struct error){0});
}

/* Hands a validated job to the application, and sets `*job` to NULL, unless it needs no timing. */
static bool begin_timed_job(struct online_search *search, struct job **job, struct error *error)
{
    if ((*job)->kind != JOB_SEARCH && (*job)->kind != JOB_ROUND)
        return apply_validation(search, *job, error);
    struct timed_job *timed_job = timed_job_create(
        *job, problem_of(search)->problem, job_best_cost(*job), search->tuning.device.is_cpu);
    /* A timed job may never end, so failures are stored now. The passes show that the device works.
     */
    bool ok =
        (!timed_job_advance(timed_job) || engine_report_failures(search->engine, *job, error)) &&
        apply_validation(search, *job, error) && collect_binaries(search, timed_job, error);
    if (!ok || !timed_job_advance(timed_job)) {
        timed_job_free(timed_job);
        return ok;
    }
    *job = NULL;
    local_executor_hold(local_of(search), true);
    monitor_enter(&search->monitor);
    search->timed_job = timed_job;
    monitor_wake(&search->monitor);
    monitor_leave(&search->monitor);
    return true;
}

/*
 * True if the workers are to be held, for a timed job or for the overhead budget; if they are
 * already, it sleeps. Sets `*done` to the timed job's job once that is over.
 */
static bool attend_to_timed_job(struct online_search *search, double seconds, struct job **done)
{
    bool is_validating = local_of(search)->supervisor.active;
    monitor_enter(&search->monitor);
    charge_for_workers(search);
    double delay = search->leader.config ? overhead_delay(&search->overhead, clock_seconds()) : 0;
    bool held = search->timed_job || delay > 0;
    if (held && local_of(search)->is_held && !is_validating && !search->timed_job_is_over &&
        !search->session.stop)
        monitor_wait(&search->monitor, search->timed_job ? seconds : fmin(seconds, delay));
    if (search->timed_job_is_over) {
        *done = timed_job_free(search->timed_job);
        search->timed_job = NULL;
        search->timed_job_is_over = false;
        monitor_wake(&search->monitor);
    }
    monitor_leave(&search->monitor);
    return held;
}

/* Waits at most `seconds` for a worker or the application, and reports a job that is complete. */
static bool advance(struct online_search *search, double seconds, struct error *error)
{
    struct local_executor *local = local_of(search);
    struct job *job = NULL;
    if (!update_leader(search, error))
        return false;
    bool is_held = attend_to_timed_job(search, seconds, &job);
    if (!job) {
        local_executor_hold(local, is_held);
        if (!scheduler_wait(&search->tuning.scheduler,
                            is_held && !local->supervisor.active ? 0 : seconds, &job, error) ||
            (job && !begin_timed_job(search, &job, error))) {
            job_free(job);
            return false;
        }
    }
    search->has_committed |= job != NULL;
    return !job || engine_report(search->engine, job, error);
}

static bool run_engine(struct online_search *search, struct error *error)
{
    double seconds;
    enum engine_step step;
    while ((step = driver_feed(search->engine, &search->tuning.scheduler, &seconds, error)) ==
           ENGINE_WAIT)
        /* A failure that the stop has caused says nothing of the device. */
        if (!advance(search, seconds, error) && !search->session.stop)
            return false;
    if (step != ENGINE_DONE)
        return false;
    /* An application that has stopped the search has let go of its timed job. */
    if (search->session.stop)
        return !search->timed_job ||
               engine_report_failures(search->engine, search->timed_job->job, error);
    return update_leader(search, error);
}

/* A host function would have to run inside the application, where no worker contains its faults. */
static bool has_no_call(const struct spec *spec, struct error *error)
{
    for (size_t k = 0; k < spec->kernel_count; k++)
        if (spec->kernels[k].is_call)
            return place_error(spec->kernels[k].place, error, "`call` is for tuning offline only");
    return true;
}

bool online_search_open(struct online_search *search, const struct settings *settings,
                        const struct device_info *device, struct error *error)
{
    struct session *session = &search->session;
    *search =
        (struct online_search){.observer = observer_silent(&session->stop), .notes = json_array()};
    search->observer.note = note;
    monitor_init(&search->monitor);
    if (!session_open(session, settings, "online", true, error) ||
        !session_observes_nothing(session, error) || !has_no_call(session->task.spec, error))
        return false;
    for (size_t k = 0; k < session->task.spec->warnings.count; k++)
        online_search_note(search, session->task.spec->warnings.items[k]);
    struct tuning_options how = session->preferences.how;
    how.choice = (struct device_choice){backend_name(device->backend), device->uuid};
    if (!how.compilers)
        how.compilers = (parallel_cpus() + CPUS_FOR_A_COMPILER - 1) / CPUS_FOR_A_COMPILER;
    if (!tuning_open(&search->tuning, &session->task, &how, &search->observer, error) ||
        !session_build_problem(session, &search->tuning.device, error) ||
        !tuning_describe(&search->tuning, 0, &search->offline, error))
        return false;
    local_of(search)->is_stepwise = true;
    search->tuning.scheduler.saw_failure = saw_failure;
    search->tuning.scheduler.watcher = search;
    search->overhead =
        (struct overhead_budget){session->preferences.overhead, .updated_at = clock_seconds()};
    return true;
}

void online_search_stop_workers(struct online_search *search)
{
    if (search->tuning.task)
        tuning_close(&search->tuning);
    session_close_store(&search->session);
}

static void *run(void *context)
{
    struct online_search *search = context;
    struct call call;
    struct error error;
    call_enter(&call);
    search->engine = session_open_engine(&search->session, &search->setup, &error);
    bool ok = search->engine && engine_close(search->engine, run_engine(search, &error),
                                             (struct effort){0}, NULL, &error);
    problem_search_release(&search->setup);
    online_search_stop_workers(search);
    monitor_enter(&search->monitor);
    if (!ok && !search->failed)
        search->failure = error;
    search->failed |= !ok;
    search->ended = true;
    monitor_wake(&search->monitor);
    monitor_leave(&search->monitor);
    return NULL;
}

bool online_search_start_thread(struct online_search *search, struct error *error)
{
    search->setup.options = (struct engine_options){
        .revision = search->offline,
        .observer = &search->observer,
        .baseline_is_reference = task_baseline_is_reference(&search->session.task, 0),
        .leader_sets_clocks = !search->tuning.device.is_cpu,
        /* The application runs every configuration that it times, and uses the results. */
        .trying = TRY_ALL,
        .first = search->first,
        .search_samples = SEARCH_RUNS,
        .round_samples = ROUND_RUNS,
    };
    search->setup.options.revision.key = online_search_revision(search);
    return (search->has_thread = call_start_thread(&search->thread, run, search, error));
}

/* Inside the monitor. It lets the thread take a finished timed job first, so that is committed. */
static void stop(struct online_search *search)
{
    while (search->timed_job_is_over && !search->ended)
        monitor_wait(&search->monitor, INFINITY);
    search->session.stop = 1;
    monitor_wake(&search->monitor);
}

void online_search_close(struct online_search *search)
{
    monitor_enter(&search->monitor);
    if (search->timed_job && timed_job_cut_short(search->timed_job)) {
        search->timed_job_is_over = true;
        monitor_wake(&search->monitor);
    }
    stop(search);
    monitor_leave(&search->monitor);
    if (search->has_thread)
        pthread_join(search->thread, NULL);
    online_search_stop_workers(search);
    if (search->timed_job)
        job_free(timed_job_free(search->timed_job));
    compiled_config_free(search->new_leader);
    measurement_release(&search->leader);
    config_release(search->first);
    config_list_release(&search->have_led);
    config_list_release(&search->disqualified);
    json_decref(search->notes);
    session_close(&search->session);
    monitor_release(&search->monitor);
}

bool online_search_has_leader(struct online_search *search)
{
    monitor_enter(&search->monitor);
    bool has_one = search->leader.config;
    monitor_leave(&search->monitor);
    return has_one;
}

struct online_update online_search_poll(struct online_search *search, const struct config *current,
                                        bool can_act)
{
    monitor_enter(&search->monitor);
    while (!search->leader.config && !search->ended && !search->timed_job)
        monitor_wait(&search->monitor, INFINITY);
    struct online_update update = {.is_disqualified =
                                       current && config_list_has(&search->disqualified, current)};
    if (can_act) {
        update.new_leader = search->new_leader;
        search->new_leader = NULL;
        update.is_last = search->ended;
    }
    double now = clock_seconds();
    if (can_act && search->timed_job && !search->timed_job_is_over && !search->ended &&
        !search->failed && timed_job_wants_call(search->timed_job, now) &&
        overhead_delay(&search->overhead, now) == 0)
        update.timed_job = search->timed_job;
    monitor_leave(&search->monitor);
    return update;
}

void online_search_report(struct online_search *search, double seconds, bool timed_job_is_over)
{
    monitor_enter(&search->monitor);
    overhead_charge(&search->overhead, clock_seconds(), seconds);
    search->timed_job_is_over |= timed_job_is_over;
    if (timed_job_is_over)
        monitor_wake(&search->monitor);
    monitor_leave(&search->monitor);
}

void online_search_abort(struct online_search *search, const struct error *cause)
{
    monitor_enter(&search->monitor);
    if (!search->failed && !search->ended) {
        search->failure = *cause;
        search->failed = true;
    }
    stop(search);
    monitor_leave(&search->monitor);
}
