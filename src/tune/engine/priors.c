/* Priors: what was measured for other problems, devices and revisions, for a searcher to learn
 * from. */
#include <string.h>

#include "search/space/lookup.h"
#include "store/catalog.h"
#include "tune/engine/stages.h"

enum { RELATIVE_LIMIT = 6, ROW_LIMIT = 24576 /* of all relatives together */ };

/* How far results are trusted that differ from the present search in this way. */
static const double OTHER_REVISION = 0.9, OTHER_PROBLEM = 0.7, OTHER_DEVICE = 0.5,
                    OTHER_OBJECTIVE = 0.8;

struct prior_rows {
    struct engine *engine;
    const struct lookup *lookups;
    uint32_t *points;
    double *costs;
    size_t count;
};

/* A row is of use only if it shares a value with some axis that has a choice. */
static void add_row(const struct config *config, double cost, void *context)
{
    struct prior_rows *rows = context;
    struct engine *engine = rows->engine;
    const struct axis *axes = space_axes(engine->options.space);
    size_t axis_count = space_axis_count(engine->options.space),
           size = axis_count * sizeof(uint32_t);
    bool is_of_use = false;
    for (size_t k = 0; k < axis_count; k++) {
        if (!lookup_find_equal(&rows->lookups[k], config_get_at(config, k, axes[k].name),
                               &engine->point[k]))
            engine->point[k] = SEARCH_NO_INDEX;
        is_of_use |= engine->point[k] != SEARCH_NO_INDEX && axes[k].count > 1;
    }
    if (!is_of_use)
        return;
    rows->points = arena_grow(&engine->arena, rows->points, rows->count, size);
    memcpy(rows->points + rows->count * axis_count, engine->point, size);
    ARENA_PUSH(&engine->arena, rows->costs, rows->count, cost);
}

static double likeness(const struct relative *relative)
{
    double other =
        (relative->same_problem ? 1 : OTHER_PROBLEM) * (relative->same_device ? 1 : OTHER_DEVICE);
    return fmin(other, OTHER_REVISION) * (relative->same_objective ? 1 : OTHER_OBJECTIVE);
}

bool priors_find(struct engine *engine, struct search_options *searcher, size_t *row_count,
                 struct error *error)
{
    const struct engine_options *options = &engine->options;
    struct relative relatives[RELATIVE_LIMIT];
    size_t count, axis_count = space_axis_count(options->space);
    if (!store_relatives(options->store, &options->revision, RELATIVE_LIMIT, relatives, &count,
                         error))
        return false;
    struct lookup *lookups = arena_alloc(&engine->arena, axis_count, sizeof *lookups);
    for (size_t k = 0; count && k < axis_count; k++)
        lookups[k] = lookup_make(&engine->arena, &space_axes(options->space)[k]);
    struct search_prior *priors = arena_alloc(&engine->arena, count, sizeof *priors);
    searcher->priors = priors;
    for (size_t k = 0; k < count; k++) {
        struct prior_rows rows = {engine, .lookups = lookups};
        size_t limit = (ROW_LIMIT - *row_count) / (count - k);
        if (!store_visit_relative(options->store, &relatives[k], limit, add_row, &rows, error))
            return false;
        if (rows.count < 2)
            continue; /* it ranks nothing */
        priors[searcher->prior_count++] =
            (struct search_prior){rows.points, rows.costs, rows.count, likeness(&relatives[k])};
        *row_count += rows.count;
    }
    return true;
}
