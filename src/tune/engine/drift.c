/*
 * What the engine does about a device whose speed drifts. Each row is stored with the factor of the
 * reading before it, so the store, the searcher and the tally all compare corrected costs.
 *
 * If the next reading differs, the change came somewhere among the rows in between. The searcher
 * then gets the worse cost for each. Those that would lead at the better one are in doubt, and are
 * retimed: in a short round with the gauge, which gives that round's factor.
 */
#include <stdlib.h>

#include "search/answers.h"
#include "store/drift_factor.h"
#include "store/read.h"
#include "tune/engine/stages.h"

enum { MOST_RETIMED_AT_ONCE = 7, LEADERS_RETIMED_AFTER_SWINGS = 21 };

/* The cost of a whole row, were its time this and the device steady. */
static double cost_at(const struct engine *engine, const struct measurement *row, double time_ms)
{
    struct measurement scored = {.config = config_keep(row->config),
                                 .time_ms = time_ms,
                                 .observed = json_copy(row->observed)};
    measurement_set_drift(&scored, 1);
    engine->options.objective.score(&scored, engine->options.objective.context);
    double cost = engine_cost(engine, &scored);
    measurement_release(&scored);
    return cost;
}

static bool find_row(struct engine *engine, const struct config *config, struct measurement *row,
                     struct error *error)
{
    *row = (struct measurement){0};
    return !config || store_find(engine->options.store, engine->state.revision, config, row, error);
}

static bool is_pass(const struct measurement *row)
{
    return row->id && row->status == STATUS_OK;
}

bool drift_open(struct engine *engine, struct error *error)
{
    const struct engine_options *options = &engine->options;
    if (!options->corrects_drift)
        return drift_follow_best(engine, error);
    struct drift_watch *watch = &engine->drift.watch;
    watch->is_on_cpu = options->revision.device_info->is_cpu;
    watch->planned = engine->progress.planned;
    /* Stored rows compete even if they all lie outside this run's space. */
    struct measurement row = {0};
    bool ok = options->fresh ||
              (engine->stored_pass
                   ? find_row(engine, engine->stored_pass, &row, error)
                   : store_leader(options->store, engine->state.revision, NULL, &row, error));
    if (is_pass(&row))
        drift_watch_resume(watch, options->problem, &row);
    measurement_release(&row);
    return ok && drift_follow_best(engine, error);
}

bool drift_follow_best(struct engine *engine, struct error *error)
{
    double factor = drift_watch_slowest(&engine->drift.watch);
    engine->drift.cost_to_beat = engine->tally.best_cost;
    if (factor == 1 || !engine->best.config)
        return true;
    struct measurement best;
    bool ok = find_row(engine, engine->best.config, &best, error);
    if (is_pass(&best))
        engine->drift.cost_to_beat =
            cost_at(engine, &best, factor * measurement_corrected_ms(&best));
    measurement_release(&best);
    return ok;
}

/* Gives the searcher a new cost. True if the tally may rest on the old one, or should on this. */
static bool revise(struct engine *engine, const struct measurement *row, double cost)
{
    if (!space_from_config(engine->options.space, row->config, engine->point))
        return false;
    double before = search_cost(engine->search, engine->point);
    search_tell(engine->search, engine->point,
                (struct outcome){row->status, cost, row->compile_ms, row->time_ms});
    return fmin(before, cost) <= engine->tally.cost_at_last_gain;
}

/* Counts the searcher's answers again. A target or a patience may turn out not to be reached. */
static bool recount(struct engine *engine, struct error *error)
{
    struct tally tally = {.best_cost = NAN};
    const uint32_t *point, *best_point = NULL;
    for (size_t k = 0; (point = search_answered_point(engine->search, k)); k++)
        if (tally_add(&tally, search_cost(engine->search, point)))
            best_point = point;
    tally.count = engine->tally.count;
    engine->tally = tally;
    engine->drift.has_recounted = true;
    struct config *config = best_point ? space_to_config(engine->options.space, best_point) : NULL;
    struct measurement best;
    bool ok = find_row(engine, config, &best, error);
    engine_set_best(engine, &best);
    measurement_release(&best);
    config_release(config);
    return ok;
}

