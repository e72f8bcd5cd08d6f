#include "output/results.h"

#include <string.h>

#include "store/survey.h"

bool results_open(struct results *results, struct error *error)
{
    struct shipping *shipping = &results->shipping;
    store_begin_survey(shipping->store);
    if (shipping->present)
        results->filter.name = shipping_name(shipping);
    return selection_read(&results->selection, shipping, &results->filter, error) &&
           shipping_check(shipping, error);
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

/* The revision whose rows the result shows; NULL if the scope leaves the standing out. */
static struct revision_standing *revision_in_scope(const struct standing *standing,
                                                   enum result_scope scope)
{
    bool names_spec = standing->shipping->present;
    if (scope == SCOPE_SEARCHED || scope == SCOPE_EXPORTED_ROWS)
        return standing_searched(standing);
    /* A recording has not passed on the spec that was named, whatever its own name is. */
    if (scope == SCOPE_EXPORTED_WINNERS && names_spec && !standing->version)
        return NULL;
    if (standing->winner.id)
        return standing->source;
    return scope == SCOPE_LISTED_WINNERS && !names_spec && standing->outdated &&
                   standing->outdated->stored->is_shown
               ? standing->outdated
               : NULL;
}

static bool add_result(struct results *results, struct revision_standing *revision,
                       enum result_scope scope, struct error *error)
{
    struct standing *standing = revision->standing;
    struct store *store = results->shipping.store;
    struct measurement former = {0};
    if (scope == SCOPE_LISTED_WINNERS && !standing->winner.id) {
        bool ok = store_leader(store, revision->stored->id, NULL, &former, error);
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

bool results_read(struct results *results, enum result_scope scope, struct error *error)
{
    results->items = arena_alloc(&results->arena, results->selection.count, sizeof *results->items);
    for (size_t k = 0; k < results->selection.count; k++) {
        struct revision_standing *revision = revision_in_scope(results->selection.items[k], scope);
        if (revision && !add_result(results, revision, scope, error))
            return false;
    }
    return true;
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
    catalog_targets(&standing->shipping->catalog, standing->shipping->store,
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

struct gaps results_find_gaps(struct results *results)
{
    struct gaps gaps = {0};
    const struct standings *all = &results->selection.all;
    for (size_t k = 1; k < all->count; k++) {
        const struct stored_target *a = all->items[k - 1].target, *b = all->items[k].target;
        gaps.has_several_devices |=
            strcmp(a->backend, b->backend) == 0 && strcmp(a->device, b->device) != 0;
    }
    for (size_t k = 0; k < results->selection.count; k++) {
        const struct standing *standing = results->selection.items[k];
        if (standing->winner.id && !(standing->version && standing->version->snapshot->sealed))
            continue;
        struct gap gap = describe_gap(results, standing);
        gaps.has_lost_winner |= gap.kind >= GAP_OUTDATED;
        ARENA_PUSH(&results->arena, gaps.items, gaps.count, gap);
    }
    return gaps;
}
