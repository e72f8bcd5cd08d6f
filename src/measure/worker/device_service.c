#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/turns.h"
#include "measure/worker/device_lock.h"
#include "measure/worker/observe.h"
#include "measure/worker/remake.h"
#include "measure/worker/service.h"
#include "measure/worker/timing.h"

struct served_plan {
    struct remade_plan remade;
    struct instruments instruments;
};

struct device_service {
    struct worker_context worker;
    struct device_lock lock;
    bool has_lock;
    struct served_plan own, stored;
};

/* A driver may open a device that no longer does anything. */
static bool prove_working(struct worker_context *worker, struct error *error)
{
    const uint32_t sent = 0x6b74756e;
    uint32_t received = 0;
    struct cached_buffer *cached =
        device_cache_buffer(&worker->cache, (struct hash){0}, sizeof sent, MEMORY_DEVICE, error);
    if (!cached || !worker->backend->fill(worker->device, 0, cached_view(cached), sent, error) ||
        !worker->backend->download(worker->device, cached_view(cached), &received, error))
        return false;
    return received == sent ||
           error_set(error, ERROR_MACHINE, "its memory does not keep what is written");
}

struct device_service *device_service_open(struct channel *channel, struct wire *request,
                                           struct error *error)
{
    struct device_service *service = xcalloc(1, sizeof *service);
    struct worker_context *worker = &service->worker;
    WIRE_GET(request, worker->info);
    worker->channel = channel;
    if ((worker->backend = backend_get(worker->info.backend, error)) &&
        (worker->device = worker->backend->open_device(&worker->info, error))) {
        worker->cache = (struct device_cache){worker->backend, worker->device,
                                              .budget = worker->info.memory / 4};
        worker->inspector = (struct inspector){.cache = &worker->cache, .device = &worker->info};
        if (prove_working(worker, error)) {
            worker->sensors = sensors_open(&worker->info);
            service->has_lock = device_lock_open(&service->lock, &worker->info);
            return service;
        }
    }
    free(service);
    return NULL;
}

static bool take_plan(struct served_plan *served, struct worker_context *worker,
                      struct wire *request, struct error *error)
{
    return remake_plan(&served->remade, &worker->info, request, error) &&
           instruments_open(&served->instruments, worker, served->remade.spec, error);
}

bool device_service_plan(struct device_service *service, struct wire *request, struct error *error)
{
    struct worker_context *worker = &service->worker;
    device_cache_drop_buffers(&worker->cache);
    instruments_close(&service->own.instruments, worker);
    instruments_close(&service->stored.instruments, worker);

    remake_release(&service->stored.remade);
    return take_plan(&service->own, worker, request, error) &&
           (request->at == request->end || take_plan(&service->stored, worker, request, error));
}

static void send_result(struct candidate *candidate, bool context_lost)
{
    struct measurement *measurement = &candidate->measurement;
    bool sound = measurement->status == STATUS_OK;
    measurement->time_ms = sound ? measurement_estimate(measurement).median : NAN;
    if (!sound)
        measurement->sample_count = 0;
    json_t *observed = candidate_observed(candidate);
    if (sound)
        json_object_update(observed, measurement->observed);
    json_decref(measurement->observed);
    measurement->observed = observed;
    struct candidate_result result = {
        .candidate = candidate->index,
        .context_lost = context_lost,
        .run_seconds = candidate->run_seconds,
        .found_outputs = {candidate->found_outputs, candidate->request->found_outputs.size},
        .measurement = *measurement,
    };
    struct strbuf body = {0};
    protocol_put_result(&body, &result);
    channel_send(candidate->worker->channel, MESSAGE_RESULT, &body);
}

enum onward { GO_ON, CONTEXT_LOST, GIVE_UP };

/* Turns an error into the candidate's status if it is to blame, and reports a failure at once. */
static enum onward settle(struct candidate *candidate, bool ok, struct error *error)
{
    enum activity_kind activity = candidate->worker->activity.kind;
    bool lost = !ok && error->kind == ERROR_FAULT;
    if (!ok) {
        /*
         * Buffers that do not fit are the configuration's affair if it sizes them. If not, nothing
         * is stored, since the memory may be free the next time.
         */
        bool lacks_room = activity == ACTIVITY_PREPARING && error->kind == ERROR_REFUSED;
        bool to_blame = activity >= ACTIVITY_LOADING || lacks_room;
        if (lacks_room && candidate->recipe.has_common_buffers)
            error->kind = ERROR_MACHINE;
        if (!to_blame || error->kind == ERROR_MACHINE) {
            if (error->kind != ERROR_MACHINE)
                error->kind = lost && activity != ACTIVITY_REFERENCE ? ERROR_MACHINE : ERROR_INPUT;
            return GIVE_UP;
        }
        candidate_fail(candidate, lost ? STATUS_CRASHED : STATUS_LAUNCH_FAILED, "%s",
                       error->message);
    }
    if (candidate->measurement.status != STATUS_OK)
        send_result(candidate, lost);
    return lost ? CONTEXT_LOST : GO_ON;
}

