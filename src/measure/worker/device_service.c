#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/turns.h"
#include "device/clock_check.h"
#include "device/host_clock.h"
#include "measure/plan/yardstick.h"
#include "measure/worker/candidate.h"
#include "measure/worker/memory_limit.h"
#include "measure/worker/service.h"

/* The plans of one revision of a spec, and what that spec observes. */
struct served_spec {
    struct remade_plans remade;
    struct instruments instruments;
};

struct device_service {
    struct worker_context worker;
    struct served_spec own, stored;
    struct host_clock host_clock;
};

/* A driver may open a device that no longer does anything. */
static bool check_device_works(struct device_cache *cache, struct error *error)
{
    const uint32_t sent = 0x6b74756e;
    uint32_t received = 0;
    struct cached_buffer *cached =
        device_cache_buffer(cache, (struct hash){0}, sizeof sent, MEMORY_DEVICE, error);
    if (!cached || !cache->backend->fill(cache->device, 0, cached_view(cached), sent, error) ||
        !cache->backend->download(cache->device, cached_view(cached), &received, error))
        return false;
    return received == sent ||
           error_set(error, ERROR_MACHINE, "its memory does not keep what is written");
}

/* A CPU device's buffers count towards the worker's own memory limit. */
static uint64_t usable_memory(const struct device_info *device)
{
    struct memory_limit limit;
    struct error ignored;
    bool is_limited = device->is_cpu && memory_limit_get(&limit, &ignored);
    return is_limited && limit.bytes < device->memory ? limit.bytes : device->memory;
}

struct device_service *device_service_open(struct channel *channel, struct wire *request,
                                           struct error *error)
{
    struct device_service *service = xcalloc(1, sizeof *service);
    struct worker_context *worker = &service->worker;
    WIRE_GET(request, worker->info);
    worker->channel = channel;
    struct device_cache *cache = &worker->cache;
    cache->budget = usable_memory(&worker->info) / 4;
    const char *clock_fault;
    if (!(cache->backend = backend_get(worker->info.backend, error)) ||
        !(cache->device = cache->backend->open_device(&worker->info, error)) ||
        !check_device_works(cache, error) ||
        !clock_check(cache->backend, cache->device, &clock_fault, error)) {
        free(service);
        return NULL;
    }
    if (clock_fault) {
        cache->backend = host_clock_wrap(&service->host_clock, cache->backend);
        worker_note(worker, "%s", clock_fault);
    }
    worker->inspector = (struct inspector){.cache = cache, .device = &worker->info};
    worker->sensors = sensors_open(&worker->info);
    device_lock_open(worker);
    return service;
}

static void forget_spec(struct served_spec *served, struct worker_context *worker)
{
    instruments_close(&served->instruments, worker);
    if (served->remade.spec)
        device_cache_drop_buffers(&worker->cache);
    remake_release(&served->remade);
}

/* For another problem of the same spec, everything on the device stays. */
static bool take_plan(struct served_spec *served, struct worker_context *worker,
                      struct wire *request, struct error *error)
{
    struct hash before = served->remade.origin;
    bool ok = remake_plan(&served->remade, &worker->info, request, error);
    if (!hash_equal(served->remade.origin, before)) {
        /* Buffers' keys tell problems apart, but not all that may differ between two specs. */
        device_cache_drop_buffers(&worker->cache);
        instruments_close(&served->instruments, worker);
        ok = ok && instruments_open(&served->instruments, worker, served->remade.spec, error);
    }
    if (!ok)
        forget_spec(served, worker);
    return ok;
}

bool device_service_plan(struct device_service *service, struct wire *request, struct error *error)
{
    if (!take_plan(&service->own, &service->worker, request, error))
        return false;
    bool has_stored = request->at < request->end;
    if (!has_stored)
        forget_spec(&service->stored, &service->worker);
    else if (!take_plan(&service->stored, &service->worker, request, error))
        return false;
    /* A stored revision's baseline is the reference for both. */
    struct plan *plan = service->own.remade.current->plan;
    plan->baseline_revision = (has_stored ? service->stored.remade.current->plan : plan)->revision;
    return true;
}

static void send_result(struct candidate *candidate, bool context_lost, bool is_void)
{
    struct measurement *measurement = &candidate->measurement;
    bool is_ok = measurement->status == STATUS_OK;
    measurement->time_ms = is_ok ? measurement_estimate(measurement).median : NAN;
    if (!is_ok) {
        measurement->sample_count = 0;
        measurement->failed_trial = candidate->worker->activity.trial;
    }
    json_t *observed = candidate_observed(candidate);
    if (is_ok)
        json_object_update(observed, measurement->observed);
    json_decref(measurement->observed);
    measurement->observed = observed;
    struct candidate_result result = {
        .candidate = candidate->index,
        .context_lost = context_lost,
        .is_void = is_void,
        .has_unwritten = candidate->has_unwritten,
        .run_seconds = candidate->run_seconds,
        .found_outputs = {candidate->found_outputs, candidate->plan->spec->argument_count},
        .measurement = *measurement,
    };
    struct strbuf body = {0};
    protocol_carry_result(WIRE_TO(&body), &result);
    channel_send(candidate->worker->channel, MESSAGE_RESULT, &body);
}

