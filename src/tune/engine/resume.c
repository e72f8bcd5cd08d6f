/* Resuming: what the database already holds of the engine's revision. */
#include "tune/engine/stages.h"

struct resume {
    struct engine *engine;
    struct revision_standing *standing; /* or NULL */
    json_t *excluded;                   /* the ids of the rows that may not ship */
};

static void count_row(const struct measurement *row, void *context)
{
    struct resume *resume = context;
    struct engine *engine = resume->engine;
    bool is_in_space = space_from_config(engine->options.space, row->config, engine->point);
    struct row_filter rule = standing_filter(resume->standing);
    struct measurement counted = *row;
    if (resume->standing && row->status == STATUS_OK &&
        (is_in_space ? standing_has_failed_since(resume->standing, row)
                     : !rule.accepts(row, rule.context))) {
        json_array_append_new(resume->excluded, json_integer(row->id));
        counted.objective = NAN;
    }
    if (!is_in_space || engine->options.fresh)
        return;
    engine_count(engine, &counted);
    if (!config_equal(row->config, engine->baseline))
        return;
    if (row->status == STATUS_OK)
        engine->stored_pass = config_keep(engine->baseline);
    else if (engine->options.baseline_is_reference)
        engine->reason = STOP_NO_REFERENCE;
}

/* Tells the searcher what is stored, and the store which of that may no longer win. */
bool resume_from_store(struct engine *engine, struct standing *standing, struct error *error)
{
    struct store *store = engine->options.store;
    int64_t revision = engine->state.revision;
    struct resume resume = {engine, .excluded = json_array()};
    for (size_t k = 0; standing->target && k < standing->target->revision_count; k++)
        if (standing->revisions[k].stored->id == revision)
            resume.standing = &standing->revisions[k];
    bool ok = store_visit_current(store, revision, count_row, &resume, error) &&
              (!resume.standing || (shipping_check(standing->shipping, error) &&
                                    store_exclude(store, revision, resume.excluded, error)));
    json_decref(resume.excluded);
    engine->proposed = engine->tally.count;
    if (!engine->stored_pass)
        engine->stored_pass = config_keep(engine->best.config);
    return ok;
}