static bool judge_span(struct engine *engine, const struct drift_span *span, struct error *error)
{
    struct measurement *rows = xcalloc(span->count + 1, sizeof *rows);
    bool ok = true, is_tally_stale = false;
    for (size_t k = 0; ok && k < span->count; k++) {
        struct measurement *row = &rows[k];
        if ((ok = find_row(engine, span->rows[k].config, row, error)) && is_pass(row))
            is_tally_stale |= revise(engine, row,
                                     fmax(cost_at(engine, row, row->time_ms / span->least),
                                          cost_at(engine, row, row->time_ms / span->most)));
    }
    ok = ok && (!is_tally_stale || recount(engine, error));
    double margin = drift_watch_resolution(&engine->drift.watch);
    for (const struct measurement *row = rows; ok && row < rows + span->count; row++) {
        if (!is_pass(row))
            continue;
        double fast = cost_at(engine, row, row->time_ms / span->most / margin),
               slow = cost_at(engine, row, row->time_ms / span->least * margin);
        if (fast != slow && fmin(fast, slow) <= engine->tally.best_cost)
            config_list_add(&engine->drift.doubted, row->config);
    }
    measurements_free(rows, span->count);
    return ok;
}

bool drift_report_reading(struct engine *engine, struct job *reading, struct error *error)
{
    struct drift_span span = drift_watch_report(&engine->drift.watch, reading);
    bool ok = judge_span(engine, &span, error) && drift_follow_best(engine, error);
    drift_span_release(&span);
    return ok;
}

bool drift_doubt_leaders(struct engine *engine, struct error *error)
{
    const struct drift_watch *watch = &engine->drift.watch;
    struct measurement *leaders = NULL;
    size_t count = 0;
    bool ok = watch->reversals < REVERSALS_OF_SWING ||
              engine_leaders(engine, LEADERS_RETIMED_AFTER_SWINGS, &leaders, &count, error);
    for (const struct measurement *row = leaders; row && row < leaders + count; row++)
        if (row->phase == PHASE_SEARCH &&
            cost_at(engine, row, row->time_ms / watch->most) < engine_cost(engine, leaders))
            config_list_add(&engine->drift.doubted, row->config);
    measurements_free(leaders, count);
    return ok;
}

bool drift_add_gauge(struct engine *engine, struct config_list *configs, double seconds)
{
    const struct gauge *gauge = &engine->drift.watch.gauge;
    double ms = gauge->corrected_ms * drift_watch_slowest(&engine->drift.watch);
    if (!gauge->config || config_list_has(configs, gauge->config) ||
        engine->options.time_limit.finalist_runs * ms / 1000 > seconds)
        return false;
    config_list_add(configs, gauge->config);
    return true;
}

enum { RIVALS_OF_EACH_KIND = 2 };

/* The best by uncorrected cost: of the rows of earlier runs, and of this run's. */
struct rivals {
    const struct engine *engine;
    struct rival {
        struct config *config;
        double cost, time_ms;
    } best[2][RIVALS_OF_EACH_KIND];
};

static bool offer_rival(const struct measurement *row, void *context)
{
    struct rivals *rivals = context;
    int64_t first_row = rivals->engine->drift.first_row;
    struct rival *best = rivals->best[first_row && row->id >= first_row];
    struct rival rival = {config_keep(row->config), cost_at(rivals->engine, row, row->time_ms),
                          row->time_ms};
    for (size_t k = 0; rival.config && k < RIVALS_OF_EACH_KIND; k++)
        if (!best[k].config || rival.cost < best[k].cost) {
            struct rival displaced = best[k];
            best[k] = rival;
            rival = displaced;
        }
    config_release(rival.config);
    return false;
}

bool drift_add_rivals(struct engine *engine, struct config_list *configs, struct error *error)
{
    struct drift *drift = &engine->drift;
    if (!drift_watch_has_seen(&drift->watch) || drift->has_added_rivals)
        return true;
    drift->has_added_rivals = true;
    struct rivals rivals = {.engine = engine};
    struct measurement none;
    bool ok = store_leader(engine->options.store, engine->state.revision,
                           &(struct row_filter){offer_rival, &rivals, .sees_untried = true}, &none,
                           error);
    double seconds = engine_seconds_left(engine) / 4;
    for (size_t k = 0; k < RIVALS_OF_EACH_KIND; k++)
        for (size_t kind = COUNT_OF(rivals.best); kind-- > 0;) {
            const struct rival *rival = &rivals.best[kind][k];
            seconds -= engine->options.time_limit.finalist_runs * rival->time_ms / 1000;
            if (rival->config && seconds > 0)
                config_list_add(configs, rival->config);
            config_release(rival->config);
        }
    return ok;
}

/*
 * The last round's winner has beaten all of the rounds so far. Its corrected time must not grow,
 * whatever the gauge says, or one of them could lead again without having beaten it.
 */
