/* Runs the references that are the user's own host code, to see whether their output changed. */
#include "measure/worker/service.h"

#include <stdlib.h>

#include "measure/worker/host_reference.h"
#include "measure/worker/reference_cache.h"

/*
 * Serves the check `first`, and every later one that shares its run. What they expect goes into the
 * reference cache, where the device's worker finds it.
 */
static bool hash_run(struct contents *contents, const struct recipe *recipe, size_t first,
                     bool *served, struct hash *sum, struct error *error)
{
    const struct binding *binding = &recipe->tuned.binding;
    const struct spec *spec = binding->plan->spec;
    const struct check *check = &recipe->checks[first];
    struct array *outputs = xcalloc(spec->argument_count, sizeof *outputs);
    size_t *items = xcalloc(spec->argument_count, sizeof *items);
    bool ok = true;
    for (size_t k = first; ok && k < recipe->check_count; k++) {
        const struct check *other = &recipe->checks[k];
        size_t argument = other->validator.argument;
        if (!hash_equal(other->run, check->run))
            continue;
        const struct bound_argument *bound = &binding->arguments[argument];
        ok = outputs[argument].bytes ||
             array_create(&outputs[argument], &bound->type, bound->elements, error);
        items[argument] = other->items > items[argument] ? other->items : items[argument];
    }
    if (ok && !(ok = host_reference_run(contents, check, outputs, items, error))) {
        error_prefix(error, "the reference for '%s' failed: ",
                     spec->arguments[check->validator.argument].name);
        place_locate(check->validator.place, error);
    }
    for (size_t k = first; ok && k < recipe->check_count; k++) {
        const struct check *other = &recipe->checks[k];
        const struct array *output = &outputs[other->validator.argument];
        if (!hash_equal(other->run, check->run))
            continue;
        size_t size = other->items / type_items_per_element(output->type) * output->type->size;
        hash_add(sum, output->bytes, size);
        reference_cache_put(WORKER_REFERENCE_CACHE, other->expected, output->bytes, size);
        served[k] = true;
    }
    for (size_t k = 0; k < spec->argument_count; k++)
        array_release(&outputs[k]);
    free(items);
    free(outputs);
    return ok;
}

bool reference_service_answer(struct remade_plan *remade, struct channel *channel,
                              struct wire *request, struct error *error)
{
    struct device_info device;
    struct arena arena = {0};
    struct recipe recipe = {0};
    WIRE_GET(request, device);
    bool ok = remake_plan(remade, &device, request, error) &&
              recipe_create(&arena, remade->plan, remade->anchor, &recipe, error);
    struct contents contents = {.binding = &recipe.tuned.binding};
    bool *served = arena_alloc(&arena, recipe.check_count, sizeof *served);
    struct hash sum = {0};
    for (size_t k = 0; ok && k < recipe.check_count; k++)
        if (!served[k] && spec_runs_on_host(&recipe.checks[k].validator))
            ok = hash_run(&contents, &recipe, k, served, &sum, error);
    if (ok) {
        struct strbuf reply = {0};
        WIRE_PUT(&reply, sum);
        channel_send(channel, MESSAGE_REFERENCE_HASH, &reply);
    }
    contents_release(&contents);
    arena_release(&arena);
    return ok;
}
