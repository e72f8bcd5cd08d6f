#include "spec/problem.h"

#include <math.h>
#include <stdlib.h>

bool problem_weight(const struct problem *problem, double *weight, struct error *error)
{
    const struct formula *formula = &problem->spec->dispatch.weight;
    struct arena arena = {0};
    *weight = 1;
    bool ok = !formula->expr || formula_real(formula, problem->slots, &arena, weight, error);
    arena_release(&arena);
    return ok &&
           ((isfinite(*weight) && *weight >= 0) ||
            place_error(formula->place, error,
                        "a weight must be finite and not negative, but this gives %g", *weight));
}

bool problem_is_used_by(const struct problem *problem, const struct formula *formula)
{
    bool *used = xcalloc(problem->spec->scope.count + 1, sizeof *used), is_used = false;
    if (formula->expr)
        expr_mark_names_transitively(formula->expr, used);
    for (size_t k = 0; k < problem->value_count; k++)
        is_used |= used[problem->value_slots[k]];
    free(used);
    return is_used;
}

struct config *problem_to_config(const struct problem *problem)
{
    struct config_item *items = xcalloc(problem->value_count, sizeof *items);
    for (size_t k = 0; k < problem->value_count; k++) {
        size_t slot = problem->value_slots[k];
        items[k] =
            (struct config_item){problem->spec->scope.names[slot].name, problem->slots[slot]};
    }
    struct config *config = config_create(items, problem->value_count);
    free(items);
    return config;
}

json_t *problem_to_json(const struct problem *problem)
{
    json_t *object = json_object();
    for (size_t k = 0; k < problem->value_count; k++) {
        size_t slot = problem->value_slots[k];
        json_object_set_new(object, problem->spec->scope.names[slot].name,
                            value_to_json(problem->slots[slot]));
    }
    return object;
}

struct hash problem_key(const struct config *values)
{
    struct hash sum = {0};
    for (size_t k = 0; k < values->count; k++) {
        struct hash item = hash_of_text(values->items[k].name);
        value_hash(&item, values->items[k].value);
        hash_add_unordered(&sum, item);
    }
    return sum;
}

struct value *problem_bind(struct arena *arena, const struct problem *problem,
                           const struct value *parameters)
{
    const struct spec *spec = problem->spec;
    struct value *slots = arena_copy(arena, problem->slots, spec->scope.count * sizeof *slots);
    for (size_t k = 0; k < spec->parameter_count; k++)
        slots[spec->parameters[k].slot] = parameters[k];
    return slots;
}

struct config *axes_config(const struct axis *axes, size_t count, const uint32_t *indices)
{
    struct config_item *items = xcalloc(count, sizeof *items);
    for (size_t k = 0; k < count; k++)
        items[k] = (struct config_item){axes[k].name, axes[k].values[indices[k]]};
    struct config *config = config_create(items, count);
    free(items);
    return config;
}
