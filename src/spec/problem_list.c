/* Makes a spec's problems: all that it lists, or the one that has given values. */
#include "spec/problem.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/characters.h"
#include "base/table.h"
#include "spec/device_values.h"
#include "spec/range.h"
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
    bool makes_axes;
    problem_chooser *choose;
    void *context;    /* of that function */
    unsigned attempt; /* at typical values */
    bool has_found;   /* a problem in the present map, new or not */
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

/* The problem that the slots hold now. */
static struct problem current_problem(const struct lister *lister, const struct axis *axes)
{
    size_t size = lister->spec->scope.count * sizeof *lister->slots;
    return (struct problem){lister->spec, arena_copy(lister->arena, lister->slots, size),
                            lister->value_slots, lister->value_count, axes};
}

static bool add_problem(struct lister *lister)
{
    const struct spec *spec = lister->spec;
    struct hash key = {0};
    for (size_t k = 0; k < lister->value_count; k++)
        value_hash(&key, lister->slots[lister->value_slots[k]]);
    if (!table_add(&lister->seen, key, 0))
        return true;
    struct axis *axes =
        lister->makes_axes ? arena_alloc(lister->arena, spec->parameter_count, sizeof *axes) : NULL;
    for (size_t k = 0; axes && k < spec->parameter_count; k++)
        if (!make_axis(lister, &spec->parameters[k], &axes[k]))
            return false;
    struct problem problem = current_problem(lister, axes);
    ARENA_PUSH(lister->arena, lister->problems, lister->count, problem);
    return true;
}

/*
 * What one value of a map may be. A range gives its chosen value; or if it is empty none, and then
 * the error says so, for the case that no problem is left.
 */
static bool list_choices(struct lister *lister, const struct spec_problem *map, size_t index,
                         struct value_list *list)
{
    const struct spec_named *named = &map->values[index];
    if (!map->is_range[index])
        return list_values(lister, &named->formula, named->name, list);
    struct problem_range range;
    if (!range_eval(named, lister->slots, lister->arena, &range, lister->error))
        return false;
    *list = (struct value_list){0};
    if (range.to < range.from) {
        place_error(named->formula.place, lister->error,
                    "the range of '%.80s' is empty: it goes from %" PRId64 " to %" PRId64,
                    named->name, range.from, range.to);
        return true;
    }
    /* The problem's values have consecutive slots. */
    struct value chosen =
        value_int(lister->choose(lister->context, named->slot - lister->value_slots[0], range));
    *list = (struct value_list){1, arena_copy(lister->arena, &chosen, sizeof chosen), NULL};
    return true;
}

static bool count_visit(struct lister *lister, const struct spec_problem *map)
{
    return !map->count || ++lister->visited <= PROBLEM_LIMIT ||
           place_error(map->values[0].formula.place, lister->error,
                       "a spec has at most %d problems", PROBLEM_LIMIT);
}

/* Adds a problem for each combination of the values from `position` on. */
static bool add_combinations(struct lister *lister, const struct spec_problem *map, size_t position)
{
    if (position == map->count) {
        lister->has_found = true;
        return count_visit(lister, map) && add_problem(lister);
    }
    struct value_list list;
    if (!list_choices(lister, map, map->order[position], &list))
        return false;
    for (size_t k = 0; k < list.count; k++) {
        lister->slots[map->values[map->order[position]].slot] = list.items[k];
        if (!add_combinations(lister, map, position + 1))
            return false;
    }
    return list.count || count_visit(lister, map);
}

/* The typical value of one range may leave another empty, and then other values are tried. */
static bool add_typical(struct lister *lister, const struct spec_problem *map)
{
    size_t visited = lister->visited, wasted = 0;
    lister->choose = range_choose_typical;
    lister->context = &lister->attempt;
    lister->has_found = false;
    for (lister->attempt = 0; !lister->has_found && wasted < PROBLEM_ATTEMPTS; lister->attempt++) {
        lister->visited = visited;
        if (!add_combinations(lister, map, 0))
            return false;
        wasted += lister->visited - visited;
    }
    return lister->has_found;
}

static bool check_device(const struct spec *spec, const struct device_info *device,
                         struct error *error)
{
    return device || !spec->uses_device ||
           error_set(error, ERROR_MACHINE, "%s uses device.NAME, and so needs a device",
                     spec->path);
}

/* Without a chooser, ranges give typical values. */
static bool list_all(struct lister *lister, const struct problem **problems, size_t *count)
{
    const struct spec *spec = lister->spec;
    bool listed = true, is_typical = !lister->choose;
    for (size_t k = 0; listed && k < spec->problem_count; k++)
        listed = is_typical ? add_typical(lister, &spec->problems[k])
                            : add_combinations(lister, &spec->problems[k], 0);
    table_release(&lister->seen);
    *problems = lister->problems;
    *count = lister->count;
    return listed;
}

bool problem_list(struct arena *arena, const struct spec *spec, const struct device_info *device,
                  const struct problem **problems, size_t *count, struct error *error)
{
    struct lister lister = start_listing(arena, spec, device, error);
    lister.makes_axes = true;
    return check_device(spec, device, error) && list_all(&lister, problems, count);
}

bool problem_list_values(struct arena *arena, const struct spec *spec,
                         const struct device_info *device, const struct problem **problems,
                         size_t *count, struct error *error)
{
    return problem_list_chosen(arena, spec, device, NULL, NULL, problems, count, error);
}

bool problem_list_chosen(struct arena *arena, const struct spec *spec,
                         const struct device_info *device, problem_chooser *choose, void *context,
                         const struct problem **problems, size_t *count, struct error *error)
{
    struct lister lister = start_listing(arena, spec, device, error);
    lister.choose = choose;
    lister.context = context;
    return check_device(spec, device, error) && list_all(&lister, problems, count);
}

