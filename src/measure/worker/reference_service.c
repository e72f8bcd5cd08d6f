/* Runs the references that are the user's own host code, to see whether their output changed. */
#include "measure/worker/service.h"

#include "measure/worker/host_reference.h"
#include "measure/worker/reference_cache.h"

/*
 * Serves the check `first`, and every later one that shares its run. What they expect goes into the
 * reference cache, where the device's worker finds it.
 */
static bool hash_run(struct contents *contents, const struct recipe *recipe, size_t first,
                     bool *served, struct hash *sum, struct error *error)
{
    const struct spec_validator *validator = &recipe->checks[first].validator;
    struct reference_outputs outputs;
    bool ok = reference_outputs_create(&outputs, recipe, first, NULL, error);
    if (ok && !(ok = host_reference_run(contents, &recipe->checks[first], &outputs, error))) {
        error_prefix(error, "the reference for '%s' failed: ",
                     contents->binding->spec->arguments[validator->argument].name);
        place_locate(validator->place, error);
    }
    for (size_t k = first; ok && k < recipe->check_count; k++) {
        const struct check *check = &recipe->checks[k];
        const void *bytes = outputs.arrays[check->validator.argument].bytes;
        if (!outputs.serves[k])
            continue;
        size_t size = reference_outputs_size(recipe, check);
        hash_add(sum, bytes, size);
        reference_cache_put(WORKER_REFERENCE_CACHE, check->expected, bytes, size);
        served[k] = true;
    }
    reference_outputs_release(&outputs);
    return ok;
}

bool reference_service_answer(struct remade_plans *remade, struct wire *request,
                              struct strbuf *reply, struct error *error)
{
    struct device_info device;
    struct arena arena = {0};
    struct recipe recipe = {0};
    WIRE_GET(request, device);
    bool ok = remake_plan(remade, &device, request, error) &&
              recipe_create(&arena, remade->current->plan, remade->current->anchor, &recipe, error);
    if (ok)
        reference_outputs_qualify_keys(&recipe, remade->current->plan->revision);
    struct contents contents = {.binding = &recipe.tuned.binding};
    bool *served = arena_alloc(&arena, recipe.check_count, sizeof *served);
    struct hash sum = {0};
    for (size_t k = 0; ok && k < recipe.check_count; k++)
        if (!served[k] && spec_runs_on_host(&recipe.checks[k].validator))
            ok = hash_run(&contents, &recipe, k, served, &sum, error);
    if (ok)
        WIRE_PUT(reply, sum);
    contents_release(&contents);
    arena_release(&arena);
    return ok;
}
