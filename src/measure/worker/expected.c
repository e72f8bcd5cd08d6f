/* Computes what each check expects, once for each distinct input, and keeps it on the device. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "measure/worker/candidate.h"
#include "measure/worker/host_reference.h"
#include "measure/worker/profile.h"
#include "measure/worker/reference_cache.h"

/* Below this, evaluating an expression again costs less than caching its result. */
static const double WORTH_CACHING_SECONDS = 1;

static const struct spec *spec_of(const struct candidate *candidate)
{
    return candidate->recipe.tuned.binding.plan->spec;
}

static const char *name_of(const struct candidate *candidate, const struct check *check)
{
    return spec_of(candidate)->arguments[check->validator.argument].name;
}

static bool is_of_baseline(const struct candidate *candidate, const struct check *check)
{
    return spec_of(candidate)->compares_with_baseline &&
           check->validator.reference == REFERENCE_CONFIG;
}

static bool run_on_device(struct candidate *candidate, const struct routine *reference,
                          struct array *outputs, const size_t *items, struct error *error)
{
    struct worker_context *worker = candidate->worker;
    const struct spec *spec = spec_of(candidate);
    struct contents contents = {.binding = &reference->binding};
    struct buffers buffers;
    struct strbuf fault = {0};

    bool ok = buffers_prepare(worker, &candidate->arena, &contents, &buffers, error) &&
              candidate_load(candidate, reference, error) &&
              buffers_restore(worker, &buffers, NULL, error) &&
              steps_run(&(struct run){&worker->cache, reference, candidate->modules,
                                      .views = buffers.views},
                        error) &&
              validate_guards(worker, &buffers, &fault, error) &&
              (!fault.length || error_set(error, ERROR_INPUT, "it %s", fault.data));
    for (size_t k = 0; ok && k < spec->argument_count; k++) {
        struct array *output = &outputs[k];
        if (!output->bytes)
            continue;
        struct view view = buffers.views[k];
        size_t needed = items[k] / type_items_per_element(output->type) * output->type->size;
        if (view.size < needed ||
            strcmp(reference->binding.arguments[k].type.name, output->type->name) != 0)
            ok = error_set(error, ERROR_INPUT, "its '%s' has another type or size",
                           spec->arguments[k].name);
        view.size = needed;
        ok = ok && worker->backend->download(worker->device, view, output->bytes, error);
    }
    strbuf_release(&fault);
    contents_release(&contents);
    return ok;
}

/* A formula's errors name their own place; the others get the validator's. */
static bool run_reference(struct candidate *candidate, struct contents *contents,
                          const struct check *check, struct array *outputs, const size_t *items,
                          struct error *error)
{
    const struct spec_validator *validator = &check->validator;
    struct array *own = &outputs[validator->argument];
    bool ok;
    worker_announce(candidate->worker, ACTIVITY_REFERENCE,
                    fmax(REFERENCE_SECONDS, candidate->request->timeout));
    if (validator->reference == REFERENCE_EXPRESSION)
        return contents_compute(contents, &validator->expression, contents->binding->slots,
                                check->items, own, error);
    if (validator->reference == REFERENCE_FILE)
        ok = array_fill_from_file(own, check->items, validator->file.path, error);
    else if (check->reference.steps)
        ok = run_on_device(candidate, &check->reference, outputs, items, error);
    else
        ok = host_reference_run(contents, check, outputs, items, error);
    if (!ok) {
        error_prefix(error, "%s for '%s' failed: ",
                     is_of_baseline(candidate, check) ? "the baseline, as the reference"
                                                      : "the reference",
                     name_of(candidate, check));
        place_locate(validator->place, error);
    }
    return ok;
}

static bool keep(struct candidate *candidate, size_t index, const struct array *output,
                 struct error *error)
{
    struct cached_buffer *cached = candidate->expected[index];
    free(cached->attachment);
    cached->attachment = profile_create(output, candidate->recipe.checks[index].items);
    return worker_upload(candidate->worker, cached, output->bytes, error);
}

