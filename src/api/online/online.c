/* The application's side of online tuning: each call runs the leader, or takes a turn in a trial.
 */
#include <stdlib.h>

#include "api/call.h"
#include "api/config.h"
#include "api/online/resident.h"
#include "api/online/scout.h"
#include "base/clock.h"
#include "measure/steps/steps.h"

struct ktune_online {
    struct scout scout;
    struct wiring wiring;
    struct resident **residents;
    size_t resident_count;
    struct resident *incumbent; /* the leader, as of the latest news; or NULL */
    bool steps_wait;            /* for the device, which a captured stream cannot */
    bool is_settled;            /* there will be no more news */
};

static const struct borrowing *borrowing_for(ktune_api api, enum backend_kind *kind,
                                             struct error *error)
{
    static const char *const NAMES[] = {[KTUNE_CUDA] = "cuda", [KTUNE_OPENCL] = "opencl"};
    if ((size_t)api >= COUNT_OF(NAMES) || !backend_from_name(NAMES[api], kind)) {
        error_format(error, ERROR_INPUT, "ktune_online_open: %d is not a ktune_api", (int)api);
        return NULL;
    }
    return borrowing_get(*kind, error);
}

static bool await_idle(const ktune_online *online, struct error *error)
{
    const struct device_cache *cache = &online->wiring.cache;
    const struct span *spans;
    size_t count;
    return cache->backend->finish(cache->device, &spans, &count, error);
}

static void close_online(ktune_online *online)
{
    struct wiring *wiring = &online->wiring;
    struct device *device = wiring->cache.device;
    struct error too_late;
    bool is_entered = device && wiring->borrowing->enter(device, &too_late);
    if (is_entered)
        await_idle(online, &too_late);
    /* A context that is gone has taken its objects along, and their handles must not be used. */
    while (is_entered && online->resident_count)
        resident_free(online->residents[--online->resident_count]);
    free(online->residents);
    if (is_entered || !device)
        wiring_release(wiring);
    if (is_entered)
        wiring->borrowing->backend->close_device(device);
    scout_close(&online->scout);
    free(online);
}

static ktune_status open_online(ktune_online *online, const ktune_tuner *tuner,
                                const struct device_info *device, void *queue)
{
    struct scout *scout = &online->scout;
    struct wiring *wiring = &online->wiring;
    const struct task *task = &scout->session.task;
    struct error error;
    wiring->cache = (struct device_cache){wiring->borrowing->backend, .budget = UINT64_MAX};
    if (!scout_open(scout, &tuner->settings, device, &error) ||
        !wiring_init(wiring, task->problems->plan, task->problems->baseline, &error) ||
        !(wiring->cache.device = wiring->borrowing->open(&scout->tuning.device, queue, &error)))
        return call_failure(&error);
    online->steps_wait = steps_may_wait(task->spec);
    if (!scout_start(scout, &error))
        return error.kind == ERROR_REFUSED ? call_fail(KTUNE_NONE_PASSED, "%s", error.message)
                                           : call_failure(&error);
    return scout_has_leader(&online->scout) ? KTUNE_OK : session_none_passed(&scout->session);
}

ktune_status ktune_online_open(ktune_tuner *tuner, ktune_api api, void *queue,
                               ktune_online **online)
{
    if (online)
        *online = NULL;
    if (!tuner || !online)
        return call_fail(KTUNE_BAD_INPUT, "ktune_online_open: an argument is NULL");
    struct call call;
    struct error error;
    call_enter(&call);
    struct device_info device = {0};
    enum backend_kind kind;
    const struct borrowing *borrowing = borrowing_for(api, &kind, &error);
    if (!borrowing || !borrowing->identify(queue, &device, &error))
        return call_end(&call, false, &error);
    device.backend = kind;
    ktune_online *made = xcalloc(1, sizeof *made);
    made->wiring.borrowing = borrowing;
    ktune_status status = open_online(made, tuner, &device, queue);
    if (status == KTUNE_OK)
        *online = made;
    else
        close_online(made);
    call_leave(&call);
    return status;
}

void ktune_online_close(ktune_online *online)
{
    if (!online)
        return;
    struct call call;
    call_enter(&call);
    close_online(online);
    call_leave(&call);
}

