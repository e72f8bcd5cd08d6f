/* Computes what each check expects, once for each distinct input, and keeps it on the device. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "measure/worker/candidate.h"
#include "measure/worker/profile.h"
#include "measure/worker/reference_outputs.h"

/* Below this, evaluating an expression again costs less than caching its result. */
static const double WORTH_CACHING_SECONDS = 1;

static bool run_on_device(struct candidate *candidate, const struct routine *reference,
                          struct reference_outputs *outputs, struct error *error)
{
    struct worker_context *worker = candidate->worker;
    struct contents contents = {.binding = &reference->binding};
    struct buffers buffers;

    bool ok = buffers_prepare(&worker->inspector, &candidate->arena, &contents, &buffers, error) &&
              candidate_load(candidate, reference, error) &&
              buffers_restore(&buffers, NULL, error) &&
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
    contents_release(&contents);
    return ok;
}

/* A formula's errors name their own place; the others get the validator's. */
static bool run_reference(struct candidate *candidate, struct reference_outputs *outputs,
                          struct error *error)
{
    const struct check *check = outputs->checks[0];
    const struct spec_validator *validator = &check->validator;
    struct array *own = &outputs->arrays[validator->argument];
    bool ok;
    worker_announce(candidate->worker, ACTIVITY_REFERENCE,
                    fmax(REFERENCE_SECONDS, candidate->request->timeout));
    if (validator->reference == REFERENCE_EXPRESSION)
        return contents_compute(outputs->inputs, &validator->expression,
                                outputs->inputs->binding->slots, check->items, own, error);
    if (validator->reference == REFERENCE_FILE)
        ok = array_fill_from_file(own, check->items, validator->file.path, error);
    else if (check->reference.steps)
        ok = run_on_device(candidate, &check->reference, outputs, error);
    else
        ok = host_reference_run(outputs, error);
    if (!ok) {
        error_prefix(error, "%s for '%s' failed: ",
                     check->is_of_baseline ? "the baseline, as the reference" : "the reference",
                     check->name);
        place_locate(validator->place, error);
    }
    return ok;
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
    ok = ok && (reference_cache_get(&outputs) || run_reference(candidate, &outputs, error));
    bool worth_caching = recipe->checks[first].validator.reference > REFERENCE_FILE ||
                         clock_seconds() - start > WORTH_CACHING_SECONDS;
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

/* Refuses, or warns of, an expected output that cannot tell a right kernel from a wrong one. */
static bool check_reference(struct candidate *candidate, size_t index, struct error *error)
{
    const struct check *check = &candidate->recipe.checks[index];
    const struct profile *profile = candidate->expected[index]->attachment;
    const char *name = check->name;
    bool may_leave_poison = check->validator.reference > REFERENCE_FILE;
    bool is_real = number_is_real(profile->fields[0].field.number);
    if (may_leave_poison && profile->unwritten == profile->numbers) {
        candidate->expected[index] = NULL;
        return check->is_of_baseline ||
               place_error(check->validator.place, error, "the reference never writes '%s'", name);
    }
    if (profile->first_nan != SIZE_MAX) {
        if (!check->is_of_baseline)
            return place_error(check->validator.place, error,
                               "the reference gives NaN for %s[%zu], which nothing can match", name,
                               profile->first_nan);
        candidate_fail(candidate, STATUS_WRONG_RESULT, "the baseline gives NaN for %s[%zu]", name,
                       profile->first_nan);
        return true;
    }
    if (profile->unwritten && is_real)
        worker_note(candidate->worker,
                    "the reference leaves %zu of the %zu numbers of '%s' unwritten, "
                    "so kernels must too",
                    profile->unwritten, profile->numbers, name);
    if (profile_passes_zeros(profile, check))
        worker_note(candidate->worker,
                    "a kernel that wrote only zeros to '%s' would pass: check its "
                    "reference, its tolerances and the inputs",
                    name);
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
    for (size_t k = 0; k < recipe->check_count; k++) {
        const struct check *check = &recipe->checks[k];
        if (!candidate->writable[check->validator.argument])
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
