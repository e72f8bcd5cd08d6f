#include "tune/local/device_supervisor.h"

#include <math.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "base/clock.h"

static const double OPENING_SECONDS = 120;

enum { START_ATTEMPTS = 2 };

/* However late a round starts, its yardsticks may take this long. */
static const double LEAST_YARDSTICK_SECONDS = 1;

/* Beyond the timeout, for a GPU library that sets itself up in a yardstick's first call. */
static const double SET_UP_SECONDS = 30;

void active_job_pass_over(struct active_job *active, size_t index, enum yardstick_outcome outcome,
                          const char *reason)
{
    struct job *job = active->job;
    struct measurement *row = &job->measurements[index];
    free(row->message);
    row->message = xstrdup(reason);
    row->status = STATUS_LAUNCH_FAILED;
    job->yardsticks[index - job->count].outcome = outcome;
    active->configs[index].has_result = true;
}

static void put_off_yardsticks(struct active_job *active, const char *reason)
{
    for (size_t k = active->job->count; k < job_count_all(active->job); k++)
        if (!active->configs[k].has_result)
            active_job_pass_over(active, k, YARDSTICK_PUT_OFF, reason);
}

bool active_job_is_complete(struct active_job *active)
{
    for (size_t k = 0; k < active->job->count; k++)
        if (!active->configs[k].has_result)
            return false;
    put_off_yardsticks(active, "what it was to be timed beside has failed");
    return true;
}

static int stop_worker(struct device_supervisor *supervisor, struct strbuf *ending)
{
    if (supervisor->state == WORKER_BUSY)
        supervisor->effort->device += clock_seconds() - supervisor->sent_at;
    supervisor->state = WORKER_DOWN;
    supervisor->problem = NULL;
    supervisor->jobs_served = 0;
    supervisor->has_counted = false;
    return link_stop(&supervisor->link, ending);
}

void supervisor_rest(struct device_supervisor *supervisor)
{
    if (supervisor_is_free(supervisor))
        stop_worker(supervisor, NULL);
}

bool supervisor_prepare(struct device_supervisor *supervisor, const struct active_job *active)
{
    const struct job *job = active->job;
    /* A profiler stays in its process, and must not bear on the times of a run that asked for none.
     */
    if (supervisor->has_counted && !job->counters) {
        stop_worker(supervisor, NULL);
        return false;
    }
    if (supervisor->problem == job->problem && supervisor->stored_problem == job->stored_problem)
        return true;
    struct strbuf body = {0};
    bool has_task = supervisor->problem && supervisor->problem->task == job->problem->task;
    (has_task ? task_put_next_plan : task_put_plan)(&body, supervisor->problem = job->problem);
    if ((supervisor->stored_problem = job->stored_problem))
        task_put_plan(&body, job->stored_problem);
    link_send(&supervisor->link, MESSAGE_PLAN, &body, INFINITY);
    supervisor->state = WORKER_PLANNING;
    /* A new problem's buffers must not be taken for a leak. */
    if (!active->calibration->has_passed)
        supervisor->link.first_resident = 0;
    return false;
}

static unsigned trials_for(const struct active_job *active, size_t index)
{
    const struct job *job = active->job;
    /* A stored revision that has failed already can vouch for nothing. */
    if (index >= job->count || (job->stored_problem && active->configs[job->count - 1].has_result))
        return 0;
    return (active->vouches ? TRIALS_ALL : calibration_trials(active->calibration, job)) &
           ~active->configs[index].dropped_trials;
}

static struct candidate_request request_for(struct arena *arena, const struct active_job *active,
                                            size_t index)
{
    const struct active_config *config = &active->configs[index];
    const struct measurement *row = &active->job->measurements[index];
    size_t count = config->recipe.builds.count;
    struct blob *binaries = arena_alloc(arena, count, sizeof *binaries);
    for (size_t k = 0; k < count; k++)
        if (config->binaries[k]->status == STATUS_OK)
            binaries[k] =
                (struct blob){config->binaries[k]->output.data, config->binaries[k]->output.length};
    return (struct candidate_request){
        row->config,
        binaries,
        count,
        job_is_stored_revision(active->job, index),
        row->compile_ms,
        trials_for(active, index),
        .only_if_best = !active->vouches && active->job->trying == TRY_IF_BEST,
        .yardstick = index < active->job->count
                         ? 0
                         : active->job->yardsticks[index - active->job->count].index + 1};
}