static enum onward hold_contest(struct candidate *candidates, size_t count, struct error *error)
{
    double start = clock_seconds();
    for (size_t round = 0;
         !sampling_contest_is_over(candidates, count, round, clock_seconds() - start); round++)
        for (size_t turn = 0; turn < count; turn++) {
            struct candidate *candidate = &candidates[turn_taker(round * count + turn, count)];
            if (candidate->measurement.status != STATUS_OK)
                continue;
            bool ok = sampling_once(candidate, error), damaged = false;
            if (ok && candidate->measurement.status != STATUS_OK)
                ok = validate_copies(candidate, &damaged, error);
            /* The others would be judged by damaged copies, so they start again in a new worker. */
            if (damaged)
                ok = error_set(error, ERROR_FAULT,
                               "wrote far outside its buffers, into memory of ktune's");
            enum onward onward = settle(candidate, ok, error);
            if (onward != GO_ON)
                return onward;
        }
    return GO_ON;
}

static enum onward measure(struct device_service *service, const struct measure_request *request,
                           struct candidate *candidates, struct error *error)
{
    enum onward onward = GO_ON;
    /* A rival goes first, so that where the two share a reference, it is the rival's. */
    size_t count = request->candidate_count,
           first = request->candidates[count - 1].is_stored_revision ? count - 1 : 0;
    for (size_t turn = 0; onward == GO_ON && turn < count; turn++) {
        size_t k = (first + turn) % count;
        struct candidate *candidate = &candidates[k];
        bool ok =
            candidate_verify(candidate,
                             request->candidates[k].is_stored_revision ? service->stored.remade.plan
                                                                       : service->own.remade.plan,
                             error);
        if (ok && request->save_folder) {
            worker_announce(&service->worker, ACTIVITY_PREPARING, INFINITY);
            ok = buffers_save(&service->worker, &candidate->buffers, request->save_folder, error);
        }
        if (ok && !request->interleaved && candidate->measurement.status == STATUS_OK)
            ok = timing_alone(candidate, error);
        onward = settle(candidate, ok, error);
    }
    if (onward == GO_ON && request->interleaved)
        onward = hold_contest(candidates, request->candidate_count, error);
    for (size_t k = 0; onward == GO_ON && k < request->candidate_count; k++) {
        struct served_plan *of =
            request->candidates[k].is_stored_revision ? &service->stored : &service->own;
        if (candidates[k].measurement.status == STATUS_OK)
            onward = settle(&candidates[k],
                            observe_candidate(&of->instruments, &candidates[k], error), error);
    }
    for (size_t k = 0; onward == GO_ON && k < request->candidate_count; k++)
        if (candidates[k].measurement.status == STATUS_OK)
            send_result(&candidates[k], false);
    return onward;
}

bool device_service_measure(struct device_service *service, struct wire *request,
                            struct error *error)
{
    struct worker_context *worker = &service->worker;
    struct arena arena = {0};
    struct measure_request asked;
    protocol_get_measure(request, &arena, &asked);
    struct candidate *candidates = arena_alloc(&arena, asked.candidate_count, sizeof *candidates);
    /* Nothing that was learned of one spec's buffers holds for another's. */
    struct measure_request for_stored = asked;
    for_stored.finds_outputs = true;
    for_stored.found_outputs.size =
        service->stored.remade.spec ? service->stored.remade.spec->argument_count : 0;
    for_stored.found_outputs.bytes =
        arena_alloc(&arena, for_stored.found_outputs.size, sizeof(bool));
    for (size_t k = 0; k < asked.candidate_count; k++)
        candidates[k] = (struct candidate){
            worker, asked.candidates[k].is_stored_revision ? &for_stored : &asked, .index = k};

    if (!service->has_lock)
        worker_note(worker,
                    "cannot open the device's lock file, so another ktune could disturb timing");
    if (!device_lock_try(&service->lock)) {
        worker_announce(worker, ACTIVITY_WAITING, INFINITY);
        worker_note(worker,
                    "another ktune is using this device, or another worker of this one, so they "
                    "take turns");
        device_lock_wait(&service->lock);
    }
    device_cache_begin_request(&worker->cache);
    enum onward onward = measure(service, &asked, candidates, error);
    device_lock_leave(&service->lock);

    for (size_t k = 0; k < asked.candidate_count; k++) {
        measurement_release(&candidates[k].measurement);
        arena_release(&candidates[k].arena);
        config_release(asked.candidates[k].config);
    }
    arena_release(&arena);
    return onward != GIVE_UP;
}
