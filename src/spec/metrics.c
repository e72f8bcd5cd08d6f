/* The sections of named expressions, `derived` and `metrics`, and the `objective`. */
#include "spec/reader.h"

static bool read_definition(struct reader *reader, const struct node *map, size_t index,
                            struct usage usage, struct spec_named *named)
{
    named->name = map->keys[index]->text;
    named->slot = spec_find(reader->spec, named->name);
    if (!read_formula(reader, map->items[index], usage, &named->formula))
        return false;
    names_define(reader, named->slot, named->formula);
    reader->names[named->slot].written = map->items[index];
    return true;
}

/* A derived value may use any name. Each formula that uses it is checked for those names. */
bool derived_read(struct reader *reader, struct node *node, void *field)
{
    struct spec *spec = field;
    struct usage usage = {SEES_ANYTHING, .takes_list = true};
    spec->derived_count = node->count;
    spec->derived = arena_alloc(&spec->arena, node->count, sizeof *spec->derived);
    for (size_t k = 0; k < node->count; k++)
        if (!read_definition(reader, node, k, usage, &spec->derived[k]))
            return false;
    return true;
}

bool metrics_read(struct reader *reader, struct node *node, void *field)
{
    struct spec *spec = field;
    spec->metric_count = node->count;
    spec->metrics = arena_alloc(reader->arena, node->count, sizeof *spec->metrics);
    for (size_t k = 0; k < node->count; k++)
        if (!read_definition(reader, node, k, (struct usage){.sees = SEES_RESULTS},
                             &spec->metrics[k]))
            return false;
    return true;
}

static bool read_goal(struct reader *reader, struct node *node, void *field)
{
    return read_formula(reader, node, (struct usage){.sees = SEES_RESULTS}, field);
}

static const struct key OBJECTIVE_KEYS[] = {
    {"minimize", read_goal, offsetof(struct spec_objective, formula), KEY_SELECTS, FORM(0)},
    {"maximize", read_goal, offsetof(struct spec_objective, formula), KEY_SELECTS, FORM(1)},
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
