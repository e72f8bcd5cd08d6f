/*
 * The final rounds. The least of many noisy times is partly luck, so the leaders are timed again,
 * in turn, until the best of all is one that has been through such a round.
 *
 * A kernel's time depends on the GPU's clocks. While an application runs the leader between the
 * samples, the clocks follow the power that the leader draws. A configuration that wins under
 * another's clocks may be far slower under its own, so its row is provisional, and it must win
 * another round as the leader.
 */
#include <stdlib.h>

#include "store/drift_factor.h"
#include "store/ties.h"
#include "tune/engine/stages.h"

enum { MOST_FINALISTS = 8, USUAL_FINALISTS = 3, MOST_ROUNDS = 4, MOST_REPEATS = 8 };

/* How far behind the best a leader may be: to be among the usual finalists, or the further ones. */
static const double USUAL_MARGIN = 0.5, CLOSE_MARGIN = 0.08;

/* A run this short is cheap to repeat, and one stall can put it any distance behind. */
static const double SHORT_RUN_MS = 1;

static const double SHORTEST_ROUND_SECONDS = 0.02;

static bool was_timed_as_leader(const struct engine *engine, const struct measurement *row)
{
    return engine->options.leader_sets_clocks && has_won_final_round(row);
}

static double sustained_ms(const struct measurement *row)
{
    return measurement_sustained_ms(row) / measurement_drift(row);
}

static bool is_finalist(const struct measurement *leaders, size_t rank)
{
    bool usual = rank < USUAL_FINALISTS;
    return (usual && leaders[rank].time_ms < SHORT_RUN_MS) ||
           sustained_ms(&leaders[rank]) <= (1 + CLOSE_MARGIN) * sustained_ms(leaders) ||
           fabs(leaders[rank].objective - leaders->objective) <=
               (usual ? USUAL_MARGIN : CLOSE_MARGIN) * fabs(leaders->objective);
}

/*
 * One that was timed as the leader stays out, as its new time would be provisional. The last
 * round's winner always takes part: if the device was slow in that round, its new time has put it
 * behind configurations that it has not met.
 */
static struct config_list choose_finalists(const struct engine *engine,
                                           const struct measurement *leaders, size_t count)
{
    struct config_list finalists = {0};
    for (size_t rank = 0;
         rank < count && finalists.count < MOST_FINALISTS && is_finalist(leaders, rank); rank++)
        if (rank == 0 || !was_timed_as_leader(engine, &leaders[rank]))
            config_list_add(&finalists, leaders[rank].config);
    const struct config *winner = engine->rounds.winner;
    if (winner && !config_list_has(&finalists, winner)) {
        if (finalists.count == MOST_FINALISTS)
            config_release(finalists.items[--finalists.count]);
        config_list_add(&finalists, winner);
    }
    return finalists;
}

/* The best leader that is no finalist. One configuration alone cannot show a device to be bad. */
static const struct config *choose_control(const struct config_list *finalists,
                                           const struct measurement *leaders, size_t count)
{
    for (size_t k = 0; k < count; k++)
        if (!config_list_has(finalists, leaders[k].config))
            return leaders[k].config;
    return finalists->count > 1 ? finalists->items[0] : NULL;
}

/* Times that drift could keep the rounds going, so in the end any of this run will do. */
static bool has_won(const struct engine *engine, const struct measurement *leader)
{
    const struct final_rounds *rounds = &engine->rounds;
    /* An earlier run's round stands, unless this run has measured new configurations. */
    bool has_met_all = rounds->held
                           ? leader->id >= rounds->since
                           : !engine->state.measured && !engine->options.repeats_final_round;
    return leader->phase == PHASE_FINAL &&
           (has_met_all || (rounds->held >= MOST_ROUNDS && leader->id >= rounds->first_row) ||
            (rounds->held && was_timed_as_leader(engine, leader)));
}

/* How many of the leaders there is time for. Only the first round may use the spare seconds. */
static size_t affordable(const struct engine *engine, const struct measurement *leaders,
                         size_t count)
{
    const struct time_limit *limit = &engine->options.time_limit;
    double left = engine_seconds_left(engine) + (engine->rounds.held ? 0 : limit->spare_seconds);
    size_t taken = 0;
    while (taken < count && (left -= limit->finalist_runs * leaders[taken].time_ms / 1000) > 0)
        taken++;
    return taken;
}

