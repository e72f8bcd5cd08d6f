#include "measure/worker/reference_outputs.h"

bool reference_outputs_create(struct reference_outputs *outputs, const struct recipe *recipe,
                              size_t first, const bool *wanted, struct error *error)
{
    const struct binding *binding = &recipe->tuned.binding;
    size_t count = binding->spec->argument_count;
    *outputs = (struct reference_outputs){.argument_count = count};
    outputs->arrays = arena_alloc(&outputs->arena, count, sizeof *outputs->arrays);
    outputs->items = arena_alloc(&outputs->arena, count, sizeof *outputs->items);
    outputs->serves = arena_alloc(&outputs->arena, recipe->check_count, sizeof *outputs->serves);
    for (size_t k = first; k < recipe->check_count; k++) {
        const struct check *check = &recipe->checks[k];
        size_t argument = check->validator.argument;
        const struct bound_argument *bound = &binding->arguments[argument];
        if ((wanted && !wanted[argument]) || !hash_equal(check->run, recipe->checks[first].run))
            continue;
        outputs->serves[k] = true;
        if (check->items > outputs->items[argument])
            outputs->items[argument] = check->items;
        if (!outputs->arrays[argument].bytes &&
            !array_create(&outputs->arrays[argument], &bound->type, bound->elements, error))
            return false;
    }
    return true;
}

void reference_outputs_release(struct reference_outputs *outputs)
{
    for (size_t k = 0; k < outputs->argument_count; k++)
        array_release(&outputs->arrays[k]);
    arena_release(&outputs->arena);
}

size_t reference_outputs_size(const struct recipe *recipe, const struct check *check)
{
    const struct type *type = &recipe->tuned.binding.arguments[check->validator.argument].type;
    return check->items / type_items_per_element(type) * type->size;
}

void reference_outputs_qualify_keys(struct recipe *recipe, struct hash baseline_revision)
{
    const struct spec *spec = recipe->tuned.binding.spec;
    for (size_t k = 0; spec->compares_with_baseline && k < recipe->check_count; k++)
        hash_add_hash(&recipe->checks[k].expected, baseline_revision);
}
