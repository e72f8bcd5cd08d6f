#include "output/diff/diff.h"

#include <string.h>

#include "choose/last_two.h"
#include "choose/narrowed.h"
#include "output/diff/parts.h"
#include "output/origin.h"

static bool describe_side(struct diffs *diffs, struct store *store, struct diff_side *side,
                          struct error *error)
{
    struct result result;
    if (!result_read(&diffs->arena, store, side->revision->stored->id, &result, error))
        return false;
    json_t *origin = result_origin(&result, error);
    side->objective = result.objective;
    side->origin = origin;
    return origin && json_array_append_new(diffs->kept, origin) == 0;
}

bool diffs_read(struct diffs *diffs, struct results *results, struct error *error)
{
    *diffs = (struct diffs){.kept = json_array()};
    struct store *store = results->shipping.store;
    const char *latest_at = "";
    for (size_t k = 0; k < results->selection.count; k++) {
        const struct standing *standing = results->selection.items[k];
        struct diff diff = {.heading = results_heading(results, standing->target),
                            .narrowing = narrowed_options(&diffs->arena, standing)};
        diff.is_of_best = standing->dispatch || standing->lacks_dispatch || diff.narrowing;
        struct used_revision two[2];
        if (!last_two_find(&diffs->arena, standing, two, error))
            return false;
        for (int at = OLD; at <= NEW; at++)
            diff.sides[at] = (struct diff_side){two[at].revision, .use = two[at].use};
        const struct diff_side *new = &diff.sides[NEW];
        if (new->revision && strcmp(new->use.latest_at, latest_at) > 0) {
            latest_at = new->use.latest_at;
            diffs->later_change = new->revision->change;
        }
        if (!diff.sides[OLD].revision || !new->revision) {
            diffs->single_count += new->revision != NULL;
            continue;
        }
        if (!describe_side(diffs, store, &diff.sides[OLD], error) ||
            !describe_side(diffs, store, &diff.sides[NEW], error) ||
            !changes_read(diffs, &diff, error) || !times_read(&diffs->arena, &diff, error))
            return false;
        ARENA_PUSH(&diffs->arena, diffs->items, diffs->count, diff);
    }
    return shipping_check(&results->shipping, error);
}

void diffs_release(struct diffs *diffs)
{
    arena_release(&diffs->arena);
    table_release(&diffs->known_places);
    json_decref(diffs->kept);
    *diffs = (struct diffs){0};
}