void supervisor_start(struct device_supervisor *supervisor, struct active_job *active)
{
    const struct job *job = active->job;
    struct arena arena = {0};
    struct measure_request request = {
        .interleaved = job->kind == JOB_ROUND,
        .samples = job->samples,
        .timeout = active->calibration->timeout,
        .seconds = job->seconds,
        .best_cost = job->is_reading ? NAN : job_best_cost(job),
        .observes_nothing = job->is_reading,
        .counters = job->counters,
        .finds_outputs = active->finds_outputs,
        .found_outputs = {active->calibration->found_outputs,
                          job->problem->plan->spec->argument_count},
        .save_folder = job->save_folder,
        .size = job->size,
        .reference = job->reference,
        .may_leave_unwritten = active->calibration->has_unwritten,
        .settles_ties = job->settles_ties && !active->calibration->fails_back_to_back,
        .explains_void_trials = job->kind == JOB_ROUND && job->trying == TRY_CHOSEN,
        .candidates = arena_alloc(&arena, job_count_all(job), sizeof *request.candidates),
    };
    supervisor->active = active;
    supervisor->has_counted = job->counters;
    supervisor->sent_count = 0;
    supervisor->trying_since = 0;
    supervisor->has_run_yardstick = false;
    supervisor->yardstick_seconds =
        fmax(active->yardsticks_until - clock_seconds(), LEAST_YARDSTICK_SECONDS);
    active->vouches = calibration_needs_vouching(active->calibration, job);
    for (size_t k = 0; k < job_count_all(job); k++)
        if (!active->configs[k].has_result) {
            active->configs[k].has_run = false;
            request.candidates[request.candidate_count++] = request_for(&arena, active, k);
            ARRAY_PUSH(supervisor->sent, supervisor->sent_count, k);
        }
    struct strbuf body = {0};
    protocol_carry_measure(WIRE_TO(&body), &request);
    link_send(&supervisor->link, MESSAGE_MEASURE, &body, OPENING_SECONDS);
    arena_release(&arena);
    supervisor->activity = (struct activity){.kind = ACTIVITY_PREPARING};
    supervisor->state = WORKER_BUSY;
    supervisor->sent_at = clock_seconds();
}

static bool start_failed(struct device_supervisor *supervisor, const char *cause,
                         struct error *error)
{
    error_set(error, ERROR_MACHINE, "%s %s: %s",
              supervisor->was_up ? "lost the device" : "cannot open", supervisor->device.name,
              cause);
    stop_worker(supervisor, NULL);
    return ++supervisor->failed_starts < START_ATTEMPTS;
}

static void calibrate(struct device_supervisor *supervisor, const struct candidate_result *pass)
{
    const struct spec *spec = supervisor->problem->plan->spec;
    struct calibration *calibration = supervisor->active->calibration;
    calibration_learn(calibration, spec, pass);
    if (supervisor->active->vouches && pass->measurement.status == STATUS_OK)
        calibration_vouch(calibration, pass->measurement.trials);
    else if (supervisor->trying_since && supervisor->active->job->trying == TRY_IF_BEST)
        calibration->trying_seconds += clock_seconds() - supervisor->trying_since;
    if (!supervisor->active->finds_outputs || pass->found_outputs.size != spec->argument_count)
        return;
    for (size_t k = 0; k < spec->argument_count; k++)
        if ((calibration->found_outputs[k] = ((const bool *)pass->found_outputs.bytes)[k])) {
            char *note = xasprintf("the baseline changes '%s', so it is taken for read_write",
                                   spec->arguments[k].name);
            supervisor->observer->note(supervisor->observer, note);
            free(note);
        }
}

/* In the job, of one of the configurations that were sent. */
static size_t index_of(const struct device_supervisor *supervisor, size_t candidate)
{
    return supervisor->sent[candidate < supervisor->sent_count ? candidate : 0];
}

static bool is_at_yardstick(const struct device_supervisor *supervisor)
{
    return supervisor->state == WORKER_BUSY && supervisor->activity.kind != ACTIVITY_WAITING &&
           index_of(supervisor, supervisor->activity.candidate) >= supervisor->active->job->count;
}

