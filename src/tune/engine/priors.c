#include "tune/engine/priors.h"

#include <stdlib.h>

#include "store/catalog.h"

enum { RELATIVE_LIMIT = 6, ROW_LIMIT = 24576 /* of all relatives together */ };

/* How far results are trusted that differ from the present search in this way. */
static const double OTHER_REVISION = 0.9, OTHER_PROBLEM = 0.7, OTHER_DEVICE = 0.5,
                    OTHER_OBJECTIVE = 0.8;

struct prior_rows prior_rows_start(struct arena *arena, const struct space *space)
{
    struct lookup *lookups = arena_alloc(arena, space_axis_count(space), sizeof *lookups);
    for (size_t k = 0; k < space_axis_count(space); k++)
        lookups[k] = lookup_make(arena, &space_axes(space)[k]);
    return (struct prior_rows){arena, space, .lookups = lookups};
}

/* A row is of use only if it shares a value with some axis that has a choice. */
void prior_rows_add(const struct config *config, double cost, void *rows)
{
    struct prior_rows *self = rows;
    const struct axis *axes = space_axes(self->space);
    size_t axis_count = space_axis_count(self->space);
    uint32_t *point = xmalloc(space_point_size(self->space));
    bool is_of_use = false;
    for (size_t k = 0; k < axis_count; k++) {
        if (!lookup_find_equal(&self->lookups[k], config_get_at(config, k, axes[k].name),
                               &point[k]))
            point[k] = SEARCH_NO_INDEX;
        is_of_use |= point[k] != SEARCH_NO_INDEX && axes[k].count > 1;
    }
    if (is_of_use) {
        self->points =
            arena_grow(self->arena, self->points, self->count, space_point_size(self->space));
        space_copy_point(self->space, self->points + self->count * axis_count, point);
        ARENA_PUSH(self->arena, self->costs, self->count, cost);
    }
    free(point);
}

static double likeness(const struct relative *relative)
{
    double other =
        (relative->same_problem ? 1 : OTHER_PROBLEM) * (relative->same_device ? 1 : OTHER_DEVICE);
    return fmin(other, OTHER_REVISION) * (relative->same_objective ? 1 : OTHER_OBJECTIVE);
}

bool priors_find(struct arena *arena, const struct engine_options *options,
                 struct search_options *searcher, size_t *row_count, struct error *error)
{
    struct relative relatives[RELATIVE_LIMIT];
    size_t count;
    if (!store_relatives(options->store, &options->revision, RELATIVE_LIMIT, relatives, &count,
                         error))
        return false;
    struct prior_rows none =
        count ? prior_rows_start(arena, options->space) : (struct prior_rows){0};
    struct search_prior *priors = arena_alloc(arena, count, sizeof *priors);
    searcher->priors = priors;
    for (size_t k = 0; k < count; k++) {
        struct prior_rows rows = none;
        size_t limit = (ROW_LIMIT - *row_count) / (count - k);
        if (!store_visit_relative(options->store, &relatives[k], limit, prior_rows_add, &rows,
                                  error))
            return false;
        if (rows.count < 2)
            continue; /* it ranks nothing */
        priors[searcher->prior_count++] =
            (struct search_prior){rows.points, rows.costs, rows.count, likeness(&relatives[k])};
        *row_count += rows.count;
    }
    return true;
}
