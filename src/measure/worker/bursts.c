#include "measure/worker/bursts.h"

#include <math.h>

#include "measure/worker/candidate.h"

/* So many can be held back until all are queued, on every back end. A graph has as many. */
enum { BURST_COMMANDS = 100 };

/* The most that a burst should take by the host's clock, where its steps have untimed work. */
static const double BURST_SECONDS = 0.1;

enum carried burst_carries(const struct candidate *candidate)
{
    const struct binding *binding = &candidate->recipe.tuned.binding;
    enum carried carried = CARRIES_NOTHING;
    for (size_t k = 0; k < binding->spec->argument_count; k++) {
        const struct type *type = &binding->arguments[k].type;
        if (!candidate->writable[k] || binding->spec->arguments[k].fill.kind == FILL_NONE)
            continue;
        carried = CARRIES_REALS;
        for (size_t lane = 0; lane < type->lane_count; lane++)
            if (!number_is_real(type->lanes[lane].number))
                return CARRIES_INTEGERS;
    }
    return carried;
}

static struct run run_of(struct candidate *candidate)
{
    return (struct run){&candidate->worker->cache, &candidate->recipe.tuned, candidate->modules,
                        .views = candidate->buffers.views};
}

/* How many runs take this long, going by the latest time. It is at least 1. */
static double runs_within(const struct candidate *candidate, double length_ms)
{
    enum { MOST_RUNS = 10000 }; /* for steps that take no time at all */
    double each = candidate->bursts.run_ms ? candidate->bursts.run_ms : candidate->last_run.time_ms;
    return fmax(1, fmin(MOST_RUNS, round(length_ms / each)));
}

static double most_runs(const struct bursts *bursts)
{
    return bursts->commands ? fmax(1, floor(BURST_COMMANDS / (double)bursts->commands)) : 1;
}

struct repeated_list {
    const struct command_list *list;
    const struct device_cache *cache;
    size_t runs;
};

static bool give_runs(void *context, struct error *error)
{
    const struct repeated_list *repeated = context;
    bool ok = true;
    for (size_t k = 0; ok && k < repeated->runs; k++)
        ok = command_list_play(repeated->list, repeated->cache->backend, repeated->cache->device,
                               error);
    return ok;
}

bool burst_prepare(struct candidate *candidate, double length_ms, struct error *error)
{
    struct device_cache *cache = &candidate->worker->cache;
    struct bursts *bursts = &candidate->bursts;
    if (bursts->is_prepared)
        return true;
    struct command_list list = {0};
    struct run run = run_of(candidate);
    run.recording = &list;
    bool ok = candidate_restore(candidate, error) && steps_run(&run, error) &&
              device_cache_wait_idle(cache, error);
    bursts->is_prepared = true;
    bursts->is_unbroken = list.count && command_list_is_unbroken(&list);
    bursts->commands = list.count;
    if (ok && bursts->is_unbroken && cache->backend->graphing) {
        bursts->runs_in_graph = (size_t)fmin(most_runs(bursts), runs_within(candidate, length_ms));
        bursts->graph = cache->backend->graphing->record(
            cache->device, give_runs, &(struct repeated_list){&list, cache, bursts->runs_in_graph});
    }
    command_list_release(&list);
    return ok;
}

/* A graph's first launch is slower than the rest, and so is not timed. */
static bool run_graph(struct candidate *candidate, double runs, struct error *error)
{
    const struct backend *backend = candidate->worker->cache.backend;
    struct device *device = candidate->worker->cache.device;
    struct bursts *bursts = &candidate->bursts;
    size_t launches = (size_t)ceil(runs / (double)bursts->runs_in_graph), count;
    const struct span *span;
    bool ok =
        (bursts->has_launched_graph || backend->graphing->launch(device, bursts->graph, error)) &&
        backend->begin_span(device, 0, error);
    bursts->has_launched_graph = true;
    for (size_t k = 0; ok && k < launches; k++)
        ok = backend->graphing->launch(device, bursts->graph, error);
    if (!ok || !backend->end_span(device, 0, error) ||
        !backend->finish(device, &span, &count, error))
        return false;
    bursts->run_ms = (span->end - span->start) / (double)(launches * bursts->runs_in_graph);
    return true;
}

static bool run_steps(struct candidate *candidate, double runs, struct error *error)
{
    struct bursts *bursts = &candidate->bursts;
    runs = fmin(runs, most_runs(bursts));
    if (!bursts->is_unbroken)
        runs = fmin(runs, ceil(BURST_SECONDS / candidate->run_seconds));
    struct run run = run_of(candidate);
    run.repeats = (unsigned)runs - 1;
    const struct device_cache *cache = run.cache;
    if (bursts->is_unbroken && cache->backend->expect_burst)
        cache->backend->expect_burst(cache->device, (size_t)runs * bursts->commands);
    bool ok = steps_run(&run, error);
    bursts->run_ms = run.time_ms / (run.repeats + 1);
    return ok;
}

bool burst_run(struct candidate *candidate, double length_ms, struct error *error)
{
    struct bursts *bursts = &candidate->bursts;
    double runs = runs_within(candidate, length_ms);
    if (runs == 1) {
        bool ok = candidate_run(candidate, error);
        bursts->run_ms = candidate->last_run.time_ms;
        return ok;
    }
    if (!burst_prepare(candidate, length_ms, error))
        return false;
    candidate->worker->activity.carries_data = burst_carries(candidate) != CARRIES_NOTHING;
    candidate->has_lost_outputs = true;
    return candidate_restore(candidate, error) &&
           (bursts->graph ? run_graph : run_steps)(candidate, runs, error);
}

bool burst_validate(struct candidate *candidate, struct error *error)
{
    return !candidate_is_ok(candidate) ||
           ((!candidate->has_lost_outputs || candidate_run(candidate, error)) &&
            validate_run(candidate, error));
}

void bursts_end(struct candidate *candidate)
{
    struct device_cache *cache = &candidate->worker->cache;
    if (candidate->bursts.graph)
        cache->backend->graphing->free(cache->device, candidate->bursts.graph);
    candidate->bursts.graph = NULL;
}
