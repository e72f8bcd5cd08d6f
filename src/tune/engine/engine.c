/* The engine's steps: which stage is asked for a job, and what becomes of a report. */
#include "base/clock.h"
#include "tune/command_text.h"
#include "tune/engine/stages.h"

enum { WRONG_RESULTS_BEFORE_NOTE = 3 };

/* Past a strict time limit, what is on the device has this long to finish. */
static const double GRACE_SECONDS = 1;

const struct engine_state *engine_state(const struct engine *engine)
{
    return &engine->state;
}

double engine_budgeted_seconds(const struct engine *engine)
{
    return clock_seconds() - engine->started_at - engine->state.unbudgeted_seconds;
}

double engine_seconds_left(const struct engine *engine)
{
    double seconds = engine->options.budget.seconds;
    return engine->options.time_limit.is_strict && seconds
               ? seconds - engine_budgeted_seconds(engine)
               : INFINITY;
}

/* However short the time, each problem gets a result, and each run gets further than the last. */
static bool must_finish_one(const struct engine *engine)
{
    return engine->stage == AT_SEARCH && !engine->state.measured &&
           (!engine->tally.count || !engine->options.time_limit.has_made_progress);
}

bool engine_is_overdue(const struct engine *engine)
{
    return !must_finish_one(engine) && !engine->must_finish_batch &&
           engine_seconds_left(engine) < -GRACE_SECONDS;
}

static void show_progress(struct engine *engine, const struct measurement *latest)
{
    struct progress *progress = &engine->progress;
    double budget = engine->options.budget.seconds;
    progress->done = engine->state.measured;
    progress->seconds = clock_seconds() - engine->started_at;
    progress->seconds_left = NAN;
    if (progress->done && progress->planned >= progress->done)
        progress->seconds_left = progress->seconds * (double)(progress->planned - progress->done) /
                                 (double)progress->done;
    if (budget)
        progress->seconds_left =
            fmin(progress->seconds_left, fmax(0, budget - engine_budgeted_seconds(engine)));
    progress->best = engine->best.config ? &engine->best : NULL;
    progress->latest = latest;
    engine->options.observer->advance(engine->options.observer, progress);
}

void engine_show_progress(struct engine *engine)
{
    show_progress(engine, NULL);
}

/* A retracted failure no longer counts. The searcher is told of the job's next run in its place. */
static bool store_failure(struct job *job, bool stands, struct error *error)
{
    struct engine *engine = job->owner;
    const struct measurement *row = job->measurements;
    if (stands || !row->id)
        return !stands || engine_record(engine, job, error);
    engine->state.measured--;
    engine->progress.failed--;
    if (space_from_config(engine->options.space, row->config, engine->point)) {
        engine->tally.count--;
        engine->tally.since_gain -= engine->tally.since_gain > 0;
    }
    return store_retract(engine->options.store, row->id, error);
}

struct job *engine_create_job(struct engine *engine, enum job_kind kind,
                              struct config *const *configs, size_t count)
{
    const struct engine_options *options = &engine->options;
    struct job *job = job_create(kind, options->problem, configs, count);
    job->best_cost = &engine->drift.cost_to_beat;
    job->samples = options->search_samples;
    job->store_failure = kind == JOB_SEARCH ? store_failure : NULL;
    job->trying = kind == JOB_SEARCH ? options->trying : TRY_NOTHING;
    job->settles_ties = kind == JOB_SEARCH;
    job->owner = engine;
    job->in_order = !search_adapts(engine->search);
    engine->state.jobs_out++;
    return job;
}

/*
 * A run that does not start with the baseline first runs a configuration that an earlier run saw
 * pass. Its time sets the default timeout, and the scheduler probes the device with it.
 */
static struct job *probe_first(struct engine *engine, struct job *first)
{
    struct config *config = engine->stored_pass;
    struct job *job = first;
    engine->stored_pass = NULL;
    if (config && (first->kind != JOB_SEARCH ||
                   !config_equal(first->measurements->config, engine->baseline))) {
        engine->after_probe = first;
        job = engine_create_job(engine, JOB_PROBE, &config, 1);
        job->control = config_keep(config);
    }
    config_release(config);
    return job;
}

bool engine_begin_revision(struct engine *engine, struct error *error)
{
    const struct engine_options *options = &engine->options;
    return store_begin_revision(options->store, options->run, &options->revision,
                                &engine->state.revision, error);
}

static bool enter_next_stage(struct engine *engine, struct error *error)
{
    engine->stage++;
    if (engine->stage == AT_SEARCH) {
        engine->state.unbudgeted_seconds =
            clock_seconds() - engine->started_at - engine->opening_seconds;
        return true;
    }
    /* With `defers`, the views keep showing the old revision until this search ends undisturbed. */
    bool is_shown_now = engine->stage == AT_END && engine->options.revision.defers &&
                        !*engine->options.observer->stop;
    engine->options.revision.defers &= !is_shown_now;
    /* This also scores the rows again before the final rounds: another run may have used another
     * objective. */
    if (engine->stage == AT_FINAL_ROUNDS)
        return engine_begin_revision(engine, error) && drift_doubt_leaders(engine, error);
    return !is_shown_now || engine_begin_revision(engine, error);
}

