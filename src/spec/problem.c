#include "spec/problem.h"

#include <math.h>
#include <stdlib.h>

#include "base/characters.h"
#include "base/table.h"
#include "spec/device_values.h"
#include "spec/whole.h"

enum { PROBLEM_LIMIT = 4096, UNSORTED_LIMIT = 1 << 20, MEMORY_LIMIT = 512 << 20 };

struct lister {
    struct arena *arena;
    size_t held_before;
    const struct spec *spec;
    struct value *slots;
    size_t *value_slots, value_count;
    struct problem *problems;
    size_t count, visited; /* the second counts repeats too */
    struct table seen;
    struct error *error;
};

/* Why the item cannot be a value of a problem or a parameter; NULL if it can. */
static const char *item_fault(struct value item)
{
    if (value_has_items(item))
        return "is a list; each must be a number, a boolean or text";
    if (item.kind == VALUE_COMPLEX)
        return "is complex; only a derived value, a scalar or a buffer can hold that";
    if (value_is_large(item))
        return "is 2^63 or more; only a derived value, a scalar or a buffer can hold that";
    if (item.kind == VALUE_REAL && !isfinite(item.real))
        return "is not finite";
    return item.kind == VALUE_TEXT && has_control(item.text) ? "holds a control character" : NULL;
}

/* The usual long list, a range, needs no table to show that it has no repeats. */
static bool is_monotonic(const struct value_list *list)
{
    bool rises = true, falls = true;
    for (size_t k = 0; k < list->count; k++) {
        if (list->items[k].kind != VALUE_INT)
            return false;
        rises &= !k || list->items[k - 1].integer < list->items[k].integer;
        falls &= !k || list->items[k - 1].integer > list->items[k].integer;
    }
    return rises || falls;
}

static void drop_repeats(struct arena *arena, struct value_list *list)
{
    struct value *distinct = arena_alloc(arena, list->count, sizeof *distinct);
    struct table seen = {0};
    size_t count = 0;
    for (size_t k = 0; k < list->count; k++) {
        struct hash key = {0};
        value_hash(&key, list->items[k]);
        if (table_add(&seen, key, 0))
            distinct[count++] = list->items[k];
    }
    table_release(&seen);
    *list = (struct value_list){.count = count, .items = distinct};
}

/* The distinct values that a formula gives, of which there is at least one. */
static bool list_values(struct lister *lister, const struct formula *formula, const char *name,
                        struct value_list *list)
{
    struct value value;
    if (!formula_eval(formula, lister->slots, lister->arena, &value, lister->error))
        return false;
    value = whole_as_integers(lister->arena, lister->spec, formula, lister->slots, value);
    if (lister->arena->held - lister->held_before > MEMORY_LIMIT)
        return place_error(formula->place, lister->error,
                           "the values of all problems and parameters take more than %d MiB",
                           MEMORY_LIMIT >> 20);
    if (value.kind == VALUE_LIST)
        *list = *value.list;
    else
        *list = (struct value_list){1, arena_copy(lister->arena, &value, sizeof value), NULL};
    if (!list->count)
        return place_error(formula->place, lister->error, "'%.80s' has no values", name);
    for (size_t k = 0; k < list->count; k++)
        if (item_fault(list->items[k]))
            return place_error(formula->place, lister->error, "a value of '%.80s' %s", name,
                               item_fault(list->items[k]));
    if (is_monotonic(list))
        return true;
    if (list->count > UNSORTED_LIMIT)
        return place_error(formula->place, lister->error,
                           "'%.80s' has more than %d values that are not sorted integers", name,
                           UNSORTED_LIMIT);
    drop_repeats(lister->arena, list);
    return true;
}

/* `default: 2` stands for 2.0 too, unless 2 is also listed. */
static bool find_default(struct lister *lister, const struct spec_parameter *parameter,
                         struct axis *axis)
{
    struct value wanted;
    if (!formula_eval(&parameter->default_value, lister->slots, lister->arena, &wanted,
                      lister->error))
        return false;
    bool found = false;
    for (size_t k = 0; k < axis->count; k++)
        if (value_equal(axis->values[k], wanted) &&
            (!found || value_same(axis->values[k], wanted))) {
            axis->default_index = k;
            found = true;
        }
    return found || parameter->values_replaced ||
           place_error(parameter->default_value.place, lister->error,
                       "the default of '%.80s' is not among its values, %.200s", parameter->name,
                       parameter->values.text);
}

static bool make_axis(struct lister *lister, const struct spec_parameter *parameter,
                      struct axis *axis)
{
    struct value_list list;
    if (!list_values(lister, &parameter->values, parameter->name, &list))
        return false;
    *axis = (struct axis){.name = parameter->name, .values = list.items, .count = list.count};
    return !parameter->default_value.expr || find_default(lister, parameter, axis);
}

