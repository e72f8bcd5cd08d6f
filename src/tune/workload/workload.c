/* Starts a workload's search, and tells the observer how it begins and ends. */
#include <stdlib.h>

#include "base/clock.h"
#include "tune/driver.h"
#include "tune/workload/state.h"

static void announce(const struct workload *workload)
{
    const struct engine_options *first = &workload->open[0]->search.options;
    struct outline outline = engine_outline(first, workload->evaluations);
    outline.most_variants = workload->options.most_variants;
    outline.size_count = workload->open_count;
    outline.adds_sizes = workload->options.usual_count > 0;
    outline.budget = workload->budget;
    outline.budget.evaluations = first->budget.evaluations;
    workload->observer->begin(workload->observer, &outline);
}

static bool start(struct workload *workload, struct error *error)
{
    sizes_arrange(workload);
    if (!sizes_open_known(workload, error) || *workload->observer->stop)
        return *workload->observer->stop;
    if (!workload->open_count)
        return error_set(error, ERROR_INPUT,
                         "no size that was drawn from the ranges has a valid configuration and "
                         "fits in the device's memory");
    if (!phases_begin(workload, error) || !workload_drift_open(workload, error))
        return false;
    announce(workload);
    return !workload->panel.count || former_measure(workload, error);
}

/* The size that shows best why there is no dispatch. */
static struct size *find_trouble(const struct workload *workload)
{
    struct size *worst = workload->rejected_at ? workload->rejected_at : workload->open[0];
    double greatest = workload->rejected_at ? 0.5 : 0;
    for (size_t k = 0; k < workload->open_count; k++) {
        const struct cells *cells = &workload->open[k]->cells;
        double failed = 0;
        for (size_t at = 0; at < cells->count; at++)
            failed += cells->items[at]->outcome.status != STATUS_OK;
        double share = failed / ((double)cells->count + 0.5);
        worst = share > greatest ? workload->open[k] : worst;
        greatest = fmax(greatest, share);
    }
    return workload->troubled ? workload->troubled : worst;
}

static bool conclude(struct workload *workload, struct effort before, struct error *error)
{
    const struct size *first =
        workload->stored && !workload->troubled ? workload->open[0] : find_trouble(workload);
    if (!workload->stored && !first->best && first->regressions && !workload->troubled &&
        workload->reason != STOP_ERROR)
        workload->reason = STOP_SIZE_FAILS;
    struct conclusion conclusion = {
        .store = workload->options.common.store,
        .revision = first->revision,
        .baseline = first->baseline->candidate->config,
        .reason = *workload->observer->stop ? STOP_INTERRUPTED : workload->reason,
        .done = workload->progress.done,
        .seconds = clock_seconds() - workload->started_at,
        .searching_seconds = workload->searching_seconds,
        .effort = scheduler_effort_since(workload->options.scheduler, before),
        .is_of_dispatch = true,
        .dispatch = workload->troubled ? 0 : workload->stored,
        .failed = workload->progress.failed,
    };
    return workload->observer->conclude(workload->observer, &conclusion, error);
}

/* The summary of one problem says what fails there and why, and which constraint would help. */
static bool explain(struct workload *workload, struct error *error)
{
    struct size *size = find_trouble(workload);
    struct engine_options options = size->search.options;
    options.budget = (struct budget){.evaluations = 1, .target = NAN};
    options.fresh = false;
    return driver_run(&options, workload->options.scheduler, &(struct engine_state){0}, error);
}

static void release(struct workload *workload)
{
    for (size_t k = 0; k < workload->options.size_count; k++) {
        if (workload->sizes[k].state != SIZE_CLOSED)
            problem_search_release(&workload->sizes[k].search);
        free(workload->sizes[k].cells.items);
    }
    cells_release(workload);
    dispatch_release(&workload->dispatch);
    free(workload->contenders.items);
    free(workload->leaders.items);
    free(workload->finalists.items);
    free(workload->former.items);
    free(workload->wanted.items);
    free(workload->out.items);
    arena_release(&workload->arena);
    free(workload);
}

bool workload_tune(const struct workload_options *options, bool *serves_all, struct error *error)
{
    struct effort before = scheduler_effort(options->scheduler);
    struct workload *workload = xmalloc(sizeof *workload);
    *workload = (struct workload){*options, options->common.observer, .started_at = clock_seconds(),
                                  .width = scheduler_width(options->scheduler)};
    bool has_started = start(workload, error), ok = has_started;
    if (has_started && workload->panel.count)
        ok = phases_run(workload, error);
    drift_watch_close(&workload->drift, workload->observer);
    if (has_started && workload->panel.count) {
        explore_close(workload);
        struct error later;
        workload->reason = ok ? workload->reason : STOP_ERROR;
        if (ok || workload->progress.done)
            ok &= conclude(workload, before, ok ? error : &later);
    }
    *serves_all = workload->stored && !workload->troubled;
    if (!ok || workload->has_left_jobs || workload->out.count || workload->extra_jobs)
        scheduler_cancel(options->scheduler);
    if (ok && !*serves_all && !*workload->observer->stop)
        ok = explain(workload, error);
    for (size_t k = 0; k < workload->dispatch.size_count; k++)
        *serves_all &= workload->dispatch.sizes[k].variant != DISPATCH_NO_VARIANT ||
                       workload->fitted_sizes[k]->best;
    release(workload);
    return ok;
}
