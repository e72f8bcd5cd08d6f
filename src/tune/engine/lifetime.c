/* Opening and closing an engine. */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "tune/engine/priors.h"
#include "tune/engine/stages.h"

static bool measure_extent(const struct space *space, struct search_options searcher,
                           double *extent, struct error *error)
{
    searcher.searcher = "exhaustive";
    struct search *whole = search_open(space, &searcher, error);
    if (!whole)
        return false;
    *extent = search_extent(whole);
    search_close(whole);
    return true;
}

static bool open_searcher(struct engine *engine, size_t *prior_rows, struct error *error)
{
    const struct space *space = engine->options.space;
    struct search_options *searcher = &engine->options.searcher;
    struct budget *budget = &engine->options.budget;
    double extent;
    if (!measure_extent(space, *searcher, &extent, error))
        return false;
    budget_complete(budget, searcher, space_size(space).valid, extent);
    searcher->budget = budget->evaluations;
    searcher->timed = budget->seconds > 0;
    searcher->deadline = budget->seconds ? engine->started_at + budget->seconds : 0;
    /* A searcher may end by itself only where the user was told that it would. */
    searcher->patience =
        budget->patience || budget->until_gains_stop ? budget->patience : UINT64_MAX;
    /* A model would only slow down a search that visits everything anyway. */
    if (budget->whole && strcmp(searcher->searcher, "auto") == 0)
        searcher->searcher = "exhaustive";
    return (strcmp(searcher->searcher, "auto") != 0 ||
            priors_find(&engine->arena, &engine->options, searcher, prior_rows, error)) &&
           (engine->search = search_open(space, searcher, error));
}

static void plan_progress(struct engine *engine)
{
    const struct budget *budget = &engine->options.budget;
    double most = fmin(budget->evaluations ? (double)budget->evaluations : INFINITY,
                       search_extent(engine->search));
    if ((budget->evaluations || budget->whole) && most > (double)engine->tally.count &&
        most < 0x1p63)
        engine->progress.planned = (uint64_t)most - engine->tally.count;
}

static bool read_stored(struct engine *engine, struct error *error)
{
    const struct store_revision *revision = &engine->options.revision;
    struct standing standing = {0};
    bool ok = (!engine->options.shipping ||
               standing_find(&standing, engine->options.shipping, revision->name, revision->backend,
                             revision->device, revision->device_info, revision->problem, error)) &&
              resume_from_store(engine, &standing, error);
    plan_progress(engine);
    ok = ok && (engine->options.only_tries || former_winners_find(engine, &standing, error));
    standing_release(&standing);
    return ok;
}

struct outline engine_outline(const struct engine_options *options, uint64_t stored)
{
    return (struct outline){
        .name = options->revision.name,
        .backend = options->revision.backend,
        .device = options->revision.device,
        .searcher = options->searcher.searcher,
        .problem = options->revision.problem,
        .task_problem = options->problem && options->problem->task ? options->problem : NULL,
        .size = space_size(options->space),
        .budget = options->budget,
        .in_groups = options->searcher.group_count > 0,
        .stored = stored,
    };
}

static void announce(const struct engine *engine, size_t prior_rows)
{
    const struct engine_options *options = &engine->options;
    struct outline outline = engine_outline(options, engine->tally.count);
    options->observer->begin(options->observer, &outline);
    size_t priors = options->searcher.prior_count;
    if (!priors)
        return;
    char *note =
        xasprintf("the search learns from %zu results of %zu other %s", prior_rows, priors,
                  priors == 1 ? "problem, device or revision" : "problems, devices or revisions");
    options->observer->note(options->observer, note);
    free(note);
}

struct engine *engine_open(const struct engine_options *options, struct error *error)
{
    struct engine *engine = xmalloc(sizeof *engine);
    *engine = (struct engine){*options, .started_at = clock_seconds(), .tally.best_cost = NAN};
    engine->options.revision.objective = options->objective;
    engine->options.corrects_drift &= !options->only_tries;
    engine->stage = options->only_tries ? AT_DISPUTE : AT_FORMER_WINNERS;
    engine->point = arena_alloc(&engine->arena, space_axis_count(options->space), sizeof(uint32_t));
    space_baseline(options->space, engine->point);
    engine->baseline = space_to_config(options->space, engine->point);
    struct store_run run = {options->revision.name, options->command, options->searcher.searcher,
                            options->searcher.seed};
    size_t prior_rows = 0;
    engine->owns_run =
        !options->run && store_begin_run(options->store, &run, &engine->options.run, error);
    if ((!options->run && !engine->owns_run) || !open_searcher(engine, &prior_rows, error) ||
        !engine_begin_revision(engine, error) || !read_stored(engine, error) ||
        !engine_yardsticks_open(engine, error) || !drift_open(engine, error)) {
        engine_close(engine, false, (struct effort){0}, NULL, error);
        return NULL;
    }
    announce(engine, prior_rows);
    engine->opening_seconds = clock_seconds() - engine->started_at;
    return engine;
}

static bool conclude(struct engine *engine, struct effort effort, struct error *error)
{
    const struct engine_options *options = &engine->options;
    struct measurement winner;
    if (!(options->stays_in_space
              ? leader_in_space(options->store, engine->state.revision, options->space, NULL,
                                &winner, error)
              : store_leader(options->store, engine->state.revision, NULL, &winner, error)))
        return false;
    engine->state.has_winner = winner.id;
    measurement_release(&winner);
    struct conclusion conclusion = {
        .store = engine->options.store,
        .revision = engine->state.revision,
        .baseline = engine->baseline,
        .reason = engine->reason ? engine->reason : STOP_INTERRUPTED,
        .done = engine->state.measured,
        .seconds = clock_seconds() - engine->started_at,
        .searching_seconds = engine->state.searching_seconds,
        .effort = effort,
    };
    return engine->options.observer->conclude(engine->options.observer, &conclusion, error);
}

bool engine_close(struct engine *engine, bool ok, struct effort effort, struct engine_state *state,
                  struct error *error)
{
    struct error later;
    if (!ok)
        engine->reason = STOP_ERROR;
    drift_close(engine);
    /* What was measured before an error is still worth showing. */
    if (ok || engine->state.measured)
        ok &= conclude(engine, effort, ok ? error : &later);
    if (engine->owns_run)
        ok &= store_end_run(engine->options.store, engine->options.run, ok ? error : &later);
    if (state)
        *state = engine->state;
    if (engine->search)
        search_close(engine->search);
    config_release(engine->baseline);
    config_release(engine->best.config);
    config_release(engine->stored_pass);
    config_release(engine->rounds.winner);
    config_release(engine->rounds.gauge);
    config_list_release(&engine->withdrawn);
    config_list_release(&engine->former.configs);
    config_list_release(&engine->yardsticks.rivals);
    job_free(engine->former.baseline);
    job_free(engine->after_probe);
    job_queue_free_jobs(&engine->queued);
    free(engine->stragglers.out);
    dispute_release(&engine->dispute);
    trials_release(&engine->trials);
    arena_release(&engine->arena);
    free(engine);
    return ok;
}