static struct lister start_listing(struct arena *arena, const struct spec *spec,
                                   const struct device_info *device, struct error *error)
{
    struct lister lister = {arena, arena->held, spec, .error = error};
    lister.slots = arena_alloc(arena, spec->scope.count, sizeof *lister.slots);
    if (device)
        device_values_bind(arena, spec, device, lister.slots);
    /* Every problem lists its values in the order of the first, so that tables line up. */
    lister.value_count = spec->problems[0].count;
    lister.value_slots = arena_alloc(arena, lister.value_count, sizeof *lister.value_slots);
    for (size_t k = 0; k < lister.value_count; k++)
        lister.value_slots[k] = spec->problems[0].values[k].slot;
    return lister;
}

/* Appends the problem that the slots hold now. */
static void append_problem(struct lister *lister, const struct axis *axes)
{
    size_t size = lister->spec->scope.count * sizeof *lister->slots;
    struct problem problem = {
        lister->spec,        lister->count,       arena_copy(lister->arena, lister->slots, size),
        lister->value_slots, lister->value_count, axes};
    ARENA_PUSH(lister->arena, lister->problems, lister->count, problem);
}

static bool add_problem(struct lister *lister)
{
    const struct spec *spec = lister->spec;
    struct hash key = {0};
    for (size_t k = 0; k < lister->value_count; k++)
        value_hash(&key, lister->slots[lister->value_slots[k]]);
    if (!table_add(&lister->seen, key, 0))
        return true;
    struct axis *axes = arena_alloc(lister->arena, spec->parameter_count, sizeof *axes);
    for (size_t k = 0; k < spec->parameter_count; k++)
        if (!make_axis(lister, &spec->parameters[k], &axes[k]))
            return false;
    append_problem(lister, axes);
    return true;
}

/* Adds a problem for each combination of the values from `position` on. */
static bool add_combinations(struct lister *lister, const struct spec_problem *map, size_t position)
{
    if (position == map->count) {
        if (map->count && ++lister->visited > PROBLEM_LIMIT)
            return place_error(map->values[0].formula.place, lister->error,
                               "a spec has at most %d problems", PROBLEM_LIMIT);
        return add_problem(lister);
    }
    const struct spec_named *named = &map->values[map->order[position]];
    struct value_list list;
    if (!list_values(lister, &named->formula, named->name, &list))
        return false;
    for (size_t k = 0; k < list.count; k++) {
        lister->slots[named->slot] = list.items[k];
        if (!add_combinations(lister, map, position + 1))
            return false;
    }
    return true;
}

bool problem_list(struct arena *arena, const struct spec *spec, const struct device_info *device,
                  const struct problem **problems, size_t *count, struct error *error)
{
    if (spec->uses_device && !device)
        return error_set(error, ERROR_MACHINE, "%s uses device.NAME, and so needs a device",
                         spec->path);
    struct lister lister = start_listing(arena, spec, device, error);
    bool listed = true;
    for (size_t k = 0; listed && k < spec->problem_count; k++)
        listed = add_combinations(&lister, &spec->problems[k], 0);
    table_release(&lister.seen);
    *problems = lister.problems;
    *count = lister.count;
    return listed;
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

/* `near` may be NULL. */
static const struct problem *create_at(struct arena *arena, const struct spec *spec,
                                       const struct device_info *device, const json_t *values,
                                       const struct problem *near)
{
    const struct spec_problem *first = &spec->problems[0];
    if (json_object_size(values) != first->count || (spec->uses_device && !device))
        return NULL;
    struct error has_no_values;
    struct lister lister = start_listing(arena, spec, device, &has_no_values);
    for (size_t k = 0; k < first->count; k++) {
        const json_t *value = json_object_get(values, first->values[k].name);
        if (!value)
            return NULL;
        lister.slots[first->values[k].slot] = value_from_json(arena, value);
    }
    struct axis *axes = arena_alloc(arena, spec->parameter_count, sizeof *axes);
    for (size_t k = 0; k < spec->parameter_count; k++) {
        const struct spec_parameter *parameter = &spec->parameters[k];
        axes[k].name = parameter->name;
        if (near && !problem_is_used_by(near, &parameter->values) &&
            !problem_is_used_by(near, &parameter->default_value))
            axes[k] = near->axes[k];
        else
            make_axis(&lister, parameter, &axes[k]);
    }
    append_problem(&lister, axes);
    return lister.problems;
}

const struct problem *problem_at(struct arena *arena, const struct spec *spec,
                                 const struct device_info *device, const json_t *values)
{
    return create_at(arena, spec, device, values, NULL);
}

const struct problem *problem_near(struct arena *arena, const struct problem *near,
                                   const struct device_info *device, const struct config *values)
{
    json_t *object = config_to_json(values);
    const struct problem *problem = create_at(arena, near->spec, device, object, near);
    json_decref(object);
    return problem;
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
