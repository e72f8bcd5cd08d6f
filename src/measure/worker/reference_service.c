/* Runs the references that are the user's own host code, to see whether their output changed. */
#include "measure/worker/service.h"

#include "measure/worker/reference_outputs.h"

/*
 * Serves the check `first`, and every later one that shares its run. What they expect goes into the
 * reference cache, where the device's worker finds it.
 */
static bool hash_run(struct contents *contents, const struct recipe *recipe, size_t first,
                     bool *served, struct hash *sum, struct error *error)
{
    const struct check *check = &recipe->checks[first];
    struct reference_outputs outputs;
    bool ok = reference_outputs_create(&outputs, contents, recipe, first, NULL, error);
    if (ok && !(ok = host_reference_run(&outputs, error))) {
        error_prefix(error, "the reference for '%s' failed: ", check->name);
        place_locate(check->validator.place, error);
    }
    if (ok)
        reference_cache_put(&outputs);
    for (size_t k = 0; ok && k < outputs.check_count; k++) {
        check = outputs.checks[k];
        hash_add(sum, outputs.arrays[check->validator.argument].bytes, check->size);
        served[check - recipe->checks] = true;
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
