/*
 * The winners of earlier revisions. They are measured first, one by one and outside the budget. No
 * other pass is committed before theirs, so a run that ends early cannot put a worse configuration
 * in a winner's place.
 */
#include "store/read.h"
#include "tune/engine/stages.h"

enum { MOST_FORMER_WINNERS = 3 };

struct listing {
    struct engine *engine;
    struct standing *standing;
};

/* This run, or the spec as written, must list its values: an earlier --set no longer holds. */
static bool is_still_listed(const struct measurement *row, void *context)
{
    const struct listing *listing = context;
    struct allowed written = listing->standing->allowed;
    struct arena arena = {0};
    struct config *config = standing_adapt(listing->standing, row->config);
    const struct value *slots = allowed_bind(&arena, written.problem, config);
    bool is_listed = allowed_by_constraints(written.problem->spec, slots);
    for (size_t k = 0; is_listed && k < written.problem->spec->parameter_count; k++)
        is_listed = allowed_offers(written, k, slots);
    is_listed = is_listed ||
                space_from_config(listing->engine->options.space, config, listing->engine->point);
    config_release(config);
    arena_release(&arena);
    return is_listed;
}

/* It is not charged to the budget, and is queued unless this revision has measured it. */
static bool add(struct engine *engine, const struct config *config, struct error *error)
{
    const struct engine_options *options = &engine->options;
    struct measurement stored;
    bool ok = store_find(options->store, engine->state.revision, config, &stored, error);
    bool is_stored = stored.id, is_baseline = config_equal(config, engine->baseline),
         is_in_space = space_from_config(options->space, config, engine->point);
    measurement_release(&stored);
    engine->unbudgeted += !is_baseline && is_in_space && !(is_stored && options->fresh);
    if (is_stored)
        return ok;
    config_list_add(&engine->former.configs, config);
    if (!is_baseline && engine->progress.planned)
        engine->progress.planned += !options->budget.whole || !is_in_space;
    return ok;
}

bool former_winners_find(struct engine *engine, struct standing *standing, struct error *error)
{
    struct row_filter filter = {is_still_listed, &(struct listing){engine, standing},
                                .sees_excluded = true};
    struct config_list found = {0};
    bool ok = true;
    for (size_t k = 0, winners = 0;
         ok && standing->allowed.problem && winners < MOST_FORMER_WINNERS &&
         k < standing->target->revision_count;
         k++) {
        const struct revision_standing *revision = &standing->revisions[k];
        struct measurement winner = {0};
        if (revision->stored->id < engine->state.revision && revision->state != REVISION_FOREIGN)
            ok = store_leader(engine->options.store, revision->stored->id, &filter, &winner, error);
        if (winner.id) {
            struct config *config = standing_adapt(standing, winner.config);
            config_list_add(&found, config);
            config_release(config);
            winners++;
        }
        measurement_release(&winner);
    }
    for (size_t k = 0; ok && k < found.count; k++)
        ok = add(engine, found.items[k], error);
    config_list_release(&found);
    return ok;
}

/* NULL if the searcher has had the configuration already. */
static struct job *claim(struct engine *engine, struct config *config)
{
    if (space_from_config(engine->options.space, config, engine->point)) {
        if (!search_claim(engine->search, engine->point))
            return NULL;
        engine->proposed++;
    }
    return engine_create_job(engine, JOB_SEARCH, &config, 1);
}

static bool record_baseline(struct engine *engine, struct error *error)
{
    struct job *baseline = engine->former.baseline;
    engine->former.baseline = NULL;
    bool ok = !baseline || engine_record(engine, baseline, error);
    job_free(baseline);
    return ok;
}

enum engine_step former_winners_next(struct engine *engine, struct job **job, struct error *error)
{
    struct former_winners *former = &engine->former;
    if (*engine->options.observer->stop)
        return ENGINE_DONE;
    if (engine->state.jobs_out)
        return ENGINE_WAIT;
    while (!engine->reason && former->next < former->configs.count) {
        /* A baseline that is the reference must be seen to work before anything is judged by it. */
        if (engine->options.baseline_is_reference && (*job = claim(engine, engine->baseline)))
            return ENGINE_JOB;
        struct config *config = former->configs.items[former->next++];
        if (config_equal(config, engine->baseline) && !record_baseline(engine, error))
            return ENGINE_FAILED;
        if ((*job = claim(engine, config)))
            return ENGINE_JOB;
    }
    return record_baseline(engine, error) ? ENGINE_DONE : ENGINE_FAILED;
}

bool former_winners_take_baseline(struct engine *engine, struct job *job)
{
    bool holds = engine->stage == AT_FORMER_WINNERS && engine->options.baseline_is_reference &&
                 job->kind == JOB_SEARCH && job_first_pass(job) &&
                 config_equal(job->measurements->config, engine->baseline);
    if (holds)
        engine->former.baseline = job;
    return holds;
}
