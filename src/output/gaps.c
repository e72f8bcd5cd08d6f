/* Finds what a user should know of the results that are to ship. */
#include <string.h>

#include "choose/coverage.h"
#include "output/results.h"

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

/* Whether some combination of categories has lost all its variants. */
static bool has_lost_category(const struct dispatch_standing *dispatch)
{
    for (size_t k = 0; k < dispatch->tried_count; k++)
        if (!dispatch_has_category(dispatch, dispatch->tried[k].category, true))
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
        dispatch->change && has_lost_category(dispatch) ? GAP_OUTDATED : GAP_FEWER_VARIANTS,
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
static bool is_gap(const struct results *results, const struct standing *standing)
{
    const struct dispatch_standing *dispatch = standing->dispatch;
    if (standing->winner.id || standing->variant)
        return standing->winner.id && standing->version && standing->version->snapshot->sealed;
    /* If the spec still asks for this size, add_coverage() tells of it. */
    if (standing->version && !standing->outdated &&
        dispatches_cover(&results->selection.dispatches, standing->target))
        return false;
    return !standing->lacks_dispatch &&
           !(dispatch && dispatch->counting < dispatch->dispatch.variant_count) &&
           !was_chosen(standing);
}

static void add_gap(struct results *results, struct gaps *gaps, struct gap gap)
{
    gaps->has_lost_winner |= gap.kind >= GAP_OUTDATED || gap.kind == GAP_UNSERVED ||
                             gap.kind == GAP_NO_DISPATCH ||
                             (gap.kind == GAP_FEWER_VARIANTS && has_lost_category(gap.dispatch));
    ARENA_PUSH(&results->arena, gaps->items, gaps->count, gap);
}

/* One between what the spec asks for, with the command's --set, and what a device has. */
static struct gap describe_need(struct results *results, const struct standing *standing,
                                enum gap_kind kind, const struct config *example)
{
    json_auto_t *values = config_to_json(example);
    struct gap gap = {results_heading(results, standing->target),
                      kind,
                      "",
                      standing->version->path,
                      .example = example ? values_from_json(&results->arena, values) : NULL,
                      .sets = results->shipping.sets};
    gap.heading.problem = values_from_json(&results->arena, NULL);
    gap.can_be_tuned =
        kind != GAP_NONE_VALID && standing->target->info && !standing->version->spec->lacks_kernels;
    return gap;
}

static void add_coverage(struct results *results, struct gaps *gaps,
                         const struct dispatch_standing *dispatch)
{
    const struct standing *standing = dispatch->tried->standing;
    struct coverage coverage = coverage_judge(&results->selection.dispatches, dispatch);
    const struct config *example = coverage.unserved ? coverage.unserved : coverage.unmeasured;
    if (example || coverage.is_mostly_elsewhere) {
        struct gap gap = describe_need(results, standing,
                                       coverage.unserved ? GAP_UNSERVED
                                       : example         ? GAP_UNMEASURED
                                                         : GAP_MEASURED_ELSEWHERE,
                                       example);
        gap.dispatch = dispatch;
        add_gap(results, gaps, gap);
    }
    if (coverage.invalid && !coverage.unserved)
        add_gap(results, gaps, describe_need(results, standing, GAP_NONE_VALID, coverage.invalid));
    coverage_release(&coverage);
}

/*
 * Whether a dispatch has the device's name. If it no longer ships, it has a gap of its own. If it
 * does, with other limits, it has replaced the device.
 */
static bool has_had_dispatch(const struct results *results, const struct stored_target *target)
{
    const struct dispatches *dispatches = &results->selection.dispatches;
    for (size_t k = 0; k < dispatches->count; k++) {
        const struct dispatch_standing *dispatch = dispatches->items[k];
        struct stored_target alike = *target;
        alike.shape = dispatch->counting ? dispatch->stored->shape : target->shape;
        if (dispatch_is_of(dispatch, &alike))
            return true;
    }
    return false;
}

struct gaps results_find_unserved(struct results *results)
{
    struct gaps gaps = {0};
    const struct selection *selection = &results->selection;
    const struct standings *all = &selection->all;
    for (size_t k = 1; k < all->count; k++) {
        const struct stored_target *a = all->items[k - 1].target, *b = all->items[k].target;
        gaps.has_several_devices |=
            strcmp(a->backend, b->backend) == 0 && strcmp(a->device, b->device) != 0;
    }
    for (size_t k = 0; k < selection->dispatches.count; k++) {
        const struct dispatch_standing *dispatch = selection->dispatches.items[k];
        if (selection_has_device(&results->filter, dispatch->stored->device) &&
            dispatch_is_first(&selection->dispatches, dispatch))
            add_coverage(results, &gaps, dispatch);
    }
    const struct stored_target *told = NULL;
    for (const struct standing *standing = all->items; standing < all->items + all->count;
         standing++) {
        const struct stored_target *target = standing->target;
        if (!standing->lacks_dispatch || !standing_searched(standing) ||
            !selection_has_device(&results->filter, target->device) ||
            has_had_dispatch(results, target) ||
            (told && strcmp(told->name, target->name) == 0 &&
             strcmp(told->backend, target->backend) == 0 &&
             strcmp(told->device, target->device) == 0))
            continue;
        add_gap(results, &gaps, describe_need(results, standing, GAP_NO_DISPATCH, NULL));
        told = target;
    }
    return gaps;
}

struct gaps results_find_gaps(struct results *results)
{
    struct gaps gaps = results_find_unserved(results);
    for (size_t k = 0; k < results->selection.dispatches.count; k++) {
        const struct dispatch_standing *dispatch = results->selection.dispatches.items[k];
        if (selection_has_device(&results->filter, dispatch->stored->device) &&
            (dispatch->counting < dispatch->dispatch.variant_count || has_lost_category(dispatch)))
            add_gap(results, &gaps, describe_dispatch_gap(results, dispatch));
    }
    for (size_t k = 0; k < results->selection.count; k++)
        if (is_gap(results, results->selection.items[k]))
            add_gap(results, &gaps, describe_gap(results, results->selection.items[k]));
    return gaps;
}
