/*
 * Without validators the baseline is the reference, and it may be the one that is wrong. So a
 * sample of the configurations that differ from it is compared with each other. If enough of them
 * agree among themselves, the baseline's output is in doubt.
 *
 * On the spec's own inputs, the search has compared every configuration with the baseline. Only the
 * fastest have met it in a trial or at another size, so there a random sample is polled first.
 */
#include <stdlib.h>

#include "base/rng.h"
#include "choose/other_sizes.h"
#include "choose/size_rules.h"
#include "tune/command_text.h"
#include "tune/engine/stages.h"

enum { SAMPLE_SIZE = 12, MOST_REFERENCES = 3 };

struct census {
    struct engine *engine;
    struct rng rng;
    struct config_list sample;
    size_t sampled; /* rows that it was drawn from */
    size_t right;   /* rows that are so on the spec's own inputs */
    unsigned failed_trials;
    bool has_final_row;
};

static bool is_polled(const struct dispute *dispute)
{
    return dispute->trial || dispute->size;
}

static void count_row(const struct measurement *row, void *context)
{
    struct census *census = context;
    const struct dispute *dispute = &census->engine->dispute;
    const struct plan *plan = census->engine->options.problem->plan;
    bool is_right = row->status == STATUS_OK || row->failed_trial;
    census->right += is_right;
    census->has_final_row |= row->phase == PHASE_FINAL;
    if (row->status == STATUS_WRONG_RESULT)
        census->failed_trials |= 1u << row->failed_trial;
    if (is_polled(dispute) ? !is_right : is_right || row->status != STATUS_WRONG_RESULT)
        return;
    if (dispute->size && !other_sizes_meet_constraints(plan->problem, row->config, dispute->size))
        return;
    uint64_t place = rng_below(&census->rng, ++census->sampled);
    if (census->sampled <= SAMPLE_SIZE) {
        config_list_add(&census->sample, row->config);
    } else if (place < SAMPLE_SIZE) {
        config_release(census->sample.items[place]);
        census->sample.items[place] = config_keep(row->config);
    }
}

/* The caller releases its sample. */
static bool take_census(struct engine *engine, struct census *census, struct error *error)
{
    *census = (struct census){engine, .rng = {1}};
    return store_visit_current(engine->options.store, engine->state.revision, count_row, census,
                               error);
}

/* A poll needs a majority: all in it have agreed with the baseline on the spec's own inputs. */
static bool could_outweigh(const struct dispute *dispute, size_t count)
{
    return count >= 2 &&
           (is_polled(dispute) ? 2 * count > dispute->polled
                               : (double)count * dispute->weight >= (double)dispute->agreeing);
}

/* Compares each of the list with `reference`, or with the baseline if that is NULL. */
static void queue_comparisons(struct engine *engine, const struct config_list *configs,
                              const struct config *reference)
{
    const struct dispute *dispute = &engine->dispute;
    const struct task_problem *problem = engine->options.problem;
    for (size_t k = 0; k < configs->count; k++) {
        struct job *job = job_create(JOB_VARIATION, problem, &configs->items[k], 1);
        job->size = config_keep(dispute->size);
        job->reference = reference       ? config_keep(reference)
                         : dispute->size ? size_trials_reference(problem, dispute->size)
                                         : NULL;
        job->chosen_trials = dispute->trial ? 1u << dispute->trial : 0;
        job_queue_add(&engine->queued, job);
    }
}

/* The first of those that are in no camp so far is the next reference. */
static void compare_dissenters(struct engine *engine)
{
    struct dispute *dispute = &engine->dispute;
    struct config_list dissenters = dispute->dissenters;
    dispute->dissenters = (struct config_list){0};
    dispute->references++;
    config_list_release(&dispute->camp);
    queue_comparisons(engine, &dissenters, dissenters.items[0]);
    config_list_release(&dissenters);
}

void dispute_report(struct dispute *dispute, const struct job *job)
{
    const struct measurement *row = job->measurements;
    bool agrees = row->status == STATUS_OK && row->trials == job->chosen_trials;
    if (agrees && dispute->references)
        config_list_add(&dispute->camp, row->config);
    else if (agrees)
        dispute->agreeing++;
    else if (row->status == STATUS_WRONG_RESULT &&
             !(dispute->references && config_equal(row->config, job->reference)))
        config_list_add(&dispute->dissenters, row->config);
}

static void collect_pass(const struct measurement *row, void *passes)
{
    struct config_list *list = passes;
    if (row->status == STATUS_OK)
        ARRAY_PUSH(list->items, list->count, config_keep(row->config));
}

static const char *describe_doubt(struct arena *arena, const struct dispute *dispute)
{
    const char *where =
        dispute->trial  ? arena_printf(arena, " with %s", trial_description(dispute->trial))
        : dispute->size ? arena_printf(arena, " at %s", size_text(arena, dispute->size))
                        : "";
    return arena_printf(
        arena,
        "the baseline's output is in doubt%s: %s%.0f configurations give another, and agree on it, "
        "against %zu with the baseline's; add a validator to say which is right\none of them is:%s",
        where, dispute->weight > 1 ? "about " : "", (double)dispute->camp.count * dispute->weight,
        dispute->agreeing, set_options(arena, dispute->camp.items[0]));
}