enum next_step { CONTINUE, REPLACE_WORKER, FAIL_REQUEST };

/* Whether an error is the candidate's. If it is not, its kind is set to say whose it is. */
static bool is_to_blame(const struct candidate *candidate, struct error *error)
{
    enum activity_kind activity = candidate->worker->activity.kind;
    /*
     * Buffers that do not fit are the candidate's fault only if its parameters size them. Otherwise
     * no result is stored, since the memory may be free the next time.
     */
    bool lacks_room = activity == ACTIVITY_PREPARING && error->kind == ERROR_REFUSED;
    if (lacks_room && candidate->recipe.has_common_buffers)
        error->kind = ERROR_MACHINE;
    if (error->kind == ERROR_MACHINE)
        return false;
    if (activity >= ACTIVITY_LOADING || lacks_room)
        return true;
    bool lost_device = error->kind == ERROR_FAULT && activity != ACTIVITY_REFERENCE;
    error->kind = lost_device ? ERROR_MACHINE : ERROR_INPUT;
    return false;
}

/* Follows each stage of a candidate's measuring. A failure is reported at once. */
static enum next_step finish_stage(struct candidate *candidate, bool ok, struct error *error)
{
    const struct measure_request *request = candidate->request;
    bool lost = !ok && error->kind == ERROR_FAULT, is_void = false;
    /* What cannot be made ready on other inputs than the spec's own is no fault of the spec. */
    if (!ok && (candidate->worker->activity.trial || request->size || request->reference))
        is_void = candidate->worker->activity.kind < ACTIVITY_LOADING;
    if (!ok && !is_void && !is_to_blame(candidate, error))
        return FAIL_REQUEST;
    candidate->worker->activity.carries_data = false;
    if (!ok)
        candidate_fail(candidate, lost ? STATUS_CRASHED : STATUS_LAUNCH_FAILED, "%s",
                       error->message);
    if (!candidate_is_ok(candidate))
        send_result(candidate, lost, is_void);
    return lost ? REPLACE_WORKER : CONTINUE;
}

static enum next_step take_turn(struct candidate *candidate,
                                bool (*sample)(struct candidate *, struct error *),
                                struct error *error)
{
    if (!candidate_is_ok(candidate))
        return CONTINUE;
    bool ok = sample(candidate, error), damaged = false;
    if (ok && !candidate_is_ok(candidate))
        ok = validate_copies(candidate, &damaged, error);
    /* The others would be judged by damaged copies, so they start again in a new worker. */
    if (damaged)
        ok = error_set(error, ERROR_FAULT, "wrote far outside its buffers, into memory of ktune's");
    return finish_stage(candidate, ok, error);
}

static size_t count_without_yardsticks(const struct candidate *candidates, size_t count)
{
    while (count && candidates[count - 1].plan->yardstick)
        count--;
    return count;
}

/*
 * The others get as many turns as they would without yardsticks. Once a slow yardstick has an
 * interval, it sits out for as long as the yardsticks have taken more time than they have.
 */
static enum next_step take_turns(struct candidate *candidates, size_t count, struct error *error)
{
    enum { YARDSTICK_SAMPLES = 6 };
    enum next_step next = CONTINUE;
    size_t others = count_without_yardsticks(candidates, count);
    double seconds = 0, yardstick_seconds = 0;
    for (size_t turn = 0;
         next == CONTINUE && !timing_has_enough_rounds(candidates, others, seconds);) {
        bool are_ahead = yardstick_seconds > seconds;
        for (size_t k = 0; next == CONTINUE && k < count; k++) {
            struct candidate *candidate = &candidates[turn_taker(turn++, count)];
            double start = clock_seconds();
            if (!candidate->plan->yardstick || !are_ahead || candidate->timing.samples ||
                candidate->measurement.sample_count < YARDSTICK_SAMPLES)
                next = take_turn(candidate, timing_once, error);
            *(candidate->plan->yardstick ? &yardstick_seconds : &seconds) +=
                clock_seconds() - start;
        }
    }
    return next;
}

/* All that a candidate does before any other has a turn. */
static bool run_alone(struct candidate *candidate, struct error *error)
{
    const struct measure_request *request = candidate->request;
    if (!candidate_verify(candidate, error))
        return false;
    if (request->size || request->reference)
        return expected_refuse_unwritten(candidate, error) &&
               (!candidate_is_ok(candidate) || timing_alone(candidate, error));
    if (request->save_folder) {
        if (candidate->has_lost_outputs && !candidate_run(candidate, error))
            return false;
        worker_announce(candidate->worker, ACTIVITY_PREPARING, INFINITY);
        if (!buffers_save(&candidate->buffers, request->save_folder, error))
            return false;
    }
    return request->interleaved || !candidate_is_ok(candidate) || timing_alone(candidate, error);
}