/* The stages after the search work in batches, and are over when they queue no more. */
static enum engine_step next_of_batch(struct engine *engine, struct job **job, struct error *error)
{
    if (*engine->options.observer->stop || engine->reason == STOP_NO_REFERENCE)
        return ENGINE_DONE;
    if (!engine->queued.count && engine->state.jobs_out)
        return engine_is_overdue(engine) ? ENGINE_DONE : ENGINE_WAIT;
    bool (*queue_batch)(struct engine *, struct error *) =
        engine->stage == AT_DISPUTE        ? dispute_own_inputs
        : engine->stage == AT_FINAL_ROUNDS ? final_rounds_continue
                                           : dispute_trials;
    if (!engine->queued.count && !queue_batch(engine, error))
        return ENGINE_FAILED;
    if (!(*job = job_queue_take(&engine->queued)))
        return ENGINE_DONE;
    engine->state.jobs_out++;
    engine->must_finish_batch = (*job)->kind > JOB_ROUND;
    return ENGINE_JOB;
}

enum engine_step engine_next(struct engine *engine, bool has_room, struct job **job,
                             struct error *error)
{
    *job = engine->after_probe;
    engine->after_probe = NULL;
    while (!*job && engine->stage != AT_END) {
        enum engine_step step =
            engine->stage == AT_FORMER_WINNERS ? former_winners_next(engine, job, error)
            : engine->stage == AT_SEARCH       ? search_stage_next(engine, has_room, job, error)
                                               : next_of_batch(engine, job, error);
        if (step == ENGINE_JOB && (*job)->owner != &engine->drift)
            engine_yardsticks_join(engine, *job);
        if (step == ENGINE_JOB)
            *job = probe_first(engine, *job);
        else if (step != ENGINE_DONE)
            return step;
        else if (!enter_next_stage(engine, error))
            return ENGINE_FAILED;
    }
    return *job ? ENGINE_JOB : ENGINE_DONE;
}

void engine_withdrawn(struct engine *engine, size_t count)
{
    engine->state.jobs_out -= count;
}

void engine_set_best(struct engine *engine, const struct measurement *row)
{
    config_release(engine->best.config);
    engine->best = (struct measurement){
        .config = config_keep(row->config), .time_ms = row->time_ms, .objective = row->objective};
}

void engine_count(struct engine *engine, const struct measurement *measurement)
{
    double cost = engine_cost(engine, measurement);
    search_tell(
        engine->search, engine->point,
        (struct outcome){measurement->status, cost, measurement->compile_ms, measurement->time_ms});
    if (tally_add(&engine->tally, cost))
        engine_set_best(engine, measurement);
}

bool engine_store_rows(const struct engine_options *options, int64_t revision,
                       const struct job *job, struct measurement *rows, size_t count,
                       struct error *error)
{
    const struct device_info *device = options->revision.device_info;
    for (size_t k = 0; k < count; k++) {
        options->objective.score(&rows[k], options->objective.context);
        explain_failed_trial(options->problem, NULL, &rows[k]);
        rows[k].needs_trials = options->trying;
    }
    const char *uuid = job->device_uuid || !device ? job->device_uuid : device->uuid;
    return store_add(options->store, options->run, revision, uuid, rows, count, error);
}

bool engine_commit(struct engine *engine, const struct job *job, struct measurement *rows,
                   size_t count, struct error *error)
{
    return engine_store_rows(&engine->options, engine->state.revision, job, rows, count, error);
}

bool engine_record(struct engine *engine, struct job *job, struct error *error)
{
    struct observer *observer = engine->options.observer;
    const struct measurement *row = job->measurements;
    if (row->id)
        return true;
    if (engine->options.corrects_drift)
        drift_watch_take_row(&engine->drift.watch, job);
    if (!stragglers_admit(engine, job))
        return true;
    if (!engine_commit(engine, job, job->measurements, 1, error))
        return false;
    engine->drift.first_row = engine->drift.first_row ? engine->drift.first_row : row->id;
    /* Later problems do not pay for a measurement that could not be cut short. */
    if (must_finish_one(engine))
        engine->state.unbudgeted_seconds += fmax(0, -engine_seconds_left(engine));
    if (space_from_config(engine->options.space, row->config, engine->point))
        engine_count(engine, row);
    engine->state.measured++;
    engine->progress.failed += row->status != STATUS_OK;
    show_progress(engine, row);
    if (row->status == STATUS_WRONG_RESULT &&
        (!engine->best.config || engine->has_stored_pass_failed) &&
        engine->progress.failed == engine->state.measured &&
        ++engine->wrong_results == WRONG_RESULTS_BEFORE_NOTE)
        observer->note(observer, "every configuration so far gives a wrong result: the reference "
                                 "or the tolerance may be at fault");
    if (engine->options.baseline_is_reference && row->status != STATUS_OK &&
        config_equal(row->config, engine->baseline))
        engine->reason = STOP_NO_REFERENCE;
    return !config_equal(row->config, engine->best.config) || drift_follow_best(engine, error);
}

bool engine_report(struct engine *engine, struct job *job, struct error *error)
{
    engine->state.jobs_out--;
    stragglers_remove(&engine->stragglers, job);
    if (former_winners_take_baseline(engine, job))
        return true;
    bool ok = true;
    if (job->owner == &engine->drift)
        ok = drift_report(engine, job, error);
    else if (job->kind == JOB_SEARCH)
        ok = engine_record(engine, job, error);
    else if (job->kind == JOB_ROUND)
        ok = engine_yardsticks_report(engine, job, error);
    else if (engine->stage != AT_FINAL_ROUNDS && job->kind == JOB_VARIATION)
        dispute_report(&engine->dispute, job);
    else if (job->kind != JOB_PROBE)
        ok = trials_report(engine, job, error);
    else if ((engine->has_stored_pass_failed = !job_first_pass(job)))
        ok = engine_commit(engine, job, job->measurements, 1, error);
    else if (engine->options.corrects_drift)
        ok = drift_report_reading(engine, job, error);
    job_free(job);
    return ok;
}
