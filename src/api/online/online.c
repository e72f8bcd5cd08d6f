/* The application's side of online tuning: a call runs the leader, or takes a turn in a timed job.
 */
#include <stdlib.h>

#include "api/call.h"
#include "api/config.h"
#include "api/online/loaded_config.h"
#include "api/online/online_search.h"
#include "base/clock.h"
#include "measure/steps/steps.h"

struct ktune_online {
    struct online_search search;
    struct app_arguments app;
    struct loaded_config **all_loaded;
    size_t loaded_count;
    struct loaded_config *current; /* the leader, as of the latest update; or NULL */
    bool steps_wait;               /* for the device, which a captured stream cannot */
    bool has_final_leader;         /* there will be no more updates */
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
    const struct device_cache *cache = &online->app.cache;
    const struct span *spans;
    size_t count;
    return cache->backend->finish(cache->device, &spans, &count, error);
}

static void close_online(ktune_online *online)
{
    struct app_arguments *app = &online->app;
    struct device *device = app->cache.device;
    struct error too_late;
    bool is_entered = device && app->borrowing->enter(device, &too_late);
    if (is_entered)
        await_idle(online, &too_late);
    /* A context that is gone has taken its objects along, and their handles must not be used. */
    while (is_entered && online->loaded_count)
        loaded_config_free(online->all_loaded[--online->loaded_count]);
    free(online->all_loaded);
    if (is_entered || !device)
        app_arguments_release(app);
    if (is_entered)
        app->borrowing->backend->close_device(device);
    online_search_close(&online->search);
    free(online);
}

static ktune_status open_online(ktune_online *online, const ktune_tuner *tuner,
                                const struct device_info *device, void *queue)
{
    struct online_search *search = &online->search;
    struct app_arguments *app = &online->app;
    const struct task *task = &search->session.task;
    struct error error;
    app->cache = (struct device_cache){app->borrowing->backend, .budget = UINT64_MAX};
    if (!online_search_open(search, &tuner->settings, device, &error) ||
        !app_arguments_init(app, task->problems->plan, task->problems->baseline, &error) ||
        !(app->cache.device = app->borrowing->open(&search->tuning.device, queue, &error)))
        return call_failure(&error);
    online->steps_wait = steps_may_wait(task->spec);
    if (!online_search_start(search, &error))
        return error.kind == ERROR_REFUSED ? call_fail(KTUNE_NONE_PASSED, "%s", error.message)
                                           : call_failure(&error);
    return online_search_has_leader(&online->search) ? KTUNE_OK
                                                     : session_none_passed(&search->session);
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
    made->app.borrowing = borrowing;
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
    const struct app_arguments *app = &online->app;
    struct error error;
    if (!app->borrowing->enter(app->cache.device, &error))
        return call_failure(&error);
    bool ok = app->borrowing->change_queue(app->cache.device, queue, &error);
    app->borrowing->leave(app->cache.device);
    return ok ? KTUNE_OK : call_failure(&error);
}

ktune_status ktune_online_bind(ktune_online *online, const char *buffer, void *memory, size_t size)
{
    if (!online || !buffer)
        return call_fail(KTUNE_BAD_INPUT, "ktune_online_bind: an argument is NULL");
    struct app_arguments *app = &online->app;
    struct error error;
    if (!app->borrowing->enter(app->cache.device, &error))
        return call_failure(&error);
    bool ok = app_arguments_bind(app, buffer, memory, size, &error);
    app->borrowing->leave(app->cache.device);
    return ok ? KTUNE_OK : call_failure(&error);
}

ktune_status ktune_online_scalar(ktune_online *online, const char *scalar, const void *value,
                                 size_t size)
{
    if (!online || !scalar || !value)
        return call_fail(KTUNE_BAD_INPUT, "ktune_online_scalar: an argument is NULL");
    struct error error;
    return app_arguments_set_scalar(&online->app, scalar, value, size, &error)
               ? KTUNE_OK
               : call_failure(&error);
}

void *ktune_online_buffer(const ktune_online *online, const char *buffer)
{
    size_t index = online && buffer ? app_arguments_find(&online->app, buffer) : SPEC_NONE;
    return index == SPEC_NONE ? NULL : online->app.memory[index].handle;
}

