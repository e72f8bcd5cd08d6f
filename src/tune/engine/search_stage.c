/* The search itself: the baseline, and then what the searcher proposes, until the budget ends. */
#include "base/clock.h"
#include "search/answers.h"
#include "tune/engine/stages.h"

/* Of a strict time limit, final rounds get a fifth, but no more than a few rounds take. */
static const double FINAL_SHARE = 0.2, FINAL_SECONDS = 4, FINAL_RUNS = 100;

static enum stop_reason reason_to_stop(const struct engine *engine)
{
    /* However short the time, a run measures something. */
    double seconds = engine->tally.count ? engine_budgeted_seconds(engine) : 0;
    struct budget budget = engine->options.budget;
    if (engine->options.time_limit.is_strict)
        budget.seconds -= fmin(FINAL_SHARE * budget.seconds,
                               fmax(FINAL_SECONDS, FINAL_RUNS * engine->best.time_ms / 1000));
    if (engine->options.searcher.group_count)
        budget.patience = 0; /* the searcher applies it to each group */
    enum stop_reason reason =
        budget_exhausted(&budget, &engine->tally, engine->options.objective.maximize, seconds);
    return !reason && stragglers_are_surplus(engine) ? STOP_EVALUATIONS : reason;
}

/* Sets `engine->point` to a configuration that is new to the searcher, and lies in the space. */
static bool claim(struct engine *engine, const struct config *config)
{
    return space_from_config(engine->options.space, config, engine->point) &&
           search_claim(engine->search, engine->point);
}

static enum proposal ask(struct engine *engine, struct error *error)
{
    double start = clock_seconds();
    enum proposal proposal = search_ask(engine->search, engine->point, error);
    engine->state.searching_seconds += clock_seconds() - start;
    if (proposal == PROPOSAL_DONE)
        engine->why_no_more =
            engine->options.budget.until_gains_stop ? STOP_NO_GAINS : STOP_SEARCHER_DONE;
    return proposal;
}

/* Once a search has resumed: sets `engine->point` to a proposal that was never measured. */
static bool take_withdrawn(struct engine *engine)
{
    bool is_found = false;
    while (!is_found && engine->withdrawn.count) {
        struct config *config = engine->withdrawn.items[--engine->withdrawn.count];
        is_found = space_from_config(engine->options.space, config, engine->point) &&
                   !search_is_answered(engine->search, engine->point);
        config_release(config);
    }
    engine->proposed -= is_found; /* it is about to be counted again */
    return is_found;
}

static enum engine_step withdraw(struct engine *engine)
{
    struct stragglers *stragglers = &engine->stragglers;
    engine->has_withdrawn = true;
    engine->drift.has_recounted = false;
    while (stragglers->out_count)
        ARRAY_PUSH(engine->withdrawn.items, engine->withdrawn.count,
                   config_keep(stragglers->out[--stragglers->out_count].job->measurements->config));
    return ENGINE_WITHDRAW;
}

/* The last readings may show that it was drift that reached the target, or hid a gain. */
static bool resumes(struct engine *engine)
{
    bool may_resume = engine->reason == STOP_TARGET ||
                      (engine->reason == STOP_NO_GAINS && !engine->options.budget.until_gains_stop);
    if (!may_resume || !engine->drift.has_recounted || reason_to_stop(engine))
        return false;
    engine->reason = STOP_NOT_YET;
    engine->has_withdrawn = false;
    return true;
}

static enum proposal propose(struct engine *engine, bool has_room, enum proposal_origin *origin,
                             struct error *error)
{
    const struct engine_options *options = &engine->options;
    if (!engine->why_no_more && options->budget.evaluations &&
        engine->proposed >= options->budget.evaluations + engine->unbudgeted)
        engine->why_no_more = STOP_EVALUATIONS;
    *origin = FROM_SEARCHER;
    if (has_room && take_withdrawn(engine))
        return PROPOSAL_MADE;
    *origin = AS_SPARE;
    if (engine->why_no_more)
        return engine->why_no_more == STOP_EVALUATIONS && has_room && stragglers_want_spare(engine)
                   ? ask(engine, error)
                   : PROPOSAL_DONE;
    *origin = FROM_ENGINE;
    const struct config *known[] = {options->first, engine->baseline};
    while (engine->known_tried < COUNT_OF(known))
        if (claim(engine, known[engine->known_tried++]))
            return PROPOSAL_MADE;
    if (!has_room)
        return PROPOSAL_WAIT;
    *origin = FROM_SEARCHER;
    enum proposal proposal = ask(engine, error);
    /* Without a budget, `auto` only waits to see whether the last results bring a gain. */
    if (proposal == PROPOSAL_WAIT && options->budget.until_gains_stop &&
        stragglers_can_all_go(engine))
        engine->reason = STOP_NO_GAINS;
    return proposal;
}

static enum engine_step finish(struct engine *engine)
{
    if (!engine->reason && (double)engine->tally.count >= space_size(engine->options.space).valid)
        engine->reason = STOP_WHOLE_SPACE;
    if (!engine->reason)
        engine->reason = *engine->options.observer->stop ? STOP_INTERRUPTED : engine->why_no_more;
    return ENGINE_DONE;
}

/*
 * The first result waits for the baseline's trials, and a GPU's compilers would run out of work. So
 * a long search may spend a little of its budget on proposals that know of no result.
 */
static bool may_look_ahead(const struct engine *engine)
{
    enum { BUDGET_DIVISOR = 10 };
    return engine_compiles_beside_trials(engine) && !engine->state.measured &&
           engine->proposed < engine->options.budget.evaluations / BUDGET_DIVISOR;
}

enum engine_step search_stage_next(struct engine *engine, bool has_room, struct job **job,
                                   struct error *error)
{
    if (!engine->reason)
        engine->reason = reason_to_stop(engine);
    if (*engine->options.observer->stop)
        return finish(engine);
    if (!engine->reason && (*job = drift_next(engine, false))) {
        engine->state.jobs_out++;
        return ENGINE_JOB;
    }
    enum proposal_origin origin = FROM_SEARCHER;
    enum proposal proposal =
        engine->reason ? PROPOSAL_DONE : propose(engine, has_room, &origin, error);
    if (engine->reason && !engine->has_withdrawn)
        return withdraw(engine);
    if (proposal == PROPOSAL_MADE) {
        struct config *config = space_to_config(engine->options.space, engine->point);
        *job = engine_create_job(engine, JOB_SEARCH, &config, 1);
        config_release(config);
        engine->proposed++;
        stragglers_add(&engine->stragglers, *job, origin);
        (*job)->looks_ahead = may_look_ahead(engine);
        return ENGINE_JOB;
    }
    if (proposal == PROPOSAL_ERROR)
        return ENGINE_FAILED;
    if (proposal == PROPOSAL_LATER)
        return ENGINE_THINKING;
    if (engine->state.jobs_out)
        return engine_is_overdue(engine) ? finish(engine) : ENGINE_WAIT;
    if ((*job = drift_next(engine, true))) {
        engine->state.jobs_out++;
        return ENGINE_JOB;
    }
    return resumes(engine) ? ENGINE_THINKING : finish(engine);
}
