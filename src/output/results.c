#include "output/results.h"

#include <string.h>

#include "output/origin.h"
#include "store/read.h"
#include "store/survey.h"

bool results_begin(struct results *results, struct error *error)
{
    struct shipping *shipping = &results->shipping;
    store_begin_survey(shipping->store);
    if (shipping->present)
        results->filter.name = shipping_name(shipping);
    return shipping_check(shipping, error);
}

bool results_open(struct results *results, struct error *error)
{
    return results_begin(results, error) &&
           selection_read(&results->selection, &results->shipping, &results->filter, error) &&
           shipping_check(&results->shipping, error);
}

void results_close(struct results *results)
{
    if (results->shipping.store)
        store_end_survey(results->shipping.store);
    for (size_t k = 0; k < results->count; k++)
        measurement_release(&results->items[k].former_winner);
    arena_release(&results->arena);
    selection_release(&results->selection);
    shipping_release(&results->shipping);
}

/* A recording has not passed on the spec that was named, whatever its own name is. */
static bool may_be_exported(const struct standing *standing)
{
    return standing->version || !standing->shipping->present;
}

/* The revision whose rows the result shows; NULL if the scope leaves the standing out. */
static struct revision_standing *revision_in_scope(const struct standing *standing,
                                                   enum result_scope scope)
{
    bool is_dispatched = standing->dispatch && standing->dispatch->counting;
    if (scope == SCOPE_SEARCHED || scope == SCOPE_EXPORTED_ROWS)
        return standing_searched(standing);
    if (scope == SCOPE_EXPORTED_WINNERS && (is_dispatched || !may_be_exported(standing)))
        return NULL;
    if (standing->winner.id)
        return standing->source;
    return scope == SCOPE_LISTED_WINNERS && !standing->shipping->present && !is_dispatched &&
                   (standing->dispatch || !standing->lacks_dispatch) && standing->outdated &&
                   standing->outdated->stored->is_shown
               ? standing->outdated
               : NULL;
}

/* What shipped before an edit; zeroed if nothing did. */
static bool find_former_winner(const struct revision_standing *revision, struct measurement *former,
                               struct error *error)
{
    const struct standing *standing = revision->standing;
    struct store *store = standing->shipping->store;
    if (!standing->dispatch)
        return store_leader(store, revision->stored->id, NULL, former, error);
    const struct dispatch *dispatch = &standing->dispatch->dispatch;
    struct config *values = config_from_json(standing->target->problem);
    size_t size = dispatch_find_size(standing->dispatch, values);
    config_release(values);
    size_t variant = size == SIZE_MAX ? DISPATCH_NO_VARIANT : dispatch->sizes[size].variant;
    bool ok =
        variant == DISPATCH_NO_VARIANT ||
        store_find(store, revision->stored->id, dispatch->variants[variant].config, former, error);
    if (former->status != STATUS_OK)
        measurement_release(former);
    return ok;
}

static bool add_result(struct results *results, struct revision_standing *revision,
                       enum result_scope scope, struct error *error)
{
    struct standing *standing = revision->standing;
    struct store *store = results->shipping.store;
    struct measurement former = {0};
    if (scope == SCOPE_LISTED_WINNERS && !standing->winner.id) {
        bool ok = find_former_winner(revision, &former, error);
        if (!former.id)
            return ok;
    }
    struct result *result = &results->items[results->count++];
    struct row_filter filter = standing_filter(revision);
    bool ok = result_read(&results->arena, store, revision->stored->id, result, error);
    result->device = standing->target->info;
    result->problem = standing->allowed.problem;
    result->former_winner = former;
    result->winner = former.id             ? &result->former_winner
                     : standing->winner.id ? &standing->winner
                                           : NULL;
    result->outdated = standing->winner.id ? NULL : revision->change;
    result->standing = standing;
    result->neighbours = &results->selection.all;
    result->filter = arena_copy(&results->arena, &filter, sizeof filter);
    if (results->shipping.present && scope >= SCOPE_EXPORTED_ROWS)
        result->heading.name = results->shipping.present->spec->name;
    return ok;
}

static bool add_variants(struct results *results, struct dispatch_standing *dispatch,
                         struct error *error)
{
    if (!selection_has_device(&results->filter, dispatch->stored->device))
        return true;
    for (const struct tried_variant *tried = dispatch->tried;
         tried < dispatch->tried + dispatch->tried_count; tried++) {
        if (!tried->row.id || !may_be_exported(tried->standing))
            continue;
        if (!add_result(results, tried->standing->source, SCOPE_EXPORTED_WINNERS, error))
            return false;
        struct result *result = &results->items[results->count - 1];
        result->winner = &tried->row;
        result->dispatch = dispatch;
        result->variant = tried;
    }
    return true;
}

/* The dispatches are in the order of the standings, so the items are too. */
bool results_read(struct results *results, enum result_scope scope, struct error *error)
{
    const struct selection *selection = &results->selection;
    struct dispatch_standing **dispatches = selection->dispatches.items;
    size_t dispatch_count = scope == SCOPE_EXPORTED_WINNERS ? selection->dispatches.count : 0,
           most = selection->count;
    for (size_t k = 0; k < dispatch_count; k++)
        most += dispatches[k]->tried_count;
    results->items = arena_alloc(&results->arena, most, sizeof *results->items);
    bool ok = true;
    for (size_t k = 0, selected = 0, next = 0; ok && k < selection->all.count; k++) {
        const struct standing *standing = &selection->all.items[k];
        while (ok && next < dispatch_count && dispatch_is_of(dispatches[next], standing->target))
            ok = add_variants(results, dispatches[next++], error);
        bool is_selected = selected < selection->count && selection->items[selected] == standing;
        struct revision_standing *revision =
            is_selected ? revision_in_scope(standing, scope) : NULL;
        selected += is_selected;
        ok = ok && (!revision || add_result(results, revision, scope, error));
    }
    return ok;
}

bool results_ignore_sets(struct results *results, struct error *error)
{
    results->shipping.sets.count = 0;
    selection_release(&results->selection);
    return selection_read(&results->selection, &results->shipping, &results->filter, error);
}

const char *results_suggest_name(struct results *results, struct suggestion *suggestion)
{
    struct stored_target *targets;
    size_t count = 0;
    struct error ignored;
    if (suggestion->typed)
        catalog_targets(&results->shipping.catalog, results->shipping.store,
                        &(struct target_filter){0}, &targets, &count, &ignored);
    for (size_t k = 0; k < count; k++) {
        if (strcmp(targets[k].name, suggestion->typed) == 0)
            return "";
        suggestion_offer(suggestion, targets[k].name);
    }
    return count ? suggestion_hint(suggestion) : "";
}

struct heading results_heading(struct results *results, const struct stored_target *target)
{
    return (struct heading){target->name, target->backend, target->device,
                            values_from_json(&results->arena, target->problem)};
}

json_t *result_origin(const struct result *result, struct error *error)
{
    return store_origin_json(result->store, result->revision, error);
}
