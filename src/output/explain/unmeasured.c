/* A problem that a dispatch serves by its estimates, so that there is no time to explain. */
#include <math.h>

#include "choose/pick.h"
#include "output/explain/text.h"
#include "spec/range.h"

/* Of the sizes at which the variant serves and was measured; NULL if there is none. */
static const struct problem *find_nearest(const struct standings *all,
                                          const struct dispatch_standing *dispatch, size_t variant,
                                          const struct problem *asked)
{
    const struct problem *nearest = NULL;
    double least = INFINITY;
    for (const struct standing *each = all->items; each < all->items + all->count; each++) {
        bool serves = each->dispatch == dispatch && each->winner.id && each->variant &&
                      each->variant->variant == variant;
        double distance = serves ? pick_distance(asked, each->allowed.problem) : 0;
        if (distance > 0 && distance < least) {
            least = distance;
            nearest = each->allowed.problem;
        }
    }
    return nearest;
}

static const char *describe(struct arena *arena, const struct results *results,
                            const struct dispatch_standing *dispatch)
{
    const struct spec *spec = dispatch->version ? dispatch->version->with_sets : NULL;
    const struct problem *asked;
    size_t count;
    struct error is_no_single_problem;
    if (!spec || !selection_has_device(&results->filter, dispatch->stored->device) ||
        !range_require_none(spec, &is_no_single_problem) ||
        !problem_list(arena, spec, dispatch->info, &asked, &count, &is_no_single_problem) ||
        count != 1)
        return NULL;
    struct dispatch_question question = {problem_values(arena, asked),
                                         .asked = allowed_for(arena, asked)};
    const struct tried_variant *tried = dispatch_choose(dispatch, &question);
    if (!tried)
        return NULL;
    const struct problem *nearest =
        find_nearest(&results->selection.all, dispatch, tried->variant, asked);
    const char *text = arena_printf(
        arena,
        "ktune: on %s, the dispatch serves %s with variant %zu (%s), which was not measured there",
        shown_text(arena, dispatch->stored->device), shown_config(arena, question.values),
        tried->variant, shown_config(arena, tried->row.config));
    return nearest ? arena_printf(arena,
                                  "%s\nThe nearest size at which `ktune explain` can show it is %s",
                                  text, shown_config(arena, problem_values(arena, nearest)))
                   : text;
}

const char *explain_unmeasured(struct arena *arena, const struct results *results)
{
    const struct dispatches *dispatches = &results->selection.dispatches;
    const char *lines = "";
    for (size_t k = 0; k < dispatches->count; k++) {
        const char *text = describe(arena, results, dispatches->items[k]);
        lines = text ? shown_joined(arena, lines, "\n", text) : lines;
    }
    return *lines ? lines : NULL;
}
