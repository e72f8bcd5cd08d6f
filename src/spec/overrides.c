/* What replaces parts of a spec: options of the command line, and an application's data. */
#include "spec/reader.h"

/* The text is read as the inside of a list, so that `32,64` needs no brackets. */
static bool parse_value(struct reader *reader, struct place option, const char *text,
                        struct node **value)
{
    const char *bracketed = arena_printf(reader->arena, "[%s]", text);
    struct node *node = yaml_tree_read(reader->arena, option.file, true, bracketed,
                                       strlen(bracketed), reader->error);
    if (!node)
        return false;
    if (node->kind == NODE_LIST && !node->count)
        return place_error(option, reader->error, "the value is missing");
    *value = node->kind == NODE_LIST && node->count == 1 ? node->items[0] : node;
    return true;
}

static bool add_set(struct reader *reader, const char *text)
{
    const char *start = text + strspn(text, " "), *equals = strchr(text, '=');
    size_t length = strcspn(start, "=");
    while (length && start[length - 1] == ' ')
        length--;
    const char *name = arena_strndup(reader->arena, start, length);
    if (!equals || !length)
        return error_set(reader->error, ERROR_INPUT, "--set %.80s: expected NAME=VALUE", text);
    struct place option = {.file = arena_printf(reader->arena, "--set %.80s", name)};
    size_t slot;
    return names_resolve(reader, node_new_scalar(reader->arena, name, option),
                         NAME_PROBLEM | NAME_PARAMETER, "a problem value or a parameter", &slot) &&
           parse_value(reader, option, equals + 1, &reader->names[slot].set);
}

void overrides_put(struct reader *reader, struct node *map, const char *key, struct node *value)
{
    for (size_t k = 0; k < map->count; k++)
        if (node_is_text(map->keys[k], key)) {
            map->items[k] = value;
            return;
        }
    node_put(reader->arena, map, node_new_scalar(reader->arena, key, value->place), value);
}

static bool replace(struct reader *reader, struct node *root, const char *section, const char *key,
                    const char *text)
{
    if (!text)
        return true;
    struct place option = {.file = arena_printf(reader->arena, "--%s", key)};
    struct node *map = node_get(root, section), *value;
    if (!parse_value(reader, option, text, &value))
        return false;
    if (!map || map->kind == NODE_NULL) {
        map = node_new(reader->arena, NODE_MAP, option);
        overrides_put(reader, root, section, map);
    }
    if (map->kind == NODE_MAP)
        overrides_put(reader, map, key, value);
    return true;
}

bool overrides_apply(struct reader *reader, struct node *root,
                     const struct spec_overrides *overrides)
{
    for (size_t k = 0; k < overrides->set_count; k++)
        if (!add_set(reader, overrides->sets[k]))
            return false;
    return replace(reader, root, "search", "searcher", overrides->searcher) &&
           replace(reader, root, "search", "evaluations", overrides->evaluations) &&
           replace(reader, root, "search", "time", overrides->time) &&
           replace(reader, root, "search", "seed", overrides->seed) &&
           replace(reader, root, "dispatch", "variants", overrides->variants) &&
           replace(reader, root, "timing", "timeout", overrides->timeout);
}

/* The spec's references stay, as they follow the inputs; a file does not, and so is replaced. */
static void add_expected(struct reader *reader, struct node *root, const char *name,
                         struct node *file)
{
    static const char *const KEPT[] = {"rtol", "atol", "count", "norm"};
    struct node *written = node_get(root, "validators"), *last = NULL;
    struct node *validators = node_new(reader->arena, NODE_LIST, file->place);
    for (size_t k = 0; k < node_item_count(written); k++) {
        struct node *validator = node_item(written, k);
        bool is_same = node_is_text(node_get(validator, "argument"), name);
        last = is_same ? validator : last;
        if (!is_same || !node_get(validator, "file"))
            node_append(reader->arena, validators, validator);
    }
    struct node *added = node_new(reader->arena, NODE_MAP, last ? last->place : file->place);
    for (size_t k = 0; last && k < last->count; k++)
        for (size_t at = 0; at < COUNT_OF(KEPT); at++)
            if (node_is_text(last->keys[k], KEPT[at]))
                node_put(reader->arena, added, last->keys[k], last->items[k]);
    overrides_put(reader, added, "argument", node_new_scalar(reader->arena, name, file->place));
    overrides_put(reader, added, "file", file);
    node_append(reader->arena, validators, added);
    overrides_put(reader, root, "validators", validators);
}

bool overrides_add_data(struct reader *reader, struct node *root,
                        const struct spec_overrides *overrides)
{
    struct arena *arena = reader->arena;
    for (size_t k = 0; root->kind == NODE_MAP && k < overrides->data_count; k++) {
        const struct spec_data *data = &overrides->data[k];
        struct place place = {.file = arena_printf(arena, "the %s data of '%.80s'",
                                                   data->is_expected ? "expected" : "input",
                                                   data->argument)};
        struct node *buffer = node_get(node_get(root, "arguments"), data->argument);
        if (!node_get(buffer, "size"))
            return place_error(place, reader->error, "%s has no such buffer", reader->spec->path);
        struct node *file = node_new_scalar(arena, arena_strdup(arena, data->path), place);
        file->is_given = true;
        if (data->is_expected) {
            add_expected(reader, root, arena_strdup(arena, data->argument), file);
        } else {
            overrides_put(reader, buffer, "fill", node_new(arena, NODE_MAP, place));
            overrides_put(reader, node_get(buffer, "fill"), "file", file);
        }
    }
    return true;
}

bool spec_sets_parameter(const struct spec *spec, const char *set)
{
    const char *name = set + strspn(set, " ");
    size_t length = strcspn(name, " =");
    for (size_t k = 0; k < spec->parameter_count; k++)
        if (strlen(spec->parameters[k].name) == length &&
            strncmp(spec->parameters[k].name, name, length) == 0)
            return true;
    return false;
}

bool spec_search_from_options(struct arena *arena, const struct spec_overrides *overrides,
                              const json_t *problem, struct spec_search *section,
                              const struct value **slots, struct error *error)
{
    /* The reader keeps its names in a spec. */
    struct reader reader = {arena_alloc(arena, 1, sizeof(struct spec)), arena, .error = error};
    struct place place = {.file = "the options"};
    struct node *root = node_new(arena, NODE_MAP, place);
    struct value *values = arena_alloc(arena, json_object_size(problem), sizeof *values);
    *slots = values;
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)problem, name, value)
    {
        if (!names_declare(&reader, node_new_scalar(arena, name, place), NAME_PROBLEM))
            return false;
        *values++ = value_from_json(arena, value);
    }
    *section = (struct spec_search){.searcher = "auto"};
    return overrides_apply(&reader, root, overrides) &&
           (!node_get(root, "search") ||
            keys_read(&reader, node_get(root, "search"), &SEARCH_SECTION, section));
}
