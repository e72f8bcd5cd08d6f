/* Computes what each check expects, once for each distinct input, and keeps it on the device. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "measure/worker/candidate.h"
#include "measure/worker/reference_outputs.h"
#include "measure/worker/tolerance.h"

/* Below this, evaluating an expression again costs less than caching its result. */
static const double WORTH_CACHING_SECONDS = 1;

/* Likewise for a trial's reference on the device. */
static const double TRIAL_WORTH_CACHING_SECONDS = 0.1;

static bool run_on_device(struct candidate *candidate, const struct routine *reference,
                          struct reference_outputs *outputs, struct error *error)
{
    struct worker_context *worker = candidate->worker;
    struct contents contents = {.binding = &reference->binding};
    struct buffers buffers;

    bool ok = buffers_prepare(&worker->inspector, &candidate->arena, &contents, &buffers, error) &&
              candidate_load(candidate, reference, error) &&
              buffers_restore(&buffers, NULL, 0, error) &&
              steps_run(&(struct run){&worker->cache, reference, candidate->modules,
                                      .views = buffers.views},
                        error) &&
              validate_guards(candidate, &buffers, error);
    for (size_t k = 0; ok && k < outputs->check_count; k++) {
        const struct check *check = outputs->checks[k];
        size_t argument = check->validator.argument;
        struct view view = buffers.views[argument];
        if (view.size < check->size ||
            strcmp(reference->binding.arguments[argument].type.name, check->type->name) != 0)
            ok = error_set(error, ERROR_INPUT, "its '%s' has another type or size", check->name);
        view.size = check->size;
        ok = ok && worker->cache.backend->download(worker->cache.device, view,
                                                   outputs->arrays[argument].bytes, error);
    }
    if (!ok)
        buffers_invalidate(&buffers);
    contents_release(&contents);
    return ok;
}

/* On other inputs than it was written for, a kernel may loop for ever, so it gets less time. */
static double reference_timeout(const struct candidate *candidate,
                                const struct reference_outputs *outputs)
{
    enum { LEAST_SECONDS = 10, UNKNOWN_SECONDS = 60, FACTOR = 20 };
    double longest = candidate->worker->longest_reference, seconds = REFERENCE_SECONDS;
    if (outputs->checks[0]->reference.steps &&
        plan_has_other_inputs(outputs->inputs->binding->plan))
        seconds = longest ? fmax(LEAST_SECONDS, FACTOR * longest) : UNKNOWN_SECONDS;
    return fmax(seconds, candidate->request->timeout);
}

/* A formula's errors name their own place; the others get the validator's. */
bool expected_run_reference(struct candidate *candidate, struct reference_outputs *outputs,
                            struct error *error)
{
    const struct check *check = outputs->checks[0];
    const struct spec_validator *validator = &check->validator;
    struct array *own = &outputs->arrays[validator->argument];
    bool ok;
    worker_announce(candidate->worker, ACTIVITY_REFERENCE, reference_timeout(candidate, outputs));
    double start = clock_seconds();
    if (validator->reference == REFERENCE_EXPRESSION)
        return contents_compute(outputs->inputs, &validator->expression,
                                outputs->inputs->binding->slots, check->items, own, error);
    if (validator->reference == REFERENCE_FILE)
        ok = array_fill_from_file(own, check->items, validator->file.path, error);
    else if (check->reference.steps)
        ok = run_on_device(candidate, &check->reference, outputs, error);
    else
        ok = host_reference_run(outputs, error);
    if (check->reference.steps)
        candidate->worker->longest_reference =
            fmax(candidate->worker->longest_reference, clock_seconds() - start);
    if (!ok) {
        error_prefix(error, "%s for '%s' failed: ",
                     check->is_of_baseline ? "the baseline, as the reference" : "the reference",
                     check->name);
        place_locate(validator->place, error);
    }
    return ok;
}

/* A baseline's output is always kept: in a check, only the stored revision can make it again. */
static bool is_worth_caching(const struct candidate *candidate, const struct check *check,
                             double seconds)
{
    if (check->validator.reference <= REFERENCE_FILE)
        return seconds > WORTH_CACHING_SECONDS;
    return !plan_has_other_inputs(candidate->plan) || !check->reference.steps ||
           check->is_of_baseline || seconds > TRIAL_WORTH_CACHING_SECONDS;
}

/* Fills the expected output of this check, and of every later one that shares its run. */
static bool compute(struct candidate *candidate, struct contents *contents, size_t first,
                    struct error *error)
{
    const struct recipe *recipe = &candidate->recipe;
    struct reference_outputs outputs;
    bool ok =
        reference_outputs_create(&outputs, contents, recipe, first, candidate->writable, error);
    double start = clock_seconds();
    ok =
        ok && (reference_cache_get(&outputs) || expected_run_reference(candidate, &outputs, error));
    bool worth_caching =
        is_worth_caching(candidate, &recipe->checks[first], clock_seconds() - start);
    if (ok)
        worker_announce(candidate->worker, ACTIVITY_PREPARING, INFINITY);
    if (ok && worth_caching)
        reference_cache_put(&outputs);
    for (size_t k = 0; ok && k < outputs.check_count; k++) {
        const struct check *check = outputs.checks[k];
        const struct array *output = &outputs.arrays[check->validator.argument];
        struct cached_buffer *expected = candidate->expected[check - recipe->checks];
        free(expected->attachment);
        expected->attachment = profile_create(output, check->items);
        ok = inspector_upload(&candidate->worker->inspector, expected, output->bytes, error);
    }
    reference_outputs_release(&outputs);
    return ok;
}