static struct loaded_config *find_loaded(const ktune_online *online, const struct config *config)
{
    for (size_t k = 0; k < online->loaded_count; k++)
        if (config_equal(online->all_loaded[k]->compiled->config, config))
            return online->all_loaded[k];
    return NULL;
}

/* Takes `compiled`. */
static struct loaded_config *load(ktune_online *online, struct compiled_config *compiled,
                                  struct error *error)
{
    struct loaded_config *loaded = find_loaded(online, compiled->config);
    if (loaded)
        compiled_config_free(compiled);
    else if ((loaded = loaded_config_create(&online->app, compiled, error)))
        ARRAY_PUSH(online->all_loaded, online->loaded_count, loaded);
    return loaded;
}

static bool is_on_timed_job(const struct timed_job *timed_job, const struct loaded_config *loaded)
{
    for (size_t k = 0; timed_job && k < timed_job->job->count; k++)
        if (config_equal(timed_job->job->measurements[k].config, loaded->compiled->config))
            return true;
    return false;
}

static void unload_unused(ktune_online *online, const struct timed_job *timed_job)
{
    size_t kept = 0;
    for (size_t k = 0; k < online->loaded_count; k++) {
        struct loaded_config *loaded = online->all_loaded[k];
        if (loaded == online->current || loaded->is_pinned || is_on_timed_job(timed_job, loaded))
            online->all_loaded[kept++] = loaded;
        else
            loaded_config_free(loaded);
    }
    online->loaded_count = kept;
}

/* The configuration whose turn it is, or NULL if none that is left can be loaded. */
static struct loaded_config *next_on_timed_job(ktune_online *online, struct timed_job *timed_job)
{
    struct error refusal;
    while (timed_job_advance(timed_job)) {
        size_t turn = timed_job_turn(timed_job);
        struct compiled_config *compiled = timed_job->compiled[turn];
        timed_job->compiled[turn] = NULL;
        struct loaded_config *loaded =
            compiled ? load(online, compiled, &refusal)
                     : find_loaded(online, timed_job->job->measurements[turn].config);
        if (loaded)
            return loaded;
        timed_job_add_failure(timed_job, STATUS_LAUNCH_FAILED,
                              compiled ? refusal.message : "it was unloaded");
    }
    return NULL;
}

/*
 * Every configuration here has passed in a worker. It is blamed only if it crashes, and the leader
 * has run on the same buffers. Any other failure is more likely the application's own fault.
 */
static bool take_turn(ktune_online *online, struct timed_job *timed_job, bool *has_run,
                      struct error *error)
{
    double checked_at = clock_seconds();
    if (!app_arguments_check_clock(&online->app, error))
        return false;
    if (online->app.clock_fault)
        online_search_note(&online->search, online->app.clock_fault);
    double start = clock_seconds(), time_ms;
    unload_unused(online, timed_job);
    struct loaded_config *loaded = next_on_timed_job(online, timed_job);
    bool ok = !loaded || loaded_config_time(loaded, &time_ms, error);
    if (ok && loaded)
        timed_job_add_time(timed_job, time_ms, start, clock_seconds());
    if (!ok && error->kind == ERROR_FAULT && loaded != online->current)
        timed_job_add_failure(timed_job, STATUS_CRASHED, error->message);
    *has_run = loaded;
    online_search_report(&online->search, clock_seconds() - checked_at,
                         !timed_job_advance(timed_job));
    return ok;
}

/* Takes `compiled`. If it cannot be loaded, the present one stays, provided that there is one. */
static bool load_leader(ktune_online *online, struct compiled_config *compiled, struct error *error)
{
    double start = clock_seconds();
    struct loaded_config *leader = load(online, compiled, error);
    if (online->current)
        online_search_report(&online->search, clock_seconds() - start, false);
    if (leader) {
        online->current = leader;
        return true;
    }
    error_format_prefix(error, "cannot load the best configuration: ");
    online_search_note(&online->search, error->message);
    return online->current && error->kind != ERROR_FAULT;
}

