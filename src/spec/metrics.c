/* The sections of named expressions, `derived` and `metrics`, the `objective` and `work`. */
#include "spec/reader.h"

static bool read_definitions(struct reader *reader, const struct node *map, struct usage usage,
                             struct spec_named **items, size_t *count)
{
    for (size_t k = 0; k < map->count; k++) {
        const char *name = map->keys[k]->text;
        struct spec_named named = {.name = name, .slot = spec_find(reader->spec, name)};
        if (!read_formula(reader, map->items[k], usage, &named.formula))
            return false;
        names_define(reader, named.slot, named.formula);
        reader->names[named.slot].written = map->items[k];
        ARENA_PUSH(reader->arena, *items, *count, named);
    }
    return true;
}

/* A derived value may use any name. Each formula that uses it is checked for those names. */
bool derived_read(struct reader *reader, struct node *node, void *field)
{
    struct spec *spec = field;
    return read_definitions(reader, node, (struct usage){SEES_ANYTHING, .takes_list = true},
                            &spec->derived, &spec->derived_count);
}

bool metrics_read(struct reader *reader, struct node *node, void *field)
{
    struct spec *spec = field;
    return read_definitions(reader, node, (struct usage){.sees = SEES_RESULTS}, &spec->metrics,
                            &spec->metric_count);
}

static bool read_goal(struct reader *reader, struct node *node, void *field)
{
    return read_formula(reader, node, (struct usage){.sees = SEES_RESULTS}, field);
}

#define FIELD(name) .offset = offsetof(struct spec_objective, name)
static const struct key OBJECTIVE_KEYS[] = {
    {"minimize", read_goal, FIELD(formula), KEY_SELECTS, FORM(0)},
    {"maximize", read_goal, FIELD(formula), KEY_SELECTS, FORM(1)},
};
static const struct key_table OBJECTIVE = {"an objective", OBJECTIVE_KEYS, COUNT_OF(OBJECTIVE_KEYS),
                                           0};

bool objectives_read(struct reader *reader, struct node *node, void *field)
{
    static const char WANTED[] = "{minimize: METRIC} or {maximize: METRIC}";
    struct spec *spec = field;
    spec->objective_count = node_item_count(node);
    spec->objectives = arena_alloc(reader->arena, spec->objective_count, sizeof *spec->objectives);
    for (size_t k = 0; k < spec->objective_count; k++) {
        struct node *map = node_item(node, k);
        if (map->kind != NODE_MAP)
            return node_mismatch(map, WANTED, reader->error);
        if (!keys_read(reader, map, &OBJECTIVE, &spec->objectives[k]))
            return false;
        spec->objectives[k].maximize = node_get(map, "maximize") != NULL;
    }
    return spec->objective_count || node_mismatch(node, WANTED, reader->error);
}

static const struct key WORK_KEYS[] = {
    {"flop", read_problem_number, .offset = offsetof(struct spec_work, flop)},
    {"bytes", read_problem_number, .offset = offsetof(struct spec_work, bytes)},
};
const struct key_table WORK_SECTION = {"'work'", WORK_KEYS, COUNT_OF(WORK_KEYS), 0};
