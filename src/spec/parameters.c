/* The sections that define the search space: problem, parameters, groups and constraints. */
#include "spec/reader.h"

static const char PROBLEM_MAP[] = "a map of problem values";

/* In the values of problems and parameters, a bare word is text unless it names a problem value. */
static struct usage values_usage(unsigned sees, bool takes_list)
{
    return (struct usage){sees, takes_list, NAME_PROBLEM,
                          .unclear_kinds = NAME_PARAMETER | NAME_DERIVED};
}

bool problems_declare(struct reader *reader, struct node *node)
{
    if (node && !node_item_count(node))
        return node_mismatch(node, PROBLEM_MAP, reader->error);
    return !node || names_declare_keys(reader, node_item(node, 0), NAME_PROBLEM, PROBLEM_MAP);
}

static bool read_bound(struct reader *reader, struct node *node, void *field)
{
    return read_formula(reader, node, (struct usage){.sees = NAME_PROBLEM | NAME_DEVICE}, field);
}

#define BOUND(index) .offset = (index) * sizeof(struct formula)
static const struct key RANGE_KEYS[] = {
    {"from", read_bound, BOUND(0), KEY_REQUIRED},
    {"to", read_bound, BOUND(1), KEY_REQUIRED},
    {"step", read_bound, BOUND(2)},
};
static const struct key_table RANGE = {"a range", RANGE_KEYS, COUNT_OF(RANGE_KEYS), 0};

static bool read_range(struct reader *reader, struct node *map, struct formula *formula)
{
    struct formula bounds[] = {[2] = {expr_constant(reader->arena, value_int(1)), .text = "1"}};
    if (!keys_read(reader, map, &RANGE, bounds))
        return false;
    const struct expr *items[] = {bounds[0].expr, bounds[1].expr, bounds[2].expr};
    *formula = (struct formula){
        expr_list(reader->arena, arena_copy(reader->arena, items, sizeof items), COUNT_OF(items)),
        arena_printf(reader->arena, "{from: %s, to: %s, step: %s}", bounds[0].text, bounds[1].text,
                     bounds[2].text),
        .place = map->place};
    reader->spec->has_ranges = true;
    return true;
}

static bool read_problem_value(struct reader *reader, struct node *node, struct formula *formula,
                               bool *is_range)
{
    if ((*is_range = node->kind == NODE_MAP))
        return read_range(reader, node, formula);
    for (size_t k = 0; node->kind == NODE_LIST && k < node->count; k++)
        if (node_get(node->items[k], "from"))
            return refuse(reader, node->items[k],
                          "a list of values cannot hold a range; make 'problem' a list of maps");
    return read_formula(reader, node, values_usage(NAME_PROBLEM | NAME_DEVICE, true), formula);
}

/* Where the spec gives booleans, the 0 and 1 of a --set stand for false and true. */
static void keep_booleans(struct node *written, struct node *set)
{
    bool are_booleans = written->kind != NODE_MAP && set->kind != NODE_MAP;
    for (size_t k = 0; are_booleans && k < node_item_count(written); k++)
        are_booleans = boolean_from_word(node_item(written, k)->text, &(bool){0});
    for (size_t k = 0; are_booleans && k < node_item_count(set); k++) {
        struct node *item = node_item(set, k);
        if (node_is_text(item, "0") || node_is_text(item, "1"))
            item->text = *item->text == '1' ? "true" : "false";
    }
}

static bool read_problem(struct reader *reader, struct node *map, const struct node *first,
                         struct spec_problem *problem)
{
    if (map->kind != NODE_MAP)
        return node_mismatch(map, PROBLEM_MAP, reader->error);
    problem->values = arena_alloc(reader->arena, map->count, sizeof *problem->values);
    problem->is_range = arena_alloc(reader->arena, map->count, sizeof *problem->is_range);
    for (; problem->count < map->count; problem->count++) {
        struct spec_named *value = &problem->values[problem->count];
        const struct node *key = map->keys[problem->count];
        value->name = key->text;
        if (!names_resolve(reader, key, NAME_PROBLEM, "a value of the first problem", &value->slot))
            return false;
        struct node *set = reader->names[value->slot].set;
        if (set)
            keep_booleans(map->items[problem->count], set);
        if (!read_problem_value(reader, set ? set : map->items[problem->count], &value->formula,
                                &problem->is_range[problem->count]))
            return false;
    }
    for (size_t k = 0; map->count < first->count && k < first->count; k++)
        if (!node_get(map, first->keys[k]->text))
            return refuse(reader, map, "this problem lacks '%.80s', which the first one gives",
                          first->keys[k]->text);
    return uses_order(reader, problem->values, problem->count, false, &problem->order);
}