/* Takes the update's new leader. `*has_run` is true if the call has been served by a timed job. */
static bool act_on(ktune_online *online, struct online_update update, bool *has_run,
                   struct error *error)
{
    if (!await_idle(online, error)) {
        compiled_config_free(update.new_leader);
        return false;
    }
    if (update.new_leader && !load_leader(online, update.new_leader, error))
        return false;
    if (update.is_last)
        unload_unused(online, NULL);
    online->has_final_leader = update.is_last;
    /* The leader runs before any timed job, which shows that the application's buffers are sound.
     */
    bool goes_first = online->current && !online->current->has_run;
    return !update.timed_job || goes_first || take_turn(online, update.timed_job, has_run, error);
}

static bool may_be_captured(const ktune_online *online, struct error *error)
{
    if (online->steps_wait)
        return error_set(error, ERROR_INPUT,
                         "these steps wait for the device, and so cannot be captured");
    return (online->current && online->current->has_run) ||
           error_set(error, ERROR_INPUT,
                     "launch once before the stream is captured, as that loads the kernels");
}

static bool launch_and_tune(ktune_online *online, struct error *error)
{
    const struct app_arguments *app = &online->app;
    bool is_captured = app->borrowing->is_captured(app->cache.device), has_run = false;
    if (!online->has_final_leader) {
        const struct config *config = online->current ? online->current->compiled->config : NULL;
        struct online_update update = online_search_poll(&online->search, config, !is_captured);
        if (update.is_disqualified)
            online->current = NULL;
        if ((update.new_leader || update.timed_job || update.is_last) &&
            !act_on(online, update, &has_run, error))
            return false;
    }
    if (has_run || (is_captured && !may_be_captured(online, error)))
        return has_run;
    if (!online->current)
        return error_set(error, ERROR_REFUSED, "no configuration is left that can be run");
    online->current->is_pinned |= is_captured;
    return loaded_config_queue(online->current, error);
}

ktune_status ktune_online_launch(ktune_online *online)
{
    if (!online)
        return call_fail(KTUNE_BAD_INPUT, "ktune_online_launch: an argument is NULL");
    struct app_arguments *app = &online->app;
    struct error error;
    if (!app_arguments_check(app, &error) || !app->borrowing->enter(app->cache.device, &error))
        return call_failure(&error);
    bool ok;
    if (online->has_final_leader && online->current && online->current->has_commands) {
        ok = loaded_config_queue(online->current, &error);
    } else {
        struct call call;
        call_enter(&call);
        ok = launch_and_tune(online, &error);
        if (!ok && error.kind != ERROR_INPUT && online_search_has_leader(&online->search))
            online_search_abort(&online->search, &error);
        call_leave(&call);
    }
    app->borrowing->leave(app->cache.device);
    if (ok)
        return KTUNE_OK;
    return online_search_has_leader(&online->search) ? call_failure(&error)
                                                     : session_none_passed(&online->search.session);
}

ktune_status ktune_online_state(ktune_online *online, ktune_config **config)
{
    if (config)
        *config = NULL;
    if (!online)
        return call_fail(KTUNE_BAD_INPUT, "ktune_online_state: an argument is NULL");
    struct online_search *search = &online->search;
    const struct plan *plan = search->session.task.problems->plan;
    struct call call;
    struct error has_passed_so_cannot_fail;
    call_enter(&call);
    monitor_enter(&search->monitor);
    ktune_status status = search->failed           ? call_failure(&search->failure)
                          : !search->ended         ? KTUNE_PENDING
                          : !search->leader.config ? session_none_passed(&search->session)
                                                   : KTUNE_FINISHED;
    if (config && search->leader.config) {
        json_t *extra = json_pack("{s:O, s:f}", "notes", search->notes, "overhead_seconds",
                                  search->overhead.spent);
        *config = api_config_create(plan->problem, plan->sources, result_target_of(&plan->device),
                                    &search->leader, extra, &has_passed_so_cannot_fail);
        json_decref(extra);
    }
    monitor_leave(&search->monitor);
    call_leave(&call);
    return status;
}
