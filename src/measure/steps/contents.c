#include "measure/steps/contents.h"

#include <math.h>
#include <string.h>

#include "measure/plan/trial_inputs.h"

const struct array *contents_get(struct contents *contents, size_t argument, struct error *error)
{
    const struct binding *binding = contents->binding;
    const struct spec *spec = binding->spec;
    if (!contents->arrays)
        contents->arrays =
            arena_alloc(&contents->arena, spec->argument_count, sizeof *contents->arrays);
    struct array *array = &contents->arrays[argument];
    if (array->bytes)
        return array;
    const struct bound_argument *bound = &binding->arguments[argument];
    if (contents->views ? device_cache_download(contents->cache, contents->views[argument],
                                                &bound->type, array, error)
                        : contents_fill(contents, argument, &spec->arguments[argument].fill,
                                        binding->slots, array, error))
        return array;
    array_release(array);
    return NULL;
}

/* A copy of the slots, with the buffers that the formula names. */
static struct value *with_buffers(struct contents *contents, const struct formula *formula,
                                  const struct value *slots, struct error *error)
{
    const struct spec *spec = contents->binding->spec;
    struct value *copy = arena_copy(&contents->arena, slots, spec->scope.count * sizeof *slots);
    const bool *used = binding_uses(&contents->arena, spec, formula);
    for (size_t k = 0; k < spec->declared_argument_count; k++) {
        if (spec->arguments[k].kind != ARGUMENT_BUFFER || !used[spec->arguments[k].slot])
            continue;
        const struct array *array = contents_get(contents, k, error);
        if (!array)
            return NULL;
        copy[spec->arguments[k].slot] = array_value(array);
    }
    return copy;
}

bool contents_compute(struct contents *contents, const struct formula *formula,
                      const struct value *slots, size_t items, struct array *array,
                      struct error *error)
{
    const struct spec *spec = contents->binding->spec;
    slots = with_buffers(contents, formula, slots, error);
    bool ok = slots && array_fill_computed(array, items, formula->expr, slots, spec->scope.count,
                                           spec->index_slot, error);
    if (slots && !ok)
        place_locate(formula->place, error);
    return ok;
}

static bool read_distribution(struct value pair, const struct spec_fill *fill,
                              struct distribution *distribution, struct error *error)
{
    bool normal = fill->kind == FILL_NORMAL;
    distribution->kind = normal ? DISTRIBUTION_NORMAL : DISTRIBUTION_UNIFORM;
    if (pair.kind != VALUE_LIST || pair.list->count != 2 ||
        !value_as_real(pair.list->items[0], &distribution->first) ||
        !value_as_real(pair.list->items[1], &distribution->second) ||
        !isfinite(distribution->second - distribution->first) ||
        (normal ? distribution->second < 0
                : value_compare(pair.list->items[0], pair.list->items[1]) != VALUE_LESS))
        return error_set(error, ERROR_INPUT, "%s",
                         normal ? "normal needs [MEAN, SD], with SD not negative"
                                : "random needs [LO, HI], with LO less than HI");
    distribution->bounds = pair.list->items;
    return true;
}

/* The fills that evaluate their formula once, if they have one. */
static bool fill_whole(struct distribution distribution, const struct spec_fill *fill,
                       struct value value, struct array *array, struct error *error)
{
    switch (fill->kind) {
    case FILL_VALUES:
        return array_fill_listed(array, value, error);
    case FILL_FILE:
        return array_fill_from_file(array, array->as_value.count, fill->file.path, error);
    case FILL_RANDOM:
    case FILL_NORMAL:
        return (!fill->formula.expr || read_distribution(value, fill, &distribution, error)) &&
               array_fill_random(array, &distribution, error);
    default:
        memset(array->bytes, array_poison(array->type), array->size);
        return true;
    }
}

bool contents_fill(struct contents *contents, size_t argument, const struct spec_fill *fill,
                   const struct value *slots, struct array *array, struct error *error)
{
    const struct bound_argument *bound = &contents->binding->arguments[argument];
    const char *name = contents->binding->spec->arguments[argument].name;
    if (!array_create(array, &bound->type, bound->elements, error))
        return false;
    array->extents = bound->extents;
    array->rank = bound->rank;
    if (!bound->elements)
        return true;
    if (fill->kind == FILL_EXPRESSION)
        return contents_compute(contents, &fill->formula, slots, array->as_value.count, array,
                                error);
    struct value value = {0};
    bool ok = !fill->formula.expr ||
              ((slots = with_buffers(contents, &fill->formula, slots, error)) &&
               formula_eval(&fill->formula, slots, &contents->arena, &value, error));
    struct input_change change = trial_inputs_for(contents->binding, argument, fill);
    struct distribution distribution = {.seed = hash_of_text(name).low + change.seed_offset,
                                        .adjust = trial_inputs_adjust,
                                        .context = &change};
    if (ok && !fill_whole(distribution, fill, value, array, error)) {
        ok = error_prefix(error, "the fill of '%s': ", name);
        place_locate(fill->place, error);
    }
    return ok;
}

void contents_release(struct contents *contents)
{
    for (size_t k = 0; contents->arrays && k < contents->binding->spec->argument_count; k++)
        array_release(&contents->arrays[k]);
    arena_release(&contents->arena);
    contents->arrays = NULL;
}