static void note_weaknesses(struct candidate *candidate, const struct check *check,
                            const struct profile *profile)
{
    if (profile->unwritten && number_is_real(profile->fields[0].field.number))
        worker_note(candidate->worker,
                    "the reference leaves %zu of the %zu numbers of '%s' unwritten, "
                    "so kernels must too",
                    profile->unwritten, profile->numbers, check->name);
    if (profile->nans)
        worker_note(candidate->worker,
                    "the reference gives NaN for %zu of the %zu numbers of '%s', first at index "
                    "%zu, so kernels must too",
                    profile->nans, profile->numbers, check->name, profile->first_nan);
    if (tolerance_passes_zeros(profile, check))
        worker_note(candidate->worker,
                    "a kernel that wrote only zeros to '%s' would pass: check its "
                    "reference, its tolerances and the inputs",
                    check->name);
}

static bool is_finite(const struct profile *profile)
{
    return !profile->nans && !profile->infinities;
}

/* Refuses, or warns of, an expected output that cannot tell a right kernel from a wrong one. */
static bool check_reference(struct candidate *candidate, size_t index, struct error *error)
{
    const struct check *check = &candidate->recipe.checks[index];
    const struct profile *profile = candidate->expected[index]->attachment;
    const struct profile *own = candidate->parent ? candidate->parent->own_profiles[index] : NULL;
    const struct variation *variation = &candidate->plan->variation;
    bool is_code = check->validator.reference > REFERENCE_FILE;
    if (is_code && profile->unwritten == profile->numbers) {
        candidate->expected[index] = NULL;
        return (check->is_of_baseline && !variation->reference) ||
               place_error(check->validator.place, error, "the reference never writes '%s'",
                           check->name);
    }
    /* A reference that is not finite on the spec's own inputs means to be so. */
    if (own && is_finite(own) && !is_finite(profile))
        return error_set(error, ERROR_INPUT, "the reference for '%s' is not finite", check->name);
    if (is_code && profile->nans == profile->numbers && !check->is_of_baseline)
        return place_error(check->validator.place, error, "the reference gives NaN for all of '%s'",
                           check->name);
    if (profile->nans && check->is_of_baseline)
        candidate_fail(candidate, STATUS_WRONG_RESULT,
                       "the baseline gives NaN for %s[%zu]; if that is meant, add a validator",
                       check->name, profile->first_nan);
    else if (!variation->trial && !variation->size && !variation->reference)
        note_weaknesses(candidate, check, profile);
    return true;
}

static void note_comparison(struct candidate *candidate)
{
    const struct spec *spec = candidate->plan->spec;
    struct strbuf names = {0};
    for (size_t k = 0; k < candidate->recipe.check_count; k++)
        if (candidate->expected[k])
            strbuf_printf(&names, "%s'%s'", names.length ? ", " : "",
                          candidate->recipe.checks[k].name);
    if (names.length)
        worker_note(candidate->worker,
                    "the spec has no validators, so the baseline's output is the "
                    "reference for %s",
                    names.data);
    else
        worker_note(
            candidate->worker, "no output is compared%s",
            spec->compares_with_baseline
                ? ": the spec has no validators, and the baseline writes no buffer of a fixed size"
                : ", as the spec's validators are empty");
    strbuf_release(&names);
}

bool expected_prepare(struct candidate *candidate, struct contents *contents, struct error *error)
{
    const struct recipe *recipe = &candidate->recipe;
    size_t files = 0;
    for (size_t k = 0; k < recipe->check_count; k++) {
        const struct check *check = &recipe->checks[k];
        bool is_fixed =
            check->validator.reference == REFERENCE_FILE && plan_has_other_inputs(candidate->plan);
        if (is_fixed && ++files == recipe->check_count)
            return error_set(error, ERROR_INPUT, "the expected outputs are files");
        if (is_fixed || !candidate->writable[check->validator.argument])
            continue;
        worker_announce(candidate->worker, ACTIVITY_PREPARING, INFINITY);
        if (!(candidate->expected[k] = device_cache_buffer(
                  &candidate->worker->cache, check->expected, check->size, MEMORY_DEVICE, error)))
            return error_prefix(error, "the expected contents of '%s': ", check->name);
    }
    for (size_t k = 0; k < recipe->check_count; k++)
        if (candidate->expected[k] &&
            !((candidate->expected[k]->ready || compute(candidate, contents, k, error)) &&
              check_reference(candidate, k, error)))
            return false;
    if (candidate->finds_outputs && !candidate->plan->spec->validator_count)
        note_comparison(candidate);
    return true;
}

bool expected_refuse_unwritten(struct candidate *candidate, struct error *error)
{
    for (size_t k = 0; !candidate->request->may_leave_unwritten && candidate->has_expected &&
                       k < candidate->recipe.check_count;
         k++) {
        const struct profile *profile =
            candidate->expected[k] ? candidate->expected[k]->attachment : NULL;
        const char *name = candidate->recipe.checks[k].name;
        if (!profile || !profile_has_unwritten(profile))
            continue;
        if (candidate->measurement.status == STATUS_WRONG_RESULT) {
            worker_announce(candidate->worker, ACTIVITY_REFERENCE, INFINITY);
            return error_set(error, ERROR_INPUT, "the reference leaves part of '%s' unwritten",
                             name);
        }
        if (candidate_is_ok(candidate))
            candidate_fail(candidate, STATUS_WRONG_RESULT,
                           "leaves %zu of the %zu numbers of '%s' unwritten", profile->unwritten,
                           profile->numbers, name);
        break;
    }
    return true;
}