/* Serves this check, and every later one that the same run of a reference can. */
static bool compute(struct candidate *candidate, struct contents *contents, size_t first,
                    struct error *error)
{
    const struct recipe *recipe = &candidate->recipe;
    const struct check *check = &recipe->checks[first];
    size_t argument_count = spec_of(candidate)->argument_count;
    struct array *outputs = xcalloc(argument_count, sizeof *outputs);
    size_t *items = xcalloc(argument_count, sizeof *items);
    bool *served = xcalloc(recipe->check_count, sizeof *served), ok = true, cached = true;
    for (size_t k = first; ok && k < recipe->check_count; k++) {
        const struct check *other = &recipe->checks[k];
        size_t argument = other->validator.argument;
        const struct bound_argument *bound = &recipe->tuned.binding.arguments[argument];
        served[k] = candidate->expected[k] && hash_equal(other->run, check->run);
        if (!served[k])
            continue;
        ok = outputs[argument].bytes ||
             array_create(&outputs[argument], &bound->type, bound->elements, error);
        items[argument] = other->items > items[argument] ? other->items : items[argument];
        cached = cached && ok &&
                 reference_cache_get(WORKER_REFERENCE_CACHE, other->expected,
                                     outputs[argument].bytes, candidate->expected[k]->size);
    }
    double start = clock_seconds();
    ok = ok && (cached || run_reference(candidate, contents, check, outputs, items, error));
    bool worth_caching = check->validator.reference > REFERENCE_FILE ||
                         clock_seconds() - start > WORTH_CACHING_SECONDS;
    if (ok)
        worker_announce(candidate->worker, ACTIVITY_PREPARING, INFINITY);
    for (size_t k = first; ok && k < recipe->check_count; k++) {
        const struct array *output = &outputs[recipe->checks[k].validator.argument];
        if (served[k] && worth_caching)
            reference_cache_put(WORKER_REFERENCE_CACHE, recipe->checks[k].expected, output->bytes,
                                candidate->expected[k]->size);
        ok = !served[k] || keep(candidate, k, output, error);
    }
    for (size_t k = 0; k < argument_count; k++)
        array_release(&outputs[k]);
    free(served);
    free(items);
    free(outputs);
    return ok;
}

/* Whether a reference can tell right from wrong. */
static bool check_reference(struct candidate *candidate, size_t index, struct error *error)
{
    const struct check *check = &candidate->recipe.checks[index];
    const struct profile *profile = candidate->expected[index]->attachment;
    const char *name = name_of(candidate, check);
    bool of_baseline = is_of_baseline(candidate, check);
    bool may_leave_poison = check->validator.reference > REFERENCE_FILE;
    bool is_real = number_is_real(profile->fields[0].field.number);
    if (may_leave_poison && profile->unwritten == profile->numbers) {
        candidate->expected[index] = NULL;
        return of_baseline ||
               place_error(check->validator.place, error, "the reference never writes '%s'", name);
    }
    if (profile->first_nan != SIZE_MAX) {
        if (!of_baseline)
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
    const struct spec *spec = spec_of(candidate);
    struct strbuf names = {0};
    for (size_t k = 0; k < candidate->recipe.check_count; k++)
        if (candidate->expected[k])
            strbuf_printf(&names, "%s'%s'", names.length ? ", " : "",
                          name_of(candidate, &candidate->recipe.checks[k]));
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
        const struct type *type = &recipe->tuned.binding.arguments[check->validator.argument].type;
        size_t size = check->items / type_items_per_element(type) * type->size;
        if (!candidate->writable[check->validator.argument])
            continue;
        worker_announce(candidate->worker, ACTIVITY_PREPARING, INFINITY);
        if (!(candidate->expected[k] = device_cache_buffer(
                  &candidate->worker->cache, check->expected, size, MEMORY_DEVICE, error)))
            return error_prefix(error,
                                "the expected contents of '%s': ", name_of(candidate, check));
    }
    for (size_t k = 0; k < recipe->check_count; k++)
        if (candidate->expected[k] &&
            !((candidate->expected[k]->ready || compute(candidate, contents, k, error)) &&
              check_reference(candidate, k, error)))
            return false;
    if (candidate->request->finds_outputs && !spec_of(candidate)->validator_count)
        note_comparison(candidate);
    return true;
}
