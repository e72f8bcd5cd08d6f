#include "choose/selection.h"

#include <stdlib.h>
#include <string.h>

static bool is_among_set_problems(const struct standing *standing)
{
    struct shipping *shipping = standing->shipping;
    const struct spec *spec = standing->version ? standing->version->with_sets : NULL;
    for (size_t k = 0; spec && k < shipping->sets.count; k++)
        if (!spec_sets_parameter(spec, shipping->sets.items[k]))
            return shipping_lists(shipping, spec, standing->target);
    return true;
}

bool selection_read(struct selection *selection, struct shipping *shipping,
                    const struct target_filter *filter, struct error *error)
{
    *selection = (struct selection){0};
    if (!standings_judge(&selection->all, shipping,
                         &(struct target_filter){filter->name, .backend = filter->backend}, error))
        return false;
    for (size_t k = 0; k < selection->all.count; k++) {
        struct standing *standing = &selection->all.items[k];
        if ((!filter->device || strcasestr(standing->target->device, filter->device)) &&
            standing_searched(standing) && is_among_set_problems(standing))
            ARRAY_PUSH(selection->items, selection->count, standing);
    }
    return true;
}

void selection_release(struct selection *selection)
{
    standings_release(&selection->all);
    free(selection->items);
    *selection = (struct selection){0};
}