bool problems_read(struct reader *reader, struct node *node, void *field)
{
    struct spec *spec = field;
    spec->problem_count = node_item_count(node);
    spec->problems = arena_alloc(reader->arena, spec->problem_count, sizeof *spec->problems);
    for (size_t k = 0; k < spec->problem_count; k++)
        if (!read_problem(reader, node_item(node, k), node_item(node, 0), &spec->problems[k]))
            return false;
    return true;
}

bool parameter_value_read(struct reader *reader, struct node *node, void *field)
{
    return read_formula(reader, node, values_usage(SEES_PROBLEM, false), field);
}

static bool read_values(struct reader *reader, struct node *node, void *field)
{
    return read_formula(reader, node, values_usage(SEES_PROBLEM, true), field);
}

#define FIELD(name) .offset = offsetof(struct spec_parameter, name)
static const struct key PARAMETER_KEYS[] = {
    {"values", read_values, FIELD(values), KEY_REQUIRED},
    {"default", parameter_value_read, FIELD(default_value)},
    {"when", read_number, FIELD(when)},
    {"define", read_boolean, FIELD(define)},
};
static const struct key_table PARAMETER = {"a parameter", PARAMETER_KEYS, COUNT_OF(PARAMETER_KEYS),
                                           0};

/* The parameter as a map: the keys that --set gives, and then the spec's other keys. */
static struct node *apply_set(struct reader *reader, const struct node *written, struct node *set)
{
    struct node *map = set;
    if (set->kind != NODE_MAP) {
        map = node_new(reader->arena, NODE_MAP, set->place);
        overrides_put(reader, map, "values", set);
    }
    for (size_t k = 0; written->kind == NODE_MAP && k < written->count; k++)
        if (!node_get(map, written->keys[k]->text))
            node_put(reader->arena, map, written->keys[k], written->items[k]);
    return map;
}

static bool read_parameter(struct reader *reader, const struct node *key, struct node *node,
                           struct spec_parameter *parameter)
{
    size_t slot = spec_find(reader->spec, key->text);
    struct node *set = reader->names[slot].set;
    *parameter = (struct spec_parameter){
        .name = key->text,
        .slot = slot,
        .place = key->place,
        .define = true,
        .values_replaced =
            set && (set->kind != NODE_MAP || node_get(set, "values")) && !node_get(set, "default"),
    };
    if (set)
        node = apply_set(reader, node, set);
    return node->kind == NODE_MAP ? keys_read(reader, node, &PARAMETER, parameter)
                                  : read_values(reader, node, &parameter->values);
}

bool parameters_read(struct reader *reader, struct node *node, void *field)
{
    struct spec *spec = field;
    spec->parameter_count = node->count;
    spec->parameters = arena_alloc(reader->arena, node->count, sizeof *spec->parameters);
    for (size_t k = 0; k < node->count; k++)
        if (!read_parameter(reader, node->keys[k], node->items[k], &spec->parameters[k]))
            return false;
    return true;
}

static bool read_group(struct reader *reader, const struct node *node, struct spec_indices *group)
{
    if (node->kind != NODE_LIST || !node->count)
        return node_mismatch(node, "a list of parameters", reader->error);
    for (size_t k = 0; k < node->count; k++) {
        size_t slot;
        if (!names_resolve(reader, node->items[k], NAME_PARAMETER, "a parameter", &slot))
            return false;
        if (reader->names[slot].is_grouped)
            return refuse(reader, node->items[k], "'%.80s' is in a group already",
                          node->items[k]->text);
        reader->names[slot].is_grouped = true;
        /* The parameters have consecutive slots. */
        ARENA_PUSH(reader->arena, group->items, group->count,
                   slot - reader->spec->parameters->slot);
    }
    return true;
}

bool groups_read(struct reader *reader, struct node *node, void *field)
{
    struct spec *spec = field;
    if (node->kind != NODE_LIST)
        return node_mismatch(node, "a list of groups, such as [[A, B], [C]]", reader->error);
    spec->group_count = node->count;
    spec->groups = arena_alloc(reader->arena, node->count, sizeof *spec->groups);
    for (size_t k = 0; k < node->count; k++)
        if (!read_group(reader, node->items[k], &spec->groups[k]))
            return false;
    return true;
}

bool constraints_read(struct reader *reader, struct node *node, void *field)
{
    struct spec *spec = field;
    /* Without their spaces, the lines `-A > 1` and `-B > 1` would be one valid expression. */
    if (node->style != STYLE_QUOTED && node->text[0] == '-')
        return refuse(reader, node, "put a space after the dash of each constraint");
    spec->constraint_count = node_item_count(node);
    spec->constraints = arena_alloc(reader->arena, spec->constraint_count, sizeof(struct formula));
    for (size_t k = 0; k < spec->constraint_count; k++)
        if (!read_number(reader, node_item(node, k), &spec->constraints[k]))
            return false;
    return true;
}
