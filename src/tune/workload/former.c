/*
 * The variants of the last dispatch are measured first, outside the budget, and take part to the
 * end. So a short run cannot put worse ones in their place, or fit their rule to a handful of
 * sizes.
 */
#include <string.h>

#include "base/clock.h"
#include "choose/dispatched.h"
#include "tune/workload/state.h"

enum { MOST_SIZES = 64 };

static void take_variants(struct workload *workload, const struct dispatch *former)
{
    const struct config *baseline = workload->open[0]->baseline->candidate->config;
    for (size_t k = 0; k < former->variant_count; k++) {
        struct config *config = config_update(baseline, former->variants[k].config);
        struct candidate *candidate = candidate_find(workload, config);
        candidates_add(&workload->former, candidate);
        candidate->is_pinned = true;
        config_release(config);
    }
    for (size_t k = 0; k < former->estimate_count; k++)
        for (size_t at = 0; at < workload->open_count; at++)
            workload->open[at]->was_home |=
                workload->open[at]->revision == former->sizes[former->estimates[k].size].revision;
}

/* At as many sizes as they had, up to a limit; and at the corners. */
static bool measure_variants(struct workload *workload, size_t size_count, struct error *error)
{
    bool ok = true;
    for (size_t k = 0, taken = 0; ok && k < workload->options.size_count; k++) {
        struct size *size = workload->order[k];
        if (!size->given->is_corner && (taken == size_count || taken == MOST_SIZES))
            continue;
        ok = sizes_open(workload, size, error);
        if (size->state != SIZE_OPEN)
            continue;
        taken += !size->given->is_corner;
        for (size_t at = 0; at < workload->former.count; at++)
            jobs_want(workload, cell_find(workload, workload->former.items[at], size));
    }
    return ok && jobs_finish(workload, INFINITY, error);
}

/* This device's with the run's own --set options, or else its latest. `*id` is 0 if it has none. */
static bool find_former(const struct workload *workload, int64_t *id, struct error *error)
{
    const struct engine_options *first = &workload->open[0]->search.options;
    const struct store_revision *revision = &first->revision;
    const struct task *task = first->problem->task;
    struct spec_texts sets = {task ? (const char **)task->overrides.sets : NULL,
                              task ? task->overrides.set_count : 0};
    struct catalog catalog = {0};
    struct stored_dispatch *stored;
    size_t count = 0;
    bool ok = catalog_dispatches(&catalog, first->store, revision->name, revision->backend, &stored,
                                 &count, error);
    *id = 0;
    for (size_t k = 0; ok && k < count; k++)
        if (strcmp(stored[k].device, revision->device) == 0 &&
            (!*id || dispatch_has_sets(&stored[k], sets)))
            *id = stored[k].id;
    catalog_release(&catalog);
    return ok;
}

bool former_measure(struct workload *workload, struct error *error)
{
    struct dispatch former = {0};
    double start = clock_seconds();
    int64_t id;
    bool ok = find_former(workload, &id, error) &&
              (!id || store_read_dispatch(workload->options.common.store, id, &former, error));
    if (ok && id) {
        take_variants(workload, &former);
        ok = measure_variants(workload, former.size_count, error);
    }
    workload->unbudgeted_seconds = clock_seconds() - start;
    dispatch_release(&former);
    return ok;
}
