#include "output/results.h"

#include <string.h>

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
                   standing->outdated && standing->outdated->stored->is_shown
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

/*
 * Whether a device of the same name but with other limits has a winner. The machine may have been
 * given those limits since, and then it cannot be tuned with the old ones again.
 */
static bool is_replaced_device(const struct standing *standing)
{
    const struct stored_target *own = standing->target;
    struct stored_target *targets;
    size_t count = 0;
    struct error ignored;
    bool found = false;
    catalog_targets(
        &standing->shipping->catalog, standing->shipping->store,
        &(struct target_filter){own->name, own->backend, own->device, .problem = own->problem},
        &targets, &count, &ignored);
    for (size_t k = 0; !found && k < count; k++) {
        struct standing other = {0};
        found = strcmp(targets[k].device, own->device) == 0 &&
                strcmp(targets[k].shape, own->shape) != 0 &&
                standing_judge(&other, standing->shipping, &targets[k], &ignored) &&
                other.winner.id;
        standing_release(&other);
    }
    return found;
}

static enum gap_kind kind_of_gap(const struct standing *standing)
{
    if (standing->winner.id)
        return GAP_SPEC_MOVED;
    if (!standing->outdated)
        return GAP_NONE_PASSED;
    if (standing_is_dropped(standing) || is_replaced_device(standing))
        return GAP_LEFT_OUT;
    return standing->source ? GAP_OUTDATED_AND_FAILED : GAP_OUTDATED;
}

struct heading results_heading(struct results *results, const struct stored_target *target)
{
    return (struct heading){target->name, target->backend, target->device,
                            values_from_json(&results->arena, target->problem)};
}

static struct gap describe_gap(struct results *results, const struct standing *standing)
{
    const struct stored_target *target = standing->target;
    const struct spec *spec = standing->version ? standing->version->spec : NULL;
    struct gap gap = {
        results_heading(results, target),
        kind_of_gap(standing),
        .change = standing->outdated ? standing->outdated->change : "",
        .spec_path = standing->version ? standing->version->path : NULL,
    };
    bool has_forbidden_pass =
        gap.kind == GAP_NONE_PASSED && standing->source &&
        store_has_pass(standing->shipping->store, standing->source->stored->id);
    gap.can_be_tuned = (gap.kind >= GAP_OUTDATED || has_forbidden_pass) && target->info && spec &&
                       !spec->lacks_kernels;
    gap.is_listed = gap.can_be_tuned && shipping_lists(standing->shipping, spec, target);
    return gap;
}

/* Whether some text values have lost all their variants. */
static bool has_lost_text(const struct dispatch_standing *dispatch)
{
    for (size_t k = 0; k < dispatch->tried_count; k++)
        if (!dispatch_has_text(dispatch, dispatch->tried[k].text, true))
            return true;
    return false;
}

static struct gap describe_dispatch_gap(struct results *results,
                                        const struct dispatch_standing *dispatch)
{
    const struct standing *standing = dispatch->tried->standing;
    const struct spec *spec = dispatch->version ? dispatch->version->spec : NULL;
    struct gap gap = {
        results_heading(results, standing->target),
        dispatch->change && has_lost_text(dispatch) ? GAP_OUTDATED : GAP_FEWER_VARIANTS,
        .change = dispatch->change ? dispatch->change : "",
        .spec_path = dispatch->version ? dispatch->version->path : NULL,
        .dispatch = dispatch,
    };
    gap.heading.problem = values_from_json(&results->arena, NULL);
    if (!dispatch->counting && gap.kind == GAP_OUTDATED &&
        (is_replaced_device(standing) ||
         (dispatches_cover(&results->selection.dispatches, standing->target) &&
          standing_is_dropped(standing))))
        gap.kind = GAP_LEFT_OUT;
    gap.can_be_tuned = gap.kind != GAP_LEFT_OUT && dispatch->info && spec && !spec->lacks_kernels;
    return gap;
}

/* Whether ktune took its problem from a range, so that nobody asked for a winner there. */
static bool was_chosen(const struct standing *standing)
{
    const struct stored_build *build = &standing_searched(standing)->stored->build;
    const struct version *then = build->id ? shipping_restore(standing->shipping, build) : NULL;
    return then &&
           problem_is_in_ranges(then->spec, standing->target->info, standing->target->problem);
}

/* What is wrong with a dispatch is said once, and not for each of its sizes. */
static bool is_gap(const struct standing *standing)
{
    const struct dispatch_standing *dispatch = standing->dispatch;
    if (standing->winner.id || standing->variant)
        return standing->winner.id && standing->version && standing->version->snapshot->sealed;
    return !(dispatch && dispatch->counting < dispatch->dispatch.variant_count) &&
           !was_chosen(standing);
}

static void add_gap(struct results *results, struct gaps *gaps, struct gap gap)
{
    gaps->has_lost_winner |=
        gap.kind >= GAP_OUTDATED || (gap.kind == GAP_FEWER_VARIANTS && has_lost_text(gap.dispatch));
    ARENA_PUSH(&results->arena, gaps->items, gaps->count, gap);
}

struct gaps results_find_gaps(struct results *results)
{
    struct gaps gaps = {0};
    const struct standings *all = &results->selection.all;
    for (size_t k = 1; k < all->count; k++) {
        const struct stored_target *a = all->items[k - 1].target, *b = all->items[k].target;
        gaps.has_several_devices |=
            strcmp(a->backend, b->backend) == 0 && strcmp(a->device, b->device) != 0;
    }
    for (size_t k = 0; k < results->selection.dispatches.count; k++) {
        const struct dispatch_standing *dispatch = results->selection.dispatches.items[k];
        if (selection_has_device(&results->filter, dispatch->stored->device) &&
            (dispatch->counting < dispatch->dispatch.variant_count || has_lost_text(dispatch)))
            add_gap(results, &gaps, describe_dispatch_gap(results, dispatch));
    }
    for (size_t k = 0; k < results->selection.count; k++)
        if (is_gap(results->selection.items[k]))
            add_gap(results, &gaps, describe_gap(results, results->selection.items[k]));
    return gaps;
}
