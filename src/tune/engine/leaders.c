/* The best stored rows of a revision that lie in a space. */
#include <stdlib.h>

#include "tune/engine/stages.h"

struct space_filter {
    const struct space *space;
    const struct row_filter *inner; /* or NULL */
    uint32_t *point;                /* scratch */
};

static bool accepts(const struct measurement *row, void *context)
{
    const struct space_filter *filter = context;
    return space_from_config(filter->space, row->config, filter->point) &&
           (!filter->inner || filter->inner->accepts(row, filter->inner->context));
}

bool leader_in_space(struct store *store, int64_t revision, const struct space *space,
                     const struct row_filter *filter, struct measurement *leader,
                     struct error *error)
{
    struct space_filter context = {space, filter,
                                   xcalloc(space_axis_count(space), sizeof(uint32_t))};
    struct row_filter both = {accepts, &context, .sees_excluded = filter && filter->sees_excluded};
    bool ok = store_leader(store, revision, &both, leader, error);
    free(context.point);
    return ok;
}

bool engine_leaders(struct engine *engine, size_t limit, struct measurement **leaders,
                    size_t *count, struct error *error)
{
    const struct engine_options *options = &engine->options;
    struct row_filter filter = {options->stays_in_space ? accepts : NULL,
                                &(struct space_filter){options->space, NULL, engine->point},
                                .sees_untried = true};
    return store_leaders(options->store, engine->state.revision, &filter, limit, leaders, count,
                         error);
}