/* Adjusts the deadline of the activity that a yardstick has just begun. */
static void watch_yardstick(struct device_supervisor *supervisor)
{
    struct active_config *config =
        &supervisor->active->configs[index_of(supervisor, supervisor->activity.candidate)];
    struct link *link = &supervisor->link;
    if (supervisor->activity.kind == ACTIVITY_RUNNING && !config->has_run) {
        config->has_run = true;
        if (config->recipe.builds.items->program.call_count && !supervisor->device.is_cpu)
            link->deadline += SET_UP_SECONDS;
    }
    double until = supervisor->activity_since + supervisor->yardstick_seconds;
    supervisor->is_out_of_time = until < link->deadline;
    link->deadline = fmin(link->deadline, until);
    supervisor->has_run_yardstick = true;
}

/* Whatever else fails after a yardstick has run may be its doing, and so runs again without any. */
static void repeat_without_yardsticks(struct device_supervisor *supervisor)
{
    put_off_yardsticks(supervisor->active, "a configuration fails when it is timed beside it");
    if (supervisor->state != WORKER_DOWN)
        stop_worker(supervisor, NULL);
}

static void note_failed_voucher(struct device_supervisor *supervisor, const struct measurement *row)
{
    bool is_anchor = config_equal(row->config, supervisor->active->job->problem->anchor);
    const char *message = row->message ? row->message : "";
    char *note = xasprintf("%s fails with %s, so the trial '%s' does not count: %.*s",
                           is_anchor ? "the baseline" : "the first configuration to pass",
                           trial_description(row->failed_trial), trial_name(row->failed_trial),
                           (int)strcspn(message, "\n"), message);
    supervisor->observer->note(supervisor->observer, note);
    free(note);
}

/*
 * Steps that read what they wrote may be right, and still fail when they run again and again. Where
 * that was only to settle a tie, it is not held against them, and they are measured without it.
 */
static bool excuse_burst(struct device_supervisor *supervisor, struct measurement *row)
{
    struct active_job *active = supervisor->active;
    if (row->status == STATUS_OK || !supervisor->activity.carries_data)
        return false;
    if (active->job->problem->plan->spec->timing.mode == TIMING_ISOLATED &&
        !active->job->stored_problem) {
        active->calibration->fails_back_to_back = true;
        stop_worker(supervisor, NULL);
        return true;
    }
    char *message = xasprintf("run back to back, with no buffer restored between the runs: %s",
                              row->message ? row->message : "");
    free(row->message);
    row->message = message;
    return false;
}

/*
 * A configuration's measurement is complete, and is its result; unless it has ended in a trial that
 * does not count. The configuration is then sent again, without that trial.
 */
static void settle(struct device_supervisor *supervisor, size_t index, bool is_void)
{
    struct active_job *active = supervisor->active;
    struct measurement *row = &active->job->measurements[index];
    if (excuse_burst(supervisor, row))
        return;
    bool fails_as_voucher = active->vouches && row->failed_trial > TRIAL_SURROUNDINGS;
    if (fails_as_voucher && !is_void)
        note_failed_voucher(supervisor, row);
    if (row->failed_trial &&
        (is_void || fails_as_voucher || job_is_stored_revision(active->job, index))) {
        active->configs[index].dropped_trials |= 1u << row->failed_trial;
        return;
    }
    active->configs[index].has_result = true;
    active->job->is_void = is_void;
}

static void take_result(struct device_supervisor *supervisor, struct wire *body)
{
    struct candidate_result result = {0};
    protocol_carry_result(body, &result);
    const struct job *job = supervisor->active->job;
    size_t index = index_of(supervisor, result.candidate);
    struct measurement *measurement = &job->measurements[index];
    bool is_yardstick = index >= job->count;
    if (!is_yardstick && supervisor->has_run_yardstick && result.measurement.status != STATUS_OK) {
        measurement_release(&result.measurement);
        repeat_without_yardsticks(supervisor);
        return;
    }
    result.measurement.phase = measurement->phase;
    result.measurement.config = config_keep(measurement->config);
    result.measurement.compile_ms = measurement->compile_ms;
    result.measurement.inputs = json_incref(measurement->inputs);
    measurement_release(measurement);
    *measurement = result.measurement;
    settle(supervisor, index, result.is_void);
    if ((measurement->status == STATUS_OK || measurement->failed_trial) &&
        supervisor->active->configs[index].has_result && job->kind != JOB_VARIATION &&
        !job_is_stored_revision(job, index) && !is_yardstick)
        calibrate(supervisor, &result);
    /*
     * On a CPU, a kernel shares its memory with the worker, and a stray write can hit anything.
     * After a failed probe, a new worker shows whether the old one or the device was at fault.
     */
    if (result.context_lost ||
        (measurement->status == STATUS_OUT_OF_BOUNDS && supervisor->device.is_cpu) ||
        (measurement->status != STATUS_OK && (job->kind == JOB_PROBE || is_yardstick)))
        stop_worker(supervisor, NULL);
}

