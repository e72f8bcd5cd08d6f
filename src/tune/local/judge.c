#include "tune/local/judge.h"

#include <stdlib.h>
#include <sys/wait.h>

#include "base/clock.h"

enum { START_ATTEMPTS = 2 };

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

static bool start_failed(struct device_supervisor *supervisor, const char *cause,
                         struct error *error)
{
    error_set(error, ERROR_MACHINE, "%s %s: %s",
              supervisor->was_up ? "lost the device" : "cannot open", supervisor->device.name,
              cause);
    supervisor_stop_worker(supervisor, NULL);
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

/* Whatever else fails after a yardstick has run may be its doing, and so runs again without any. */
static void repeat_without_yardsticks(struct device_supervisor *supervisor)
{
    put_off_yardsticks(supervisor->active, "a configuration fails when it is timed beside it");
    if (supervisor->state != WORKER_DOWN)
        supervisor_stop_worker(supervisor, NULL);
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
        supervisor_stop_worker(supervisor, NULL);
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

void judge_result(struct device_supervisor *supervisor, struct wire *body)
{
    struct candidate_result result = {0};
    protocol_carry_result(body, &result);
    const struct job *job = supervisor->active->job;
    size_t index = supervisor_index_of(supervisor, result.candidate);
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
        supervisor_stop_worker(supervisor, NULL);
}

bool judge_failure(struct device_supervisor *supervisor, struct wire *body, struct error *error)
{
    protocol_get_error(body, error);
    if (supervisor_is_at_yardstick(supervisor)) {
        active_job_pass_over(supervisor->active,
                             supervisor_index_of(supervisor, supervisor->activity.candidate),
                             YARDSTICK_UNAVAILABLE, error->message);
        supervisor_stop_worker(supervisor, NULL);
        return true;
    }
    if (supervisor->state == WORKER_BUSY && supervisor->has_run_yardstick) {
        repeat_without_yardsticks(supervisor);
        return true;
    }
    return supervisor->state == WORKER_OPENING && start_failed(supervisor, error->message, error);
}

static bool was_told_to_end(int status)
{
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP;
}

static void fail_candidate(struct device_supervisor *supervisor, bool timed_out, const char *ending,
                           bool is_void)
{
    size_t index = supervisor_index_of(supervisor, supervisor->activity.candidate);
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

bool judge_death(struct device_supervisor *supervisor, bool timed_out, struct error *error)
{
    bool was_busy = supervisor->state == WORKER_BUSY, was_idle = supervisor->state == WORKER_IDLE;
    bool had_served = supervisor->jobs_served > 0, ok = true;
    bool was_at_yardstick = supervisor_is_at_yardstick(supervisor);
    bool exceeded_memory = memory_watch_has_killed(supervisor->link.pid);
    struct active_job *active = supervisor->active;
    struct strbuf ending = {0};
    int status = supervisor_stop_worker(supervisor, &ending);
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
