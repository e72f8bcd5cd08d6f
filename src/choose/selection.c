#include "choose/selection.h"

#include <stdlib.h>
#include <string.h>

static bool is_among_set_problems(const struct standing *standing)
{
    struct shipping *shipping = standing->shipping;
    const struct spec *spec = standing->version ? standing->version->with_sets : NULL;
    return !shipping_sets_problem(shipping, spec) ||
           shipping_lists(shipping, spec, standing->target);
}

bool selection_has_device(const struct target_filter *filter, const char *device)
{
    return !filter->device || strcasestr(device, filter->device);
}

static bool apply_dispatches(struct standing *standing, const struct dispatches *dispatches,
                             struct error *error)
{
    struct config *values = dispatches->count ? config_from_json(standing->target->problem) : NULL;
    struct dispatch_question question = {values, .asked = standing->allowed};
    for (size_t k = 0; !standing->variant && k < dispatches->count; k++) {
        struct dispatch_standing *dispatch = dispatches->items[k];
        if (!dispatch_is_of(dispatch, standing->target) ||
            !dispatch_has_category(dispatch, dispatch_category_key(values, dispatch->kinds), false))
            continue;
        /* A problem whose names the spec no longer has can have no variant. */
        if (!standing->version || standing->allowed.problem)
            standing->variant = dispatch_choose(dispatch, &question);
        if (standing->variant || !standing->dispatch)
            standing->dispatch = dispatch;
    }
    config_release(values);
    if (!dispatches_cover(dispatches, standing->target)) {
        const struct spec *spec = standing_spec_with_sets(standing);
        standing->lacks_dispatch = spec && spec->dispatch.variants;
        if (standing->lacks_dispatch)
            measurement_release(&standing->winner);
        return true;
    }
    measurement_release(&standing->winner);
    return !standing->variant ||
           standing_find_row(standing, standing->variant->row.config, &standing->winner, error);
}

bool selection_read(struct selection *selection, struct shipping *shipping,
                    const struct target_filter *filter, struct error *error)
{
    *selection = (struct selection){0};
    bool ok =
        standings_judge(&selection->all, shipping,
                        &(struct target_filter){filter->name, .backend = filter->backend}, error);
    for (size_t k = 0; ok && k < selection->all.count; k++) {
        struct standing *standing = &selection->all.items[k];
        const char *name = standing->target->name;
        if (!k || strcmp(name, standing[-1].target->name) != 0)
            ok = dispatches_add(&selection->dispatches, shipping, name, filter->backend, NULL,
                                error);
        ok = ok && apply_dispatches(standing, &selection->dispatches, error);
        if (selection_has_device(filter, standing->target->device) && standing_searched(standing) &&
            is_among_set_problems(standing))
            ARRAY_PUSH(selection->items, selection->count, standing);
    }
    return ok;
}

void selection_release(struct selection *selection)
{
    dispatches_release(&selection->dispatches);
    standings_release(&selection->all);
    free(selection->items);
    *selection = (struct selection){0};
}