static bool take_message(struct device_supervisor *supervisor, struct message *message,
                         struct error *error)
{
    struct link *link = &supervisor->link;
    if (message->kind == MESSAGE_FAILURE) {
        protocol_get_error(&message->body, error);
        if (is_at_yardstick(supervisor)) {
            active_job_pass_over(supervisor->active,
                                 index_of(supervisor, supervisor->activity.candidate),
                                 YARDSTICK_UNAVAILABLE, error->message);
            stop_worker(supervisor, NULL);
            return true;
        }
        if (supervisor->state == WORKER_BUSY && supervisor->has_run_yardstick) {
            repeat_without_yardsticks(supervisor);
            return true;
        }
        return supervisor->state == WORKER_OPENING &&
               start_failed(supervisor, error->message, error);
    }
    if (message->kind == MESSAGE_ACTIVITY) {
        double now = clock_seconds();
        if (is_at_yardstick(supervisor))
            supervisor->yardstick_seconds -= now - supervisor->activity_since;
        WIRE_GET(&message->body, supervisor->activity);
        supervisor->activity_since = now;
        link->deadline = now + supervisor->activity.seconds;
        if (is_at_yardstick(supervisor))
            watch_yardstick(supervisor);
        if (supervisor->activity.trial && !supervisor->trying_since)
            supervisor->trying_since = clock_seconds();
    } else if (message->kind == MESSAGE_NOTE) {
        const char *note = wire_text(&message->body);
        supervisor->observer->note(supervisor->observer, note ? note : "");
    } else if (message->kind == MESSAGE_RESULT && supervisor->state == WORKER_BUSY) {
        take_result(supervisor, &message->body);
    } else if (message->kind == MESSAGE_DONE) {
        link->deadline = INFINITY;

        supervisor->was_up = true;
        /* A start has only worked once the worker has its problem too. */
        if (supervisor->state != WORKER_OPENING)
            supervisor->failed_starts = 0;
        bool served = supervisor->state == WORKER_BUSY;
        supervisor->state = WORKER_IDLE;
        if (served) {
            supervisor->effort->device += clock_seconds() - supervisor->sent_at;
            supervisor->jobs_served++;
            if (supervisor->active->calibration->has_passed && link_has_leaked(link))
                stop_worker(supervisor, NULL);
        }
    }
    return true;
}

static bool was_told_to_end(int status)
{
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP;
}

static void fail_candidate(struct device_supervisor *supervisor, bool timed_out, const char *ending,
                           bool is_void)
{
    size_t index = index_of(supervisor, supervisor->activity.candidate);
    struct measurement *measurement = &supervisor->active->job->measurements[index];
    free(measurement->message);
    measurement->failed_trial = supervisor->activity.trial;
    measurement->status = timed_out ? STATUS_TIMED_OUT : STATUS_CRASHED;
    if (is_void)
        measurement->message = timed_out ? xstrdup("the reference did not finish in time")
                                         : xasprintf("the reference's process %s", ending);
    else if (!timed_out)
        measurement->message = xasprintf("its process %s", ending);
    else if (supervisor->activity.kind == ACTIVITY_LOADING)
        measurement->message = xasprintf("loading took longer than the compile_timeout of %gs",
                                         supervisor->activity.seconds);
    else
        measurement->message = xasprintf("still running at the timeout of %gs",
                                         supervisor->active->calibration->timeout);
    settle(supervisor, index, is_void);
}

