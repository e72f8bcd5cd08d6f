#include "tune/local/device_supervisor.h"

#include <math.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "base/clock.h"

static const double OPENING_SECONDS = 120;

/* The default timeout: generous at first, and then a multiple of the first good run's time. */
static const double FIRST_TIMEOUT = 60, LEAST_TIMEOUT = 5, TIMEOUT_FACTOR = 20;

enum { START_ATTEMPTS = 2 };

struct calibration *calibration_create(const struct spec *spec)
{
    struct calibration *calibration =
        xcalloc(1, sizeof *calibration + spec->argument_count * sizeof(bool));
    calibration->timeout = spec->timing.timeout ? spec->timing.timeout : FIRST_TIMEOUT;
    return calibration;
}

bool active_job_is_complete(const struct active_job *active)
{
    for (size_t k = 0; k < active->job->count; k++)
        if (!active->configs[k].has_result)
            return false;
    return true;
}

bool supervisor_prepare(struct device_supervisor *supervisor, const struct active_job *active)
{
    const struct job *job = active->job;
    if (supervisor->problem == job->problem && supervisor->stored_problem == job->stored_problem)
        return true;
    struct strbuf body = {0};
    task_put_plan(&body, supervisor->problem = job->problem);
    if ((supervisor->stored_problem = job->stored_problem))
        task_put_plan(&body, job->stored_problem);
    link_send(&supervisor->link, MESSAGE_PLAN, &body, INFINITY);
    supervisor->state = WORKER_PLANNING;
    /* A new problem's buffers must not be taken for a leak. */
    if (!active->calibration->has_passed)
        supervisor->link.first_resident = 0;
    return false;
}

static struct candidate_request request_for(struct arena *arena, const struct active_job *active,
                                            size_t index)
{
    const struct active_config *config = &active->configs[index];
    const struct measurement *row = &active->job->measurements[index];
    size_t count = config->recipe.builds.count;
    struct blob *binaries = arena_alloc(arena, count, sizeof *binaries);
    for (size_t k = 0; k < count; k++)
        binaries[k] =
            (struct blob){config->binaries[k]->output.data, config->binaries[k]->output.length};
    return (struct candidate_request){row->config, binaries, count,
                                      job_is_stored_revision(active->job, index), row->compile_ms};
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
        .best_cost = job_best_cost(job),
        .finds_outputs = active->finds_outputs,
        .found_outputs = {active->calibration->found_outputs,
                          job->problem->plan->spec->argument_count},
        .save_folder = job->save_folder,
        .candidates = arena_alloc(&arena, job->count, sizeof *request.candidates),
    };
    supervisor->active = active;
    supervisor->sent_count = 0;
    for (size_t k = 0; k < job->count; k++)
        if (!active->configs[k].has_result) {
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

static int stop_worker(struct device_supervisor *supervisor, struct strbuf *ending)
{
    if (supervisor->state == WORKER_BUSY)
        supervisor->effort->device += clock_seconds() - supervisor->sent_at;
    supervisor->state = WORKER_DOWN;
    supervisor->problem = NULL;
    supervisor->jobs_served = 0;
    return link_stop(&supervisor->link, ending);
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
    if (!calibration->has_passed && !spec->timing.timeout)
        calibration->timeout = fmax(LEAST_TIMEOUT, ceil(TIMEOUT_FACTOR * pass->run_seconds));
    calibration->has_passed = true;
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

/* The measurement of one of the configurations that were sent, which now has its result. */
static struct measurement *result_of(struct device_supervisor *supervisor, size_t candidate)
{
    size_t index = supervisor->sent[candidate < supervisor->sent_count ? candidate : 0];
    supervisor->active->configs[index].has_result = true;
    return &supervisor->active->job->measurements[index];
}

static void take_result(struct device_supervisor *supervisor, struct wire *body)
{
    struct candidate_result result = {0};
    protocol_carry_result(body, &result);
    struct measurement *measurement = result_of(supervisor, result.candidate);
    result.measurement.phase = measurement->phase;
    result.measurement.config = config_keep(measurement->config);
    result.measurement.compile_ms = measurement->compile_ms;
    measurement_release(measurement);
    *measurement = result.measurement;
    const struct job *job = supervisor->active->job;
    if (measurement->status == STATUS_OK &&
        !job_is_stored_revision(job, (size_t)(measurement - job->measurements)))
        calibrate(supervisor, &result);
    /*
     * On a CPU, a kernel shares its memory with the worker, and a stray write can hit anything.
     * After a failed probe, a new worker shows whether the old one or the device was at fault.
     */
    if (result.context_lost ||
        (measurement->status == STATUS_OUT_OF_BOUNDS && supervisor->device.is_cpu) ||
        (measurement->status != STATUS_OK && supervisor->active->job->kind == JOB_PROBE))
        stop_worker(supervisor, NULL);
}

static bool take_message(struct device_supervisor *supervisor, struct message *message,
                         struct error *error)
{
    struct link *link = &supervisor->link;
    if (message->kind == MESSAGE_FAILURE) {
        protocol_get_error(&message->body, error);
        return supervisor->state == WORKER_OPENING &&
               start_failed(supervisor, error->message, error);
    }
    if (message->kind == MESSAGE_ACTIVITY) {
        WIRE_GET(&message->body, supervisor->activity);
        link->deadline = clock_seconds() + supervisor->activity.seconds;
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

static void blame_candidate(struct device_supervisor *supervisor, bool timed_out,
                            const char *ending)
{
    struct measurement *measurement = result_of(supervisor, supervisor->activity.candidate);
    free(measurement->message);
    measurement->status = timed_out ? STATUS_TIMED_OUT : STATUS_CRASHED;
    if (!timed_out)
        measurement->message = xasprintf("its process %s", ending);
    else if (supervisor->activity.kind == ACTIVITY_LOADING)
        measurement->message = xasprintf("loading took longer than the compile_timeout of %gs",
                                         supervisor->activity.seconds);
    else
        measurement->message = xasprintf("still running at the timeout of %gs",
                                         supervisor->active->calibration->timeout);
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
    bool exceeded_memory = memory_watch_has_killed(supervisor->link.pid);
    struct active_job *active = supervisor->active;
    struct strbuf ending = {0};
    int status = stop_worker(supervisor, &ending);
    char *cause =
        timed_out ? xstrdup("it does not answer") : xasprintf("its process %s", ending.data);
    if (!was_busy) {
        ok = was_idle || start_failed(supervisor, cause, error);
    } else if (!timed_out && !active->was_retried && (had_served || was_told_to_end(status))) {
        /* An earlier kernel may have damaged the process, or someone else may have ended it. */
        active->was_retried = true;
    } else if (is_candidates_fault(supervisor, exceeded_memory)) {
        blame_candidate(supervisor, timed_out, ending.data);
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
