#include "tune/local/device_supervisor.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "tune/local/judge.h"

static const double OPENING_SECONDS = 120;

/* However late a round starts, its yardsticks may take this long. */
static const double LEAST_YARDSTICK_SECONDS = 1;

/* Beyond the timeout, for a GPU library that sets itself up in a yardstick's first call. */
static const double SET_UP_SECONDS = 30;

int supervisor_stop_worker(struct device_supervisor *supervisor, struct strbuf *ending)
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
        supervisor_stop_worker(supervisor, NULL);
}

bool supervisor_prepare(struct device_supervisor *supervisor, const struct active_job *active)
{
    const struct job *job = active->job;
    /* A profiler stays in its process, and must not bear on the times of a run that asked for none.
     */
    if (supervisor->has_counted && !job->counters) {
        supervisor_stop_worker(supervisor, NULL);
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

size_t supervisor_index_of(const struct device_supervisor *supervisor, size_t candidate)
{
    return supervisor->sent[candidate < supervisor->sent_count ? candidate : 0];
}

bool supervisor_is_at_yardstick(const struct device_supervisor *supervisor)
{
    return supervisor->state == WORKER_BUSY && supervisor->activity.kind != ACTIVITY_WAITING &&
           supervisor_index_of(supervisor, supervisor->activity.candidate) >=
               supervisor->active->job->count;
}

/* Adjusts the deadline of the activity that a yardstick has just begun. */
static void watch_yardstick(struct device_supervisor *supervisor)
{
    struct active_config *config =
        &supervisor->active
             ->configs[supervisor_index_of(supervisor, supervisor->activity.candidate)];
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

static bool take_message(struct device_supervisor *supervisor, struct message *message,
                         struct error *error)
{
    struct link *link = &supervisor->link;
    if (message->kind == MESSAGE_FAILURE)
        return judge_failure(supervisor, &message->body, error);
    if (message->kind == MESSAGE_ACTIVITY) {
        double now = clock_seconds();
        if (supervisor_is_at_yardstick(supervisor))
            supervisor->yardstick_seconds -= now - supervisor->activity_since;
        WIRE_GET(&message->body, supervisor->activity);
        supervisor->activity_since = now;
        link->deadline = now + supervisor->activity.seconds;
        if (supervisor_is_at_yardstick(supervisor))
            watch_yardstick(supervisor);
        if (supervisor->activity.trial && !supervisor->trying_since)
            supervisor->trying_since = clock_seconds();
    } else if (message->kind == MESSAGE_NOTE) {
        const char *note = wire_text(&message->body);
        supervisor->observer->note(supervisor->observer, note ? note : "");
    } else if (message->kind == MESSAGE_RESULT && supervisor->state == WORKER_BUSY) {
        judge_result(supervisor, &message->body);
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
                supervisor_stop_worker(supervisor, NULL);
        }
    }
    return true;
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
        supervisor_stop_worker(supervisor, NULL);
    supervisor->active = NULL;
    supervisor->problem = NULL;
    return active;
}

void supervisor_release(struct device_supervisor *supervisor)
{
    link_stop(&supervisor->link, NULL);
    free(supervisor->sent);
}