static bool queue_round(struct engine *engine, struct config_list *finalists,
                        const struct config *control, struct error *error)
{
    if (!drift_add_rivals(engine, finalists, error))
        return false;
    /* Only the gauge can tell how the round's times compare with all the others. */
    const struct drift_watch *watch = &engine->drift.watch;
    bool has_joined = drift_watch_has_seen(watch) &&
                      drift_add_gauge(engine, finalists, engine_seconds_left(engine) / 4);
    config_release(engine->rounds.gauge);
    engine->rounds.gauge = has_joined ? config_keep(watch->gauge.config) : NULL;
    struct job *round =
        job_create(JOB_ROUND, engine->options.problem, finalists->items, finalists->count);
    round->best_cost = &engine->drift.cost_to_beat;
    round->samples = engine->options.round_samples;
    round->settles_ties = true;
    round->control = config_keep(control);
    /* Half of what is left, as another configuration may lead afterwards. */
    double left = engine_seconds_left(engine);
    round->seconds = isfinite(left) ? fmax(left / 2, SHORTEST_ROUND_SECONDS) : 0;
    job_queue_add(&engine->queued, round);
    return trials_foresee_sizes(engine, round, error);
}

/*
 * Queues a round, or first the trials that its finalists lack. It queues nothing if the first of
 * the leaders is the winner, or there is no time for a round.
 */
static bool queue_next_round(struct engine *engine, const struct measurement *leaders, size_t count,
                             struct error *error)
{
    struct final_rounds *rounds = &engine->rounds;
    size_t most = affordable(engine, leaders, count);
    bool is_repeat = most && has_won(engine, leaders);
    if (!most || (is_repeat && (!leaders->is_provisional || rounds->repeats == MOST_REPEATS)))
        return true;
    struct config_list finalists = choose_finalists(engine, leaders, most);
    bool ok = trials_queue_finalists(engine, leaders, count, &finalists, error);
    struct job *reading = ok && !engine->queued.count ? drift_next(engine, true) : NULL;
    if (reading)
        job_queue_add(&engine->queued, reading);
    if (ok && !engine->queued.count) {
        ok = queue_round(engine, &finalists, choose_control(&finalists, leaders, count), error);
        rounds->repeats += is_repeat;
        rounds->held++;
    }
    config_list_release(&finalists);
    return ok;
}

bool final_rounds_continue(struct engine *engine, struct error *error)
{
    struct measurement *leaders = NULL;
    size_t count = 0;
    engine->progress.stage = STAGE_FINAL;
    bool ok = trials_continue(engine, error) &&
              (engine->queued.count || engine->options.only_tries ||
               (engine_leaders(engine, MOST_FINALISTS + 1, &leaders, &count, error) &&
                queue_next_round(engine, leaders, count, error))) &&
              (engine->queued.count || trials_queue_rest(engine, error)) &&
              (engine->queued.count || engine_yardsticks_queue_round(engine, error));
    measurements_free(leaders, count);
    return ok;
}

/*
 * A row is left out if it is stored already. So is a refused launch of any finalist but the first,
 * which may only have found the device's memory taken by the others.
 */
static bool needs_storing(const struct job *round, size_t index)
{
    const struct measurement *row = &round->measurements[index];
    return !row->id && (index == 0 || row->status != STATUS_LAUNCH_FAILED);
}

bool engine_report_failures(struct engine *engine, struct job *job, struct error *error)
{
    bool ok = true;
    for (size_t k = 0; ok && job->kind == JOB_ROUND && k < job->count; k++)
        if (job->measurements[k].status != STATUS_OK && needs_storing(job, k))
            ok = engine_commit(engine, job, &job->measurements[k], 1, error);
    return ok;
}

bool final_rounds_report(struct engine *engine, struct job *round, struct error *error)
{
    size_t kept = 0;
    drift_judge_round(engine, round);
    for (size_t k = 0; k < round->count; k++) {
        struct measurement *row = &round->measurements[k];
        if (k > 0 && row->status == STATUS_OK && engine->options.leader_sets_clocks) {
            row->is_provisional = true;
            free(row->message);
            row->message = xstrdup("timed while another configuration led");
        }
        if (needs_storing(round, k) &&
            !(row->status == STATUS_OK && config_equal(row->config, engine->rounds.gauge)))
            round->measurements[kept++] = *row;
        else
            measurement_release(row);
    }
    round->count = kept;
    if (!engine_commit(engine, round, round->measurements, kept, error))
        return false;
    const struct measurement *winner = NULL;
    for (const struct measurement *row = round->measurements; row < round->measurements + kept;
         row++)
        if (row->status == STATUS_OK &&
            engine_cost(engine, row) < (winner ? engine_cost(engine, winner) : INFINITY))
            winner = row;
    config_release(engine->rounds.winner);
    engine->rounds.winner = winner ? config_keep(winner->config) : NULL;
    engine->rounds.since = kept ? round->measurements->id : 0;
    engine->rounds.winner_ms = winner ? measurement_corrected_ms(winner) : NAN;
    if (!engine->rounds.first_row)
        engine->rounds.first_row = engine->rounds.since;
    return true;
}
