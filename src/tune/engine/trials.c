/*
 * Has what may ship tried, in batches: a batch's jobs all come back before the next is planned, as
 * each failure changes what would ship.
 */
#include <stdlib.h>

#include "choose/size_rules.h"
#include "store/binaries.h"
#include "store/read.h"
#include "tune/engine/stages.h"

static void queue_job(struct engine *engine, enum job_kind kind, struct config *config,
                      const struct config *control)
{
    struct job *job = job_create(kind, engine->options.problem, &config, 1);
    job->control = config_equal(config, control) ? NULL : config_keep(control);
    job_queue_add(&engine->queued, job);
}

static bool has_time(const struct engine *engine)
{
    return engine_seconds_left(engine) + engine->options.time_limit.spare_seconds > 0;
}

bool engine_compiles_beside_trials(const struct engine *engine)
{
    const struct device_info *device = engine->options.revision.device_info;
    return engine->options.trying == TRY_IF_BEST && device && !device->is_cpu;
}

/* The best that may ship already; zeroed if there is none. A probe can rely on it. */
static bool find_tried_leader(struct engine *engine, struct measurement *leader,
                              struct error *error)
{
    return store_leader(engine->options.store, engine->state.revision, NULL, leader, error);
}

bool trials_queue_finalists(struct engine *engine, const struct measurement *leaders, size_t count,
                            const struct config_list *finalists, struct error *error)
{
    struct measurement tried = {0};
    bool ok = !engine->options.trying || find_tried_leader(engine, &tried, error);
    for (size_t k = 0; ok && engine->options.trying && k < count; k++)
        if (!leaders[k].is_tried && config_list_has(finalists, leaders[k].config))
            queue_job(engine, JOB_TRIALS, leaders[k].config, tried.config);
    measurement_release(&tried);
    return ok;
}

bool trials_foresee_sizes(struct engine *engine, struct job *round, struct error *error)
{
    if (!engine_compiles_beside_trials(engine) || engine->rounds.held)
        return true;
    struct to_ship to_ship;
    bool ok = to_ship_find(engine, &to_ship, error);
    for (size_t k = 0; k < to_ship.needed.count; k++)
        config_list_add(&round->sized_next, to_ship.needed.items[k]);
    for (size_t k = 0; k < round->count; k++)
        config_list_add(&round->sized_next, round->measurements[k].config);
    to_ship_release(&to_ship);
    return ok;
}

static struct size_trials *find_size_trials(const struct trial_stage *stage,
                                            const struct config *config)
{
    for (size_t k = 0; k < stage->size_count; k++)
        if (config_equal(stage->sizes[k].config, config))
            return &stage->sizes[k];
    return NULL;
}

/* Says so once in a run, as a configuration that launches nothing never has any. */
static bool asks_for_binaries(struct engine *engine, const struct config *config)
{
    struct config_list *asked = &engine->trials.asked_for_binaries;
    if (config_list_has(asked, config) ||
        store_has_binaries(engine->options.store, engine->state.revision, config))
        return false;
    config_list_add(asked, config);
    return true;
}

enum need { AS_RUNNER_UP, AS_FALLBACK, AS_WINNER };

static void queue_for(struct engine *engine, struct config *config, enum need need,
                      const struct config *control)
{
    const struct engine_options *options = &engine->options;
    struct trial_stage *stage = &engine->trials;
    struct verdict verdict = store_read_verdict(options->store, engine->state.revision, config);
    bool is_started = find_size_trials(stage, config);
    if (!is_started && (!verdict.exists || asks_for_binaries(engine, config)))
        queue_job(engine, JOB_TRIALS, config, control);
    else if (verdict.exists && need && options->sanitizes &&
             !(verdict.trials & 1u << TRIAL_SANITIZER))
        queue_job(engine, JOB_SANITIZE, config, NULL);
    /* One that comes to win after its sizes have failed is still owed its constraint. */
    bool describes = need == AS_WINNER && has_time(engine);
    bool is_due =
        size_verdict_is_due(&verdict.sizes, options->problem->problem) ||
        (options->fresh && !config_list_has(&stage->sized, config)) ||
        (describes && verdict.sizes.outcome == OTHER_SIZES_FAILED && !verdict.sizes.constraint);
    struct size_trials sizes = {options->problem, config_keep(config), .describes = describes};
    sizes.is_stepwise = is_due && !is_started && size_trials_compile_nothing(&sizes);
    if (is_due && !is_started && (need || sizes.is_stepwise))
        ARRAY_PUSH(stage->sizes, stage->size_count, sizes);
    else
        size_trials_release(&sizes);
    size_verdict_release(&verdict.sizes);
}