static enum next_step run_trials(struct candidate *candidate, unsigned trials, struct error *error)
{
    struct worker_context *worker = candidate->worker;
    enum next_step next = CONTINUE;
    for (enum trial trial = TRIAL_SURROUNDINGS;
         next == CONTINUE && candidate_is_ok(candidate) && trial < TRIAL_SANITIZER; trial++) {
        bool ok = !(trials & 1u << trial) || trials_run(candidate, trial, error);
        if (ok || worker->activity.kind >= ACTIVITY_LOADING || error->kind == ERROR_FAULT)
            next = finish_stage(candidate, ok, error);
        else if (candidate->request->explains_void_trials)
            worker_note(worker, "the trial '%s' does not count: %s", trial_name(trial),
                        error->message);
    }
    worker->activity.trial = TRIAL_NONE;
    return next;
}

/* Beside a stored revision, which is `first`, only the trials that it passes count. */
static enum next_step try_all(struct candidate *candidates, size_t count, size_t first,
                              struct error *error)
{
    enum next_step next = CONTINUE;
    unsigned *due = arena_alloc(&candidates->arena, count, sizeof *due), counting = TRIALS_ALL;
    for (size_t k = 0; k < count; k++)
        due[k] = candidate_is_ok(&candidates[k]) ? trials_prepare(&candidates[k]) : 0;
    for (size_t turn = 0; next == CONTINUE && turn < count; turn++) {
        struct candidate *candidate = &candidates[(first + turn) % count];
        next = run_trials(candidate, due[candidate->index] & counting, error);
        if (candidate->request->candidates[candidate->index].is_stored_revision)
            counting = candidate->measurement.trials;
    }
    return next;
}

static enum next_step measure(const struct measure_request *request, struct candidate *candidates,
                              struct error *error)
{
    enum next_step next = CONTINUE;
    size_t count = request->candidate_count;
    /* The stored revision goes first, so that it computes the expected outputs that both share. */
    size_t first = request->candidates[count - 1].is_stored_revision ? count - 1 : 0;
    for (size_t turn = 0; next == CONTINUE && turn < count; turn++) {
        struct candidate *candidate = &candidates[(first + turn) % count];
        next = finish_stage(candidate, run_alone(candidate, error), error);
    }
    if (next == CONTINUE && request->interleaved)
        next = take_turns(candidates, count, error);
    size_t rivals = count_without_yardsticks(candidates, count);
    for (size_t turn = 0; next == CONTINUE && turn < rivals * timing_turns_for_ties(request);
         turn++)
        next = take_turn(&candidates[turn_taker(turn, rivals)], timing_for_ties, error);
    for (size_t k = 0; k < count; k++)
        bursts_end(&candidates[k]);
    for (size_t k = 0; next == CONTINUE && !request->observes_nothing && k < count; k++)
        if (candidate_is_ok(&candidates[k]) && !request->size && !request->reference)
            next = finish_stage(&candidates[k], observe_candidate(&candidates[k], error), error);
    if (next == CONTINUE)
        next = try_all(candidates, count, first, error);
    for (size_t k = 0; next == CONTINUE && k < count; k++)
        if (candidate_is_ok(&candidates[k]))
            send_result(&candidates[k], false, false);
    return next;
}

bool device_service_measure(struct device_service *service, struct wire *request,
                            struct error *error)
{
    struct worker_context *worker = &service->worker;
    struct arena arena = {0};
    struct measure_request asked = {0};
    request->arena = &arena;
    protocol_carry_measure(request, &asked);
    struct candidate *candidates = arena_alloc(&arena, asked.candidate_count, sizeof *candidates);
    bool has_plans = true;
    for (size_t k = 0; has_plans && k < asked.candidate_count; k++) {
        struct served_spec *served =
            asked.candidates[k].is_stored_revision ? &service->stored : &service->own;
        const struct plan *plan =
            plan_vary(&arena, served->remade.current->plan,
                      (struct variation){asked.size, .reference = asked.reference});
        if (asked.candidates[k].yardstick)
            plan = yardstick_plan(&arena, plan, asked.candidates[k].yardstick - 1, error);
        has_plans = plan;
        candidates[k] =
            (struct candidate){worker, &asked, k, plan, .instruments = &served->instruments};
    }

    device_lock_enter(worker);
    device_cache_begin_request(&worker->cache);
    enum next_step next = has_plans ? measure(&asked, candidates, error) : FAIL_REQUEST;
    device_lock_leave(worker);

    for (size_t k = 0; k < asked.candidate_count; k++) {
        measurement_release(&candidates[k].measurement);
        arena_release(&candidates[k].arena);
        config_release(asked.candidates[k].config);
    }
    config_release(asked.size);
    config_release(asked.reference);
    arena_release(&arena);
    return next != FAIL_REQUEST;
}