ktune_status ktune_online_queue(ktune_online *online, void *queue)
{
    if (!online)
        return call_fail(KTUNE_BAD_INPUT, "ktune_online_queue: an argument is NULL");
    const struct wiring *wiring = &online->wiring;
    struct error error;
    if (!wiring->borrowing->enter(wiring->cache.device, &error))
        return call_failure(&error);
    bool ok = wiring->borrowing->change_queue(wiring->cache.device, queue, &error);
    wiring->borrowing->leave(wiring->cache.device);
    return ok ? KTUNE_OK : call_failure(&error);
}

ktune_status ktune_online_bind(ktune_online *online, const char *buffer, void *memory, size_t size)
{
    if (!online || !buffer)
        return call_fail(KTUNE_BAD_INPUT, "ktune_online_bind: an argument is NULL");
    struct wiring *wiring = &online->wiring;
    struct error error;
    if (!wiring->borrowing->enter(wiring->cache.device, &error))
        return call_failure(&error);
    bool ok = wiring_bind(wiring, buffer, memory, size, &error);
    wiring->borrowing->leave(wiring->cache.device);
    return ok ? KTUNE_OK : call_failure(&error);
}

ktune_status ktune_online_scalar(ktune_online *online, const char *scalar, const void *value,
                                 size_t size)
{
    if (!online || !scalar || !value)
        return call_fail(KTUNE_BAD_INPUT, "ktune_online_scalar: an argument is NULL");
    struct error error;
    return wiring_set_scalar(&online->wiring, scalar, value, size, &error) ? KTUNE_OK
                                                                           : call_failure(&error);
}

void *ktune_online_buffer(const ktune_online *online, const char *buffer)
{
    size_t index = online && buffer ? wiring_find(&online->wiring, buffer) : SPEC_NONE;
    return index == SPEC_NONE ? NULL : online->wiring.memory[index].handle;
}

static struct resident *find_resident(const ktune_online *online, const struct config *config)
{
    for (size_t k = 0; k < online->resident_count; k++)
        if (config_equal(online->residents[k]->offer->config, config))
            return online->residents[k];
    return NULL;
}

/* Takes the offer. */
static struct resident *admit(ktune_online *online, struct offer *offer, struct error *error)
{
    struct resident *resident = find_resident(online, offer->config);
    if (resident)
        offer_free(offer);
    else if ((resident = resident_load(&online->wiring, offer, error)))
        ARRAY_PUSH(online->residents, online->resident_count, resident);
    return resident;
}

static bool is_on_trial(const struct trial *trial, const struct resident *resident)
{
    for (size_t k = 0; trial && k < trial->job->count; k++)
        if (config_equal(trial->job->measurements[k].config, resident->offer->config))
            return true;
    return false;
}

static void evict_bystanders(ktune_online *online, const struct trial *trial)
{
    size_t kept = 0;
    for (size_t k = 0; k < online->resident_count; k++) {
        struct resident *resident = online->residents[k];
        if (resident == online->incumbent || resident->is_pinned || is_on_trial(trial, resident))
            online->residents[kept++] = resident;
        else
            resident_free(resident);
    }
    online->resident_count = kept;
}

/* The configuration whose turn it is, or NULL if none that is left can be loaded. */
static struct resident *next_on_trial(ktune_online *online, struct trial *trial)
{
    struct error refusal;
    while (trial_advance(trial)) {
        size_t turn = trial_turn(trial);
        struct offer *offer = trial->offers[turn];
        trial->offers[turn] = NULL;
        struct resident *resident =
            offer ? admit(online, offer, &refusal)
                  : find_resident(online, trial->job->measurements[turn].config);
        if (resident)
            return resident;
        trial_add_failure(trial, STATUS_LAUNCH_FAILED, offer ? refusal.message : "it was unloaded");
    }
    return NULL;
}

/*
 * A configuration that has passed in a worker is blamed only for a crash where another has run on
 * the same buffers. Any other failure here is more likely the application's own.
 */
static bool take_turn(ktune_online *online, struct trial *trial, bool *has_run, struct error *error)
{
    double start = clock_seconds(), time_ms;
    evict_bystanders(online, trial);
    struct resident *resident = next_on_trial(online, trial);
    bool ok = !resident || resident_time(resident, &time_ms, error);
    if (ok && resident)
        trial_add_time(trial, time_ms, start, clock_seconds());
    if (!ok && error->kind == ERROR_FAULT && resident != online->incumbent)
        trial_add_failure(trial, STATUS_CRASHED, error->message);
    *has_run = resident;
    scout_report(&online->scout, clock_seconds() - start, !trial_advance(trial));
    return ok;
}

