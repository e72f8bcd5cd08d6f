/* How far a reference's output moves when its random inputs move by about a rounding error. */
#include <math.h>

#include "measure/plan/trial_inputs.h"
#include "measure/worker/candidate.h"
#include "measure/worker/reference_outputs.h"

/* Among few numbers, all may happen to move little, so those get more runs. */
enum { RUNS_FOR_MANY = 2, RUNS_FOR_FEW = 4, MANY_NUMBERS = 64 };

static const double MARGIN = 1.5;

struct nudged_run {
    struct recipe recipe;
    struct contents contents;
    struct reference_outputs outputs; /* to be released if it has `inputs` */
};

static bool run_nudged(struct candidate *candidate, size_t check, unsigned nudge,
                       struct nudged_run *run, struct error *error)
{
    struct arena *arena = &candidate->arena;
    struct variation variation = candidate->plan->variation;
    variation.nudge = nudge;
    run->contents.binding = &run->recipe.tuned.binding;
    bool ok = recipe_create(arena, plan_vary(arena, candidate->plan, variation),
                            candidate->asked->config, &run->recipe, error) &&
              reference_outputs_create(&run->outputs, &run->contents, &run->recipe, check,
                                       candidate->writable, error) &&
              expected_run_reference(candidate, &run->outputs, error);
    contents_release(&run->contents);
    return ok;
}

/* Both measures count, so that a large number that moves much does not excuse the small ones. */
static void add_differences(struct candidate *candidate, size_t check, const struct array *a,
                            const struct array *b)
{
    struct profile *profile = candidate->expected[check]->attachment;
    for (size_t index = 0; index < profile->field_count; index++) {
        struct field field = profile->fields[index].field;
        struct excess *most = &profile->fields[index].sensitivity;
        struct tolerance tolerance = validate_tolerance(candidate, check, index);
        for (size_t k = 0; number_is_real(field.number) && k < field.count; k++) {
            size_t at = field_offset(field, k);
            double one = number_load(field.number, a->bytes + at).real;
            double other = number_load(field.number, b->bytes + at).real;
            double moved = MARGIN * fabs(one - other);
            double limit = tolerance.atol + tolerance.rtol * fmin(fabs(one), fabs(other));
            if (isfinite(moved) && moved > 0)
                *most = (struct excess){fmax(most->absolute, moved),
                                        fmax(most->relative, 1 + moved / limit)};
        }
    }
}

/*
 * Nudged runs are compared with each other, and not with the expected output: in a check, that may
 * come from an earlier revision's baseline.
 */
bool expected_find_sensitivity(struct candidate *candidate, size_t check, struct error *error)
{
    struct profile *profile = candidate->expected[check]->attachment;
    size_t argument = candidate->recipe.checks[check].validator.argument;
    if (profile->has_sensitivity ||
        !(trial_inputs_that_apply(&candidate->recipe.tuned.binding) & 1u << TRIAL_FRESH))
        return true;
    struct nudged_run runs[RUNS_FOR_FEW] = {0};
    unsigned count = profile->numbers < MANY_NUMBERS ? RUNS_FOR_FEW : RUNS_FOR_MANY;
    bool ok = true;
    for (unsigned k = 0; ok && k < count; k++)
        if ((ok = run_nudged(candidate, check, k + 1, &runs[k], error)) && k)
            add_differences(candidate, check, &runs[k - 1].outputs.arrays[argument],
                            &runs[k].outputs.arrays[argument]);
    for (unsigned k = 0; k < count && runs[k].outputs.inputs; k++)
        reference_outputs_release(&runs[k].outputs);
    profile->has_sensitivity = candidate->has_lost_outputs = true;
    if (!ok && error->kind == ERROR_FAULT)
        return false;
    worker_announce(candidate->worker, ACTIVITY_RUNNING,
                    candidate->plan->spec->timing.compile_timeout);
    return true;
}