/* Whether the map includes the slots' problem. `items` gets the index of each value in its list. */
static bool map_includes(struct lister *lister, const struct spec_problem *map, size_t *items)
{
    for (size_t k = 0; k < map->count; k++) {
        const struct spec_named *named = &map->values[k];
        struct value value = lister->slots[named->slot];
        struct problem_range range;
        struct value_list list;
        items[k] = 0;
        if (map->is_range[k]) {
            if (!range_eval(named, lister->slots, lister->arena, &range, lister->error) ||
                !range_has(range, value))
                return false;
            continue;
        }
        if (!list_values(lister, &named->formula, named->name, &list))
            return false;
        while (items[k] < list.count && !value_same(list.items[items[k]], value))
            items[k]++;
        if (items[k] == list.count)
            return false;
    }
    return true;
}

/* The first map with a range that includes the slots' problem, or NULL. */
static const struct spec_problem *find_ranged_map(struct lister *lister, size_t **items)
{
    const struct spec *spec = lister->spec;
    *items = arena_alloc(lister->arena, lister->value_count, sizeof **items);
    for (size_t k = 0; spec->has_ranges && k < spec->problem_count; k++) {
        const struct spec_problem *map = &spec->problems[k];
        if (memchr(map->is_range, true, map->count) && map_includes(lister, map, *items))
            return map;
    }
    return NULL;
}

/* Puts the values into the slots. False if the spec's problems have other names. */
static bool bind_values(struct lister *lister, const struct config *values)
{
    const struct spec_problem *first = lister->spec->problems;
    bool has_names = (values ? values->count : 0) == first->count;
    for (size_t k = 0; has_names && k < first->count; k++) {
        struct value value = config_get_at(values, k, first->values[k].name);
        lister->slots[first->values[k].slot] = value_copy(lister->arena, value);
        has_names = value.kind != VALUE_UNSET;
    }
    return has_names || error_set(lister->error, ERROR_INPUT, "the problems of %s have other names",
                                  lister->spec->path);
}

bool problem_is_in_ranges(const struct spec *spec, const struct device_info *device,
                          const json_t *values)
{
    struct arena arena = {0};
    struct error ignored;
    if (!spec->has_ranges || !check_device(spec, device, &ignored))
        return false;
    struct lister lister = start_listing(&arena, spec, device, &ignored);
    struct config *config = config_from_json(values);
    size_t *items;
    bool is_included = bind_values(&lister, config) && find_ranged_map(&lister, &items);
    config_release(config);
    arena_release(&arena);
    return is_included;
}

bool problem_vary_ranges(const struct problem *problem, const struct device_info *device,
                         unsigned attempt, struct config **values)
{
    struct arena arena = {0};
    struct error ignored;
    struct lister lister = start_listing(&arena, problem->spec, device, &ignored);
    lister.choose = range_choose_typical;
    lister.context = &attempt;
    for (size_t k = 0; k < problem->value_count; k++)
        lister.slots[problem->value_slots[k]] = problem->slots[problem->value_slots[k]];
    size_t *items;
    const struct spec_problem *map = find_ranged_map(&lister, &items);
    bool has_values = map;
    for (size_t k = 0; has_values && k < map->count; k++) {
        size_t index = map->order[k];
        struct value_list list;
        if ((has_values = list_choices(&lister, map, index, &list) && items[index] < list.count))
            lister.slots[map->values[index].slot] = list.items[items[index]];
    }
    struct problem varied = current_problem(&lister, NULL);
    *values = has_values ? problem_to_config(&varied) : NULL;
    arena_release(&arena);
    return map;
}

/* With `lets_axes_fail`, a parameter whose values cannot be listed has none. */
static const struct problem *create_at(struct arena *arena, const struct spec *spec,
                                       const struct device_info *device,
                                       const struct config *values, const struct problem *near,
                                       bool lets_axes_fail, struct error *error)
{
    struct lister lister = start_listing(arena, spec, device, error);
    if (!check_device(spec, device, error) || !bind_values(&lister, values))
        return NULL;
    struct axis *axes = arena_alloc(arena, spec->parameter_count, sizeof *axes);
    for (size_t k = 0; k < spec->parameter_count; k++) {
        const struct spec_parameter *parameter = &spec->parameters[k];
        axes[k].name = parameter->name;
        if (near && !problem_is_used_by(near, &parameter->values) &&
            !problem_is_used_by(near, &parameter->default_value))
            axes[k] = near->axes[k];
        else if (!make_axis(&lister, parameter, &axes[k]) && !lets_axes_fail)
            return NULL;
    }
    struct problem problem = current_problem(&lister, axes);
    return arena_copy(arena, &problem, sizeof problem);
}

const struct problem *problem_at(struct arena *arena, const struct spec *spec,
                                 const struct device_info *device, const json_t *values)
{
    struct error ignored;
    struct config *config = config_from_json(values);
    const struct problem *problem = create_at(arena, spec, device, config, NULL, true, &ignored);
    config_release(config);
    return problem;
}

const struct problem *problem_near(struct arena *arena, const struct problem *near,
                                   const struct device_info *device, const struct config *values)
{
    struct error ignored;
    return create_at(arena, near->spec, device, values, near, true, &ignored);
}

const struct problem *problem_create(struct arena *arena, const struct spec *spec,
                                     const struct device_info *device, const struct config *values,
                                     const struct problem *near, struct error *error)
{
    return create_at(arena, spec, device, values, near, false, error);
}