/* Takes the offer. If it cannot be loaded, the incumbent stays, provided that there is one. */
static bool promote(ktune_online *online, struct offer *offer, struct error *error)
{
    double start = clock_seconds();
    struct resident *leader = admit(online, offer, error);
    if (online->incumbent)
        scout_report(&online->scout, clock_seconds() - start, false);
    if (leader) {
        online->incumbent = leader;
        return true;
    }
    error_format_prefix(error, "cannot load the best configuration: ");
    scout_note(&online->scout, error->message);
    return online->incumbent && error->kind != ERROR_FAULT;
}

/* Takes the news's offer. `*has_run` is true if the call has been served by a trial. */
static bool act_on(ktune_online *online, struct news news, bool *has_run, struct error *error)
{
    if (!await_idle(online, error)) {
        offer_free(news.promotion);
        return false;
    }
    if (news.promotion && !promote(online, news.promotion, error))
        return false;
    if (news.is_last)
        evict_bystanders(online, NULL);
    online->is_settled = news.is_last;
    bool goes_first = online->incumbent && !online->incumbent->has_run;
    return !news.trial || goes_first || take_turn(online, news.trial, has_run, error);
}

static bool may_be_captured(const ktune_online *online, struct error *error)
{
    if (online->steps_wait)
        return error_set(error, ERROR_INPUT,
                         "these steps wait for the device, and so cannot be captured");
    return (online->incumbent && online->incumbent->has_run) ||
           error_set(error, ERROR_INPUT,
                     "launch once before the stream is captured, as that loads the kernels");
}

static bool launch_with_care(ktune_online *online, struct error *error)
{
    const struct wiring *wiring = &online->wiring;
    bool is_captured = wiring->borrowing->is_captured(wiring->cache.device), has_run = false;
    if (!online->is_settled) {
        const struct config *config = online->incumbent ? online->incumbent->offer->config : NULL;
        struct news news = scout_poll(&online->scout, config, !is_captured);
        if (news.is_condemned)
            online->incumbent = NULL;
        if ((news.promotion || news.trial || news.is_last) &&
            !act_on(online, news, &has_run, error))
            return false;
    }
    if (has_run || (is_captured && !may_be_captured(online, error)))
        return has_run;
    if (!online->incumbent)
        return error_set(error, ERROR_REFUSED, "no configuration is left that can be run");
    online->incumbent->is_pinned |= is_captured;
    return resident_queue(online->incumbent, error);
}

ktune_status ktune_online_launch(ktune_online *online)
{
    if (!online)
        return call_fail(KTUNE_BAD_INPUT, "ktune_online_launch: an argument is NULL");
    struct wiring *wiring = &online->wiring;
    struct error error;
    if (!wiring_check(wiring, &error) || !wiring->borrowing->enter(wiring->cache.device, &error))
        return call_failure(&error);
    bool ok;
    if (online->is_settled && online->incumbent && online->incumbent->has_recording) {
        ok = resident_queue(online->incumbent, &error);
    } else {
        struct call call;
        call_enter(&call);
        ok = launch_with_care(online, &error);
        if (!ok && error.kind != ERROR_INPUT && scout_has_leader(&online->scout))
            scout_abort(&online->scout, &error);
        call_leave(&call);
    }
    wiring->borrowing->leave(wiring->cache.device);
    if (ok)
        return KTUNE_OK;
    return scout_has_leader(&online->scout) ? call_failure(&error)
                                            : session_none_passed(&online->scout.session);
}

ktune_status ktune_online_state(ktune_online *online, ktune_config **config)
{
    if (config)
        *config = NULL;
    if (!online)
        return call_fail(KTUNE_BAD_INPUT, "ktune_online_state: an argument is NULL");
    struct scout *scout = &online->scout;
    const struct plan *plan = scout->session.task.problems->plan;
    struct call call;
    struct error has_passed_so_cannot_fail;
    call_enter(&call);
    monitor_enter(&scout->monitor);
    ktune_status status = scout->failed           ? call_failure(&scout->failure)
                          : !scout->ended         ? KTUNE_PENDING
                          : !scout->leader.config ? session_none_passed(&scout->session)
                                                  : KTUNE_FINISHED;
    if (config && scout->leader.config) {
        json_t *extra =
            json_pack("{s:O, s:f}", "notes", scout->notes, "overhead_seconds", scout->ledger.spent);
        *config = api_config_create(plan->problem, plan->sources, venue_of(&plan->device),
                                    &scout->leader, extra, &has_passed_so_cannot_fail);
        json_decref(extra);
    }
    monitor_leave(&scout->monitor);
    call_leave(&call);
    return status;
}