void drift_judge_round(struct engine *engine, struct job *round)
{
    struct measurement *rows = round->measurements;
    if (engine->options.corrects_drift)
        drift_watch_take_round(&engine->drift.watch, round);
    double factor = 0;
    for (size_t k = 0; drift_watch_has_seen(&engine->drift.watch) && k < round->count; k++)
        if (config_equal(rows[k].config, engine->rounds.winner) &&
            measurement_corrected_ms(&rows[k]) > engine->rounds.winner_ms)
            factor = rows[k].time_ms / engine->rounds.winner_ms;
    for (size_t k = 0; factor && k < round->count; k++)
        measurement_set_drift(&rows[k], factor);
}

/* The first few in doubt, with the gauge. They stay in the list until they are reported. */
static struct job *retime(struct engine *engine)
{
    struct drift *drift = &engine->drift;
    /* None of them is much slower than the gauge, and the final round needs time too. */
    double seconds = engine_seconds_left(engine) / 4;
    struct config_list configs = {0};
    for (size_t k = 0; k < drift->doubted.count && k < MOST_RETIMED_AT_ONCE; k++)
        config_list_add(&configs, drift->doubted.items[k]);
    struct job *round = NULL;
    if (drift_add_gauge(engine, &configs, seconds / (double)configs.count) ||
        config_list_has(&configs, drift->watch.gauge.config)) {
        round = job_create(JOB_ROUND, engine->options.problem, configs.items, configs.count);
        round->samples = drift_watch_samples(&drift->watch);
        round->control = config_keep(drift->watch.gauge.config);
        round->settles_ties = true;
    }
    config_list_release(&configs);
    return round;
}

struct job *drift_next(struct engine *engine, bool is_last)
{
    struct drift *drift = &engine->drift;
    if (!engine->options.corrects_drift || engine->reason == STOP_NO_REFERENCE)
        return NULL;
    if (!engine->state.jobs_out) {
        drift_watch_forget_readings(&drift->watch);
        drift->is_retiming = false;
    }
    struct job *job = drift_watch_next(&drift->watch, is_last, engine_seconds_left(engine));
    if (!job && drift->doubted.count && !drift->is_retiming && engine_seconds_left(engine) > 0)
        drift->is_retiming = (job = retime(engine));
    if (job) {
        job->best_cost = &drift->cost_to_beat;
        job->owner = drift;
    }
    return job;
}

/* A retimed pass replaces the stored one only if they disagree, as it has few samples. */
static bool take_retimed(struct engine *engine, struct job *round, struct measurement *row,
                         bool *is_tally_stale, struct error *error)
{
    struct measurement stored;
    bool ok = find_row(engine, row->config, &stored, error);
    if (ok && is_pass(&stored)) {
        double ratio = measurement_corrected_ms(row) / measurement_corrected_ms(&stored);
        const struct measurement *counted = &stored;
        if (fmax(ratio, 1 / ratio) > drift_watch_resolution(&engine->drift.watch) &&
            drift_samples_rule_out(row, row->time_ms / ratio)) {
            row->is_provisional = true;
            free(row->message);
            row->message = xstrdup("timed again after a change in the device's speed");
            ok = engine_commit(engine, round, row, 1, error);
            counted = row;
        }
        *is_tally_stale |= ok && revise(engine, counted, engine_cost(engine, counted));
    }
    measurement_release(&stored);
    return ok;
}

static bool take_out(struct config_list *list, const struct config *config)
{
    for (size_t k = 0; k < list->count; k++)
        if (config_equal(list->items[k], config)) {
            config_release(list->items[k]);
            list->items[k] = list->items[--list->count];
            return true;
        }
    return false;
}

static bool report_retimed(struct engine *engine, struct job *round, struct error *error)
{
    drift_watch_take_round(&engine->drift.watch, round);
    bool ok = true, is_tally_stale = false;
    engine->drift.is_retiming = false;
    for (size_t k = 0; ok && k < round->count; k++) {
        struct measurement *row = &round->measurements[k];
        if (take_out(&engine->drift.doubted, row->config) && row->status == STATUS_OK)
            ok = take_retimed(engine, round, row, &is_tally_stale, error);
    }
    return ok && (!is_tally_stale || recount(engine, error)) && drift_follow_best(engine, error);
}

bool drift_report(struct engine *engine, struct job *job, struct error *error)
{
    /* A failure replaces the earlier pass, as in a final round. */
    for (size_t k = 0; k < job->count; k++)
        job->measurements[k].phase = PHASE_FINAL;
    if (job->kind == JOB_ROUND)
        return engine_report_failures(engine, job, error) && report_retimed(engine, job, error);
    return (job_first_pass(job) || engine_commit(engine, job, job->measurements, 1, error)) &&
           drift_report_reading(engine, job, error);
}

void drift_close(struct engine *engine)
{
    drift_watch_close(&engine->drift.watch, engine->options.observer);
    config_list_release(&engine->drift.doubted);
}