/* A worker that outgrows its memory while it makes a configuration's own buffers dies of that. */
static bool is_candidates_fault(const struct device_supervisor *supervisor, bool exceeded_memory)
{
    return supervisor->activity.kind >= ACTIVITY_LOADING ||
           (supervisor->activity.kind == ACTIVITY_PREPARING && exceeded_memory &&
            !supervisor->active->configs[supervisor->sent[0]].recipe.has_common_buffers);
}

/* The worker has died, or has missed its deadline. */
static bool judge_death(struct device_supervisor *supervisor, bool timed_out, struct error *error)
{
    bool was_busy = supervisor->state == WORKER_BUSY, was_idle = supervisor->state == WORKER_IDLE;
    bool had_served = supervisor->jobs_served > 0, ok = true;
    bool was_at_yardstick = is_at_yardstick(supervisor);
    bool exceeded_memory = memory_watch_has_killed(supervisor->link.pid);
    struct active_job *active = supervisor->active;
    struct strbuf ending = {0};
    int status = stop_worker(supervisor, &ending);
    char *cause =
        timed_out ? xstrdup("it does not answer") : xasprintf("its process %s", ending.data);
    if (!was_busy) {
        ok = was_idle || start_failed(supervisor, cause, error);
    } else if (was_at_yardstick && timed_out && supervisor->is_out_of_time) {
        put_off_yardsticks(active, YARDSTICK_NO_TIME);
    } else if (!was_at_yardstick && supervisor->has_run_yardstick) {
        repeat_without_yardsticks(supervisor);
    } else if (!timed_out && !active->was_retried && (had_served || was_told_to_end(status))) {
        /* An earlier kernel may have damaged the process, or someone else may have ended it. */
        active->was_retried = true;
    } else if (supervisor->activity.trial || active->job->kind == JOB_VARIATION) {
        fail_candidate(supervisor, timed_out, ending.data,
                       supervisor->activity.kind < ACTIVITY_LOADING);
    } else if (was_at_yardstick || is_candidates_fault(supervisor, exceeded_memory)) {
        fail_candidate(supervisor, timed_out, ending.data, false);
    } else if (supervisor->activity.kind == ACTIVITY_REFERENCE) {
        ok = error_set(error, ERROR_INPUT, "%s: a validator's reference failed: %s",
                       active->job->problem->plan->spec->path,
                       timed_out ? "it did not finish in time" : cause);
    } else {
        ok = error_set(error, ERROR_MACHINE, "lost the device %s: %s", supervisor->device.name,
                       cause);
    }
    free(cause);
    strbuf_release(&ending);
    return ok;
}

static bool open_device(struct device_supervisor *supervisor, struct error *error)
{
    if (!supervisor->link.pid && !link_start(&supervisor->link, supervisor->reference_cache, error))
        return false;
    struct strbuf body = {0};
    WIRE_PUT(&body, supervisor->device);
    link_send(&supervisor->link, MESSAGE_OPEN, &body, OPENING_SECONDS);
    supervisor->state = WORKER_OPENING;
    return true;
}

bool supervisor_advance(struct device_supervisor *supervisor, struct active_job **finished,
                        struct error *error)
{
    *finished = NULL;
    struct message message;
    for (enum link_event event; (event = link_receive(&supervisor->link, &message)) != LINK_QUIET;)
        if (event == LINK_MESSAGE ? !take_message(supervisor, &message, error)
                                  : !judge_death(supervisor, event == LINK_TIMED_OUT, error))
            return false;
    if (supervisor->state == WORKER_DOWN)
        return open_device(supervisor, error);
    struct active_job *active = supervisor->state == WORKER_IDLE ? supervisor->active : NULL;
    if (active && active_job_is_complete(active)) {
        *finished = active;
        supervisor->active = NULL;
    } else if (active && supervisor_prepare(supervisor, active)) {
        supervisor_start(supervisor, active); /* what the last worker left undone */
    }
    return true;
}

struct active_job *supervisor_cancel(struct device_supervisor *supervisor)
{
    struct active_job *active = supervisor->active;
    if (supervisor->state != WORKER_IDLE)
        stop_worker(supervisor, NULL);
    supervisor->active = NULL;
    supervisor->problem = NULL;
    return active;
}

void supervisor_release(struct device_supervisor *supervisor)
{
    link_stop(&supervisor->link, NULL);
    free(supervisor->sent);
}