static bool fail_all(struct engine *engine, const struct config_list *passes, const char *message,
                     struct error *error)
{
    struct job *job = job_create(JOB_ROUND, engine->options.problem, passes->items, passes->count);
    for (size_t k = 0; k < job->count; k++) {
        job->measurements[k].status = STATUS_WRONG_RESULT;
        job->measurements[k].message = xstrdup(message);
    }
    bool ok = engine_commit(engine, job, job->measurements, job->count, error);
    engine->reason = STOP_BASELINE_IN_DOUBT;
    job_free(job);
    return ok;
}

static bool confine_all(struct engine *engine, const struct config_list *passes,
                        const char *message, struct error *error)
{
    const struct problem *problem = engine->options.problem->problem;
    struct strbuf constraint = {0};
    size_constraint_fix(problem, engine->dispute.size, &constraint);
    struct size_verdict verdict = {OTHER_SIZES_FAILED, size_rules(problem), json_array(),
                                   xstrdup(message), constraint.data};
    bool ok = true;
    for (size_t k = 0; ok && k < passes->count; k++)
        ok = store_set_size_verdict(engine->options.store, engine->state.revision, passes->items[k],
                                    &verdict, error);
    size_verdict_release(&verdict);
    return ok;
}

/* Nothing ships where the baseline is in doubt. */
static bool uphold(struct engine *engine, struct error *error)
{
    struct config_list passes = {0};
    struct arena arena = {0};
    engine->state.doubts_baseline = true;
    bool ok = store_visit_current(engine->options.store, engine->state.revision, collect_pass,
                                  &passes, error) &&
              (engine->dispute.size ? confine_all : fail_all)(
                  engine, &passes, describe_doubt(&arena, &engine->dispute), error);
    config_list_release(&passes);
    arena_release(&arena);
    return ok;
}

void dispute_release(struct dispute *dispute)
{
    config_list_release(&dispute->dissenters);
    config_list_release(&dispute->camp);
    config_release(dispute->size);
    *dispute = (struct dispute){.last_trial = dispute->last_trial};
}

/* Once the comparisons so far are back. If it queues no more, the matter is settled. */
static bool weigh(struct engine *engine, struct error *error)
{
    struct dispute *dispute = &engine->dispute;
    bool ok = true;
    if (could_outweigh(dispute, dispute->camp.count))
        ok = uphold(engine, error);
    else if (dispute->references < MOST_REFERENCES &&
             could_outweigh(dispute, dispute->dissenters.count))
        compare_dissenters(engine);
    if (!engine->queued.count)
        dispute_release(dispute);
    return ok;
}

static bool may_dispute(const struct engine *engine)
{
    return engine->options.trying && engine->options.baseline_is_reference &&
           !engine->options.problem->task->spec->validator_count &&
           engine->reason != STOP_BASELINE_IN_DOUBT;
}

bool dispute_own_inputs(struct engine *engine, struct error *error)
{
    struct dispute *dispute = &engine->dispute;
    if (!may_dispute(engine))
        return true;
    if (!dispute->references) {
        struct census census;
        bool ok = take_census(engine, &census, error);
        dispute->dissenters = census.sample;
        dispute->agreeing = census.right;
        dispute->weight = (double)census.sampled / fmax(1, (double)census.sample.count);
        /* The run that held the final round has settled this already. */
        if (!ok ||
            (census.has_final_row && !engine->state.measured && !engine->options.only_tries)) {
            dispute_release(dispute);
            return ok;
        }
    }
    return weigh(engine, error);
}

/* Sets the next trial in which some configuration has differed or, after those, the size. */
static bool choose_subject(struct engine *engine, struct error *error)
{
    struct dispute *dispute = &engine->dispute;
    struct census census;
    bool ok = take_census(engine, &census, error);
    config_list_release(&census.sample);
    while (ok && !dispute->trial && dispute->last_trial + 1 < TRIAL_SANITIZER)
        if (++dispute->last_trial >= TRIAL_FRESH &&
            census.failed_trials & 1u << dispute->last_trial)
            dispute->trial = dispute->last_trial;
    if (!dispute->trial) {
        dispute->size = engine->trials.size_of_dissent;
        engine->trials.size_of_dissent = NULL;
    }
    return ok;
}

bool dispute_trials(struct engine *engine, struct error *error)
{
    struct dispute *dispute = &engine->dispute;
    if (is_polled(dispute) && !weigh(engine, error))
        return false;
    if (engine->queued.count || !may_dispute(engine))
        return true;
    if (!choose_subject(engine, error))
        return false;
    struct census census = {0};
    bool ok = !is_polled(dispute) || take_census(engine, &census, error);
    dispute->polled = census.sample.count;
    dispute->weight = 1;
    queue_comparisons(engine, &census.sample, NULL);
    config_list_release(&census.sample);
    return ok;
}
