#include "choose/checked.h"

#include <stdlib.h>

#include "store/read.h"

/* As the rule, but it skips the passes of checks, and ignores failures in other revisions. */
static bool was_searched(const struct measurement *row, void *context)
{
    struct revision_standing as_outdated = *(struct revision_standing *)context;
    as_outdated.state = REVISION_OUTDATED;
    struct row_filter filter = standing_filter(&as_outdated);
    return row->phase != PHASE_CHECK && filter.accepts(row, filter.context);
}

static void keep_failed_check(const struct measurement *row, void *context)
{
    struct measurement *kept = context;
    if (row->phase != PHASE_CHECK || row->id < kept->id)
        return;
    config_release(kept->config);
    *kept = (struct measurement){row->id, .config = config_keep(row->config)};
}

static void take_config(struct revision_standing *revision, const struct config *config,
                        struct checked *checked)
{
    struct standing *standing = revision->standing;
    if (!config)
        return;
    checked->tuned_config = config_keep(config);
    checked->target = standing->target;
    checked->revision = revision->stored->id;
    checked->build = &revision->stored->build;
    checked->is_from_before_last_tuning = !standing->winner.id && !revision->stored->is_shown;
    checked->config = checked->config ? checked->config : standing_adapt(standing, config);
}

static bool take_tuned(struct revision_standing *revision, struct checked *checked,
                       struct error *error)
{
    struct standing *standing = revision->standing;
    struct store *store = standing->shipping->store;
    struct measurement row = {0};
    if (revision == standing->source && standing->winner.id &&
        standing->winner.phase != PHASE_CHECK)
        row.config = config_keep(standing->winner.config);
    bool ok = row.config ||
              store_leader(store, revision->stored->id,
                           &(struct row_filter){was_searched, revision, .sees_excluded = true},
                           &row, error);
    if (!row.config && revision->stored->is_tuned && revision == standing->source &&
        !standing->outdated)
        row.config = config_keep(standing->winner.config);
    take_config(revision, row.config, checked);
    measurement_release(&row);
    return ok;
}

/* If a check has unseated the only winner, that is checked again, so that it stays a failure. */
static bool take_unseated(struct revision_standing *revision, struct checked *checked,
                          struct error *error)
{
    struct measurement row = {0};
    bool ok = !revision->stored->is_tuned ||
              store_visit_failures(revision->standing->shipping->store, revision->stored->id,
                                   keep_failed_check, &row, error);
    take_config(revision, row.config, checked);
    measurement_release(&row);
    return ok;
}

bool checked_take_standing(struct standing *standing, struct checked *checked, struct error *error)
{
    if (!checked->config)
        checked->config = config_keep(standing->winner.config);
    bool ok = !standing->winner.id || take_tuned(standing->source, checked, error);
    for (int pass = 0; pass < 2; pass++)
        for (size_t k = 0; ok && !checked->tuned_config && k < standing->target->revision_count;
             k++)
            if (standing->revisions[k].state != REVISION_FOREIGN)
                ok = (pass ? take_unseated : take_tuned)(&standing->revisions[k], checked, error);
    return ok;
}

static int own_then_newest(const void *left, const void *right, void *context)
{
    const struct device_info *device = context;
    const struct stored_target *a = left, *b = right;
    int order =
        stored_target_is_on(b, device->name, device) - stored_target_is_on(a, device->name, device);
    return order ? order
                 : (a->revisions->id < b->revisions->id) - (a->revisions->id > b->revisions->id);
}

bool checked_find(struct shipping *shipping, const char *name, const struct device_info *device,
                  const struct problem *problem, struct checked *checked, struct error *error)
{
    struct stored_target *targets;
    size_t count;
    json_t *values = problem_to_json(problem);
    struct target_filter filter = {name, backend_name(device->backend), .problem = values};
    bool ok =
        catalog_targets(&shipping->catalog, shipping->store, &filter, &targets, &count, error);
    json_decref(values);
    *checked = (struct checked){0};
    if (count)
        qsort_r(targets, count, sizeof *targets, own_then_newest, (void *)device);
    for (size_t k = 0; ok && !checked->tuned_config && k < count; k++) {
        struct standing standing;
        ok = standing_judge(&standing, shipping, &targets[k], error) &&
             checked_take_standing(&standing, checked, error);
        standing_release(&standing);
    }
    if (!checked->tuned_config)
        checked_release(checked);
    return ok && shipping_check(shipping, error);
}

void checked_release(struct checked *checked)
{
    config_release(checked->config);
    config_release(checked->tuned_config);
    *checked = (struct checked){0};
}

static bool has_tuned(struct shipping *shipping, const char *name, const struct device_info *device,
                      const struct problem *problem, bool *has, struct error *error)
{
    struct standing standing;
    json_auto_t *values = problem_to_json(problem);
    bool ok = standing_find(&standing, shipping, name, backend_name(device->backend), device->name,
                            device, values, error);
    const struct revision_standing *searched =
        ok && standing.target ? standing_searched(&standing) : NULL;
    *has = searched && searched->stored->is_tuned;
    standing_release(&standing);
    return ok;
}

bool checked_find_dispatches(struct shipping *shipping, const char *name,
                             const struct device_info *device, const struct problem *problem,
                             struct dispatches *dispatches, struct error *error)
{
    struct dispatches all = {0}, others = {0};
    const struct dispatch_standing *own = NULL, *latest = NULL;
    bool is_tuned = false,
         ok = dispatches_add(&all, shipping, name, backend_name(device->backend), NULL, error) &&
              (!all.count || has_tuned(shipping, name, device, problem, &is_tuned, error));
    for (size_t k = 0; ok && k < all.count; k++) {
        const struct dispatch_standing *each = all.items[k];
        own = stored_target_is_on(each->tried->standing->target, device->name, device) ? each : own;
        latest = !latest || each->stored->id > latest->stored->id ? each : latest;
    }
    const struct dispatch_standing *chosen = own || is_tuned ? own : latest;
    for (size_t k = 0; k < all.count; k++) {
        bool is_taken = chosen && dispatch_is_of(all.items[k], chosen->tried->standing->target);
        struct dispatches *list = is_taken ? dispatches : &others;
        ARRAY_PUSH(list->items, list->count, all.items[k]);
    }
    free(all.items);
    dispatches_release(&others);
    return ok;
}

bool checked_variant(struct dispatch_standing *dispatch, size_t variant, size_t size,
                     struct checked *checked, struct error *error)
{
    struct measurement row = {.config = dispatch->dispatch.variants[variant].config};
    struct standing *standing = dispatch_judge_size(dispatch, size, error);
    *checked = (struct checked){0};
    for (size_t k = 0;
         standing && standing->allowed.problem && k < standing->target->revision_count; k++) {
        struct revision_standing *revision = &standing->revisions[k];
        if (revision->stored->id == dispatch->dispatch.sizes[size].revision &&
            was_searched(&row, revision))
            take_config(revision, row.config, checked);
    }
    return standing && shipping_check(dispatch->shipping, error);
}
