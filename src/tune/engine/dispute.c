/*
 * Without validators the baseline is the reference, and it may be the one that is wrong. So if it
 * has failed as many configurations as it has passed, a sample of those is compared with each
 * other. If as many agree among themselves as with the baseline, nothing ships.
 */
#include <stdlib.h>

#include "base/rng.h"
#include "tune/command_text.h"
#include "tune/engine/stages.h"

enum { SAMPLE_SIZE = 12, MOST_REFERENCES = 3 };

struct census {
    struct dispute *dispute;
    struct rng rng;
    bool has_final_row;
};

static void count_row(const struct measurement *row, void *context)
{
    struct census *census = context;
    struct dispute *dispute = census->dispute;
    struct config_list *sample = &dispute->sample;
    census->has_final_row |= row->phase == PHASE_FINAL;
    if (row->status == STATUS_OK || row->failed_trial) {
        dispute->agreeing++;
    } else if (row->status == STATUS_WRONG_RESULT && dispute->differing++ < SAMPLE_SIZE) {
        config_list_add(sample, row->config);
    } else if (row->status == STATUS_WRONG_RESULT) {
        uint64_t place = rng_below(&census->rng, dispute->differing);
        if (place < SAMPLE_SIZE) {
            config_release(sample->items[place]);
            sample->items[place] = config_keep(row->config);
        }
    }
}

/* How many of all that differ a part of the sample stands for. */
static double stands_for(const struct dispute *dispute, size_t count)
{
    return (double)count * (double)dispute->differing / (double)dispute->sample_size;
}

static bool could_outweigh(const struct dispute *dispute, size_t count)
{
    return count >= 2 && stands_for(dispute, count) >= (double)dispute->agreeing;
}

static void collect_pass(const struct measurement *row, void *passes)
{
    struct config_list *list = passes;
    if (row->status == STATUS_OK)
        ARRAY_PUSH(list->items, list->count, config_keep(row->config));
}

static bool fail_all_passes(struct engine *engine, struct error *error)
{
    const struct dispute *dispute = &engine->dispute;
    struct config_list passes = {0};
    struct arena arena = {0};
    bool ok = store_visit_current(engine->options.store, engine->state.revision, collect_pass,
                                  &passes, error);
    const char *message = arena_printf(
        &arena,
        "the baseline's output is in doubt: %s%.0f configurations give another, and agree on it, "
        "against %zu with the baseline's; add a validator to say which is right\none of them is:%s",
        dispute->sample_size < dispute->differing ? "about " : "",
        stands_for(dispute, dispute->camp.count), dispute->agreeing,
        set_options(&arena, dispute->camp.items[0]));
    struct job *job = job_create(JOB_ROUND, engine->options.problem, passes.items, passes.count);
    for (size_t k = 0; k < job->count; k++) {
        job->measurements[k].status = STATUS_WRONG_RESULT;
        job->measurements[k].message = xstrdup(message);
    }
    ok = ok && engine_commit(engine, job, job->measurements, job->count, error);
    engine->reason = STOP_BASELINE_IN_DOUBT;
    job_free(job);
    config_list_release(&passes);
    arena_release(&arena);
    return ok;
}

/* Compares what is left of the sample with its first configuration, that one included. */
static void queue_comparisons(struct engine *engine)
{
    struct config_list sample = engine->dispute.sample;
    engine->dispute.sample = (struct config_list){0};
    engine->dispute.references++;
    config_list_release(&engine->dispute.camp);
    for (size_t k = 0; k < sample.count; k++) {
        struct job *job = job_create(JOB_VARIATION, engine->options.problem, &sample.items[k], 1);
        job->reference = config_keep(sample.items[0]);
        job_queue_add(&engine->queued, job);
    }
    config_list_release(&sample);
}

bool dispute_continue(struct engine *engine, struct error *error)
{
    struct dispute *dispute = &engine->dispute;
    const struct task_problem *problem = engine->options.problem;
    if (!engine->options.trying || !engine->options.baseline_is_reference ||
        problem->task->spec->validator_count)
        return true;
    if (!dispute->references) {
        struct census census = {dispute, .rng = {1}};
        if (!store_visit_current(engine->options.store, engine->state.revision, count_row, &census,
                                 error))
            return false;
        dispute->sample_size = dispute->sample.count;
        /* The run that held the final round has settled this already. */
        if (census.has_final_row && !engine->state.measured)
            return true;
    }
    if (could_outweigh(dispute, dispute->camp.count))
        return fail_all_passes(engine, error);
    if (dispute->references < MOST_REFERENCES && could_outweigh(dispute, dispute->sample.count))
        queue_comparisons(engine);
    return true;
}

void dispute_report(struct dispute *dispute, const struct job *job)
{
    const struct measurement *row = job->measurements;
    if (row->status == STATUS_OK)
        config_list_add(&dispute->camp, row->config);
    else if (!config_equal(row->config, job->reference))
        config_list_add(&dispute->sample, row->config);
}