static bool queue_only_tries(struct engine *engine, struct error *error)
{
    const struct config_list *configs = engine->options.only_tries;
    bool ok = true;
    for (size_t k = 0; ok && k < configs->count; k++) {
        struct measurement row;
        ok = store_find(engine->options.store, engine->state.revision, configs->items[k], &row,
                        error);
        if (row.id && row.status == STATUS_OK)
            queue_for(engine, configs->items[k], AS_FALLBACK, engine->baseline);
        measurement_release(&row);
    }
    return ok;
}

/* Past the time limit, only the winner is tried further; and the next best if there is none. */
static bool plan_batch(struct engine *engine, struct error *error)
{
    struct to_ship to_ship = {0};
    struct measurement tried = {0};
    bool ok = find_tried_leader(engine, &tried, error) && to_ship_find(engine, &to_ship, error);
    if (ok && tried.id && !has_time(engine)) {
        queue_for(engine, tried.config, AS_WINNER, NULL);
    } else if (ok) {
        for (size_t k = 0; k < to_ship.needed.count && (!k || has_time(engine)); k++)
            queue_for(engine, to_ship.needed.items[k], k ? AS_FALLBACK : AS_WINNER, tried.config);
        for (size_t k = 0; k < to_ship.runners_up.count && has_time(engine); k++)
            if (!config_list_has(&to_ship.needed, to_ship.runners_up.items[k]))
                queue_for(engine, to_ship.runners_up.items[k], AS_RUNNER_UP, tried.config);
    }
    measurement_release(&tried);
    to_ship_release(&to_ship);
    return ok;
}

/* The configurations take turns, so that jobs of one size follow each other and share inputs. */
static void queue_size_jobs(struct engine *engine)
{
    for (size_t before = SIZE_MAX; before != engine->queued.count;) {
        before = engine->queued.count;
        for (size_t k = 0; k < engine->trials.size_count; k++) {
            struct size_trials *sizes = &engine->trials.sizes[k];
            sizes->describes &= has_time(engine);
            struct job *job = size_trials_next(sizes);
            if (job)
                job_queue_add(&engine->queued, job);
        }
    }
}

static void end_size_trials(struct trial_stage *stage)
{
    while (stage->size_count)
        size_trials_release(&stage->sizes[--stage->size_count]);
}

/* The baseline's verdict is stored first, as a constraint refers to it. */
static bool store_size_verdicts(struct engine *engine, struct error *error)
{
    struct trial_stage *stage = &engine->trials;
    struct store *store = engine->options.store;
    bool ok = true;
    for (int is_baseline = 1; is_baseline >= 0; is_baseline--) {
        struct verdict baseline =
            store_read_verdict(store, engine->state.revision, engine->baseline);
        bool is_right = !is_baseline && baseline.sizes.outcome == OTHER_SIZES_PASSED;
        for (size_t k = 0; ok && k < stage->size_count; k++) {
            struct size_trials *sizes = &stage->sizes[k];
            if (config_equal(sizes->config, engine->baseline) != is_baseline)
                continue;
            struct size_verdict verdict =
                size_trials_verdict(sizes, is_right ? engine->baseline : NULL);
            ok = store_set_size_verdict(store, engine->state.revision, sizes->config, &verdict,
                                        error);
            config_list_add(&stage->sized, sizes->config);
            size_verdict_release(&verdict);
        }
        size_verdict_release(&baseline.sizes);
    }
    end_size_trials(stage);
    return ok;
}

bool trials_continue(struct engine *engine, struct error *error)
{
    queue_size_jobs(engine);
    return engine->queued.count || store_size_verdicts(engine, error);
}

bool trials_queue_rest(struct engine *engine, struct error *error)
{
    return !engine->options.trying ||
           ((engine->options.only_tries ? queue_only_tries : plan_batch)(engine, error) &&
            trials_continue(engine, error));
}

bool trials_report(struct engine *engine, struct job *job, struct error *error)
{
    struct measurement *row = job->measurements;
    if (job->kind == JOB_VARIATION) {
        if (row->status == STATUS_WRONG_RESULT && !engine->trials.size_of_dissent)
            engine->trials.size_of_dissent = config_keep(job->size);
        size_trials_report(find_size_trials(&engine->trials, row->config), job);
        return true;
    }
    if (row->status != STATUS_OK && config_equal(row->config, engine->rounds.winner)) {
        config_release(engine->rounds.winner);
        engine->rounds.winner = NULL;
    }
    if (row->status != STATUS_OK)
        return engine_commit(engine, job, row, 1, error);
    return store_pass_trials(engine->options.store, engine->state.revision, row->config,
                             row->trials, error) &&
           store_add_binaries(engine->options.store, engine->state.revision, row, error);
}

void trials_release(struct trial_stage *stage)
{
    end_size_trials(stage);
    free(stage->sizes);
    config_list_release(&stage->sized);
    config_list_release(&stage->asked_for_binaries);
    config_release(stage->size_of_dissent);
}
