/* Tries a candidate that has passed on the spec's own inputs again, in each of the trials. */
#include <math.h>

#include "measure/plan/score.h"
#include "measure/plan/trial_inputs.h"
#include "measure/worker/candidate.h"

static bool is_new_best(const struct candidate *candidate)
{
    struct measurement scored = {.config = config_keep(candidate->asked->config),
                                 .time_ms = measurement_estimate(&candidate->measurement).median,
                                 .observed = candidate_observed(candidate)};
    json_object_update(scored.observed, candidate->measurement.observed);
    score_measurement(candidate->plan->problem, &scored);
    double cost =
        candidate->plan->spec->objectives->maximize ? -scored.objective : scored.objective;
    measurement_release(&scored);
    return !isnan(cost) && !(cost >= candidate->request->best_cost);
}

unsigned trials_prepare(struct candidate *candidate)
{
    const struct recipe *recipe = &candidate->recipe;
    bool follows_inputs = false;
    candidate->own_profiles =
        arena_alloc(&candidate->arena, recipe->check_count, sizeof(struct profile *));
    for (size_t k = 0; k < recipe->check_count; k++) {
        const struct profile *profile =
            candidate->expected[k] ? candidate->expected[k]->attachment : NULL;
        if (!profile)
            continue;
        candidate->own_profiles[k] =
            arena_copy(&candidate->arena, profile, profile_size(profile->field_count));
        candidate->has_unwritten |= profile_has_unwritten(profile);
        follows_inputs |= recipe->checks[k].validator.reference != REFERENCE_FILE;
    }
    candidate->buffers = (struct buffers){0};
    candidate->measurement.is_tried =
        candidate->asked->trials && (!candidate->asked->only_if_best || is_new_best(candidate));
    if (!candidate->measurement.is_tried)
        return 0;
    return candidate->asked->trials &
           (follows_inputs ? trial_inputs_that_apply(&recipe->tuned.binding)
                           : 1u << TRIAL_SURROUNDINGS);
}

static bool run_in_all_surroundings(struct candidate *tried, struct error *error)
{
    bool ok = true;
    while (ok && candidate_is_ok(tried) && ++tried->surroundings < SURROUNDINGS_COUNT)
        ok = candidate_run(tried, error) && validate_run(tried, error);
    return ok;
}

/* A trial's data must not push the spec's own out of the cache, as every configuration uses those.
 */
static void demote_copies(const struct candidate *tried)
{
    for (size_t k = 0; tried->buffers.start && k < tried->plan->spec->argument_count; k++)
        if (tried->buffers.start[k] &&
            trial_inputs_change(tried->plan, &tried->plan->spec->arguments[k].fill))
            device_cache_demote(tried->buffers.start[k]);
    for (size_t k = 0; tried->expected && k < tried->recipe.check_count; k++)
        if (tried->expected[k])
            device_cache_demote(tried->expected[k]);
}

bool trials_run(struct candidate *candidate, enum trial trial, struct error *error)
{
    struct worker_context *worker = candidate->worker;
    struct candidate tried = {worker,
                              candidate->request,
                              candidate->index,
                              .instruments = candidate->instruments,
                              .parent = candidate,
                              .surroundings = trial == TRIAL_SURROUNDINGS};
    struct variation variation = candidate->plan->variation;
    variation.trial = worker->activity.trial = trial;
    tried.plan = plan_vary(&tried.arena, candidate->plan, variation);
    /* So that the last trial's buffers can make room for this one's. */
    device_cache_begin_request(&worker->cache);
    bool ok = candidate_verify(&tried, error) &&
              (trial != TRIAL_SURROUNDINGS || run_in_all_surroundings(&tried, error));
    if (ok && !candidate_is_ok(&tried))
        candidate_fail(candidate, tried.measurement.status, "%s", tried.measurement.message);
    else if (ok)
        candidate->measurement.trials |= 1u << trial;
    else
        buffers_invalidate(&tried.buffers);
    if (trial != TRIAL_SURROUNDINGS)
        demote_copies(&tried);
    measurement_release(&tried.measurement);
    arena_release(&tried.arena);
    return ok;
}
