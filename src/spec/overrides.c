/* The options of the command line that replace parts of a spec. */
#include "base/characters.h"
#include "spec/reader.h"
#include "spec/yaml_tree.h"

/* The text is read as the inside of a list, so that `32,64` needs no brackets. */
static bool parse_value(struct reader *reader, struct place option, const char *text,
                        struct node **value)
{
    const char *bracketed = arena_printf(reader->arena, "[%s]", text);
    struct node *node = yaml_tree_from_option(reader->arena, option.file, bracketed, reader->error);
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
    struct override set = {.name = arena_strndup(reader->arena, start, length)};
    if (!equals || !length)
        return error_set(reader->error, ERROR_INPUT, "--set %.80s: expected NAME=VALUE", text);
    struct place option = {.file = arena_printf(reader->arena, "--set %.80s", set.name)};
    size_t slot;
    if (!names_resolve(reader, node_new_scalar(reader->arena, set.name, option),
                       NAME_PROBLEM | NAME_PARAMETER, "a problem value or a parameter", &slot) ||
        !parse_value(reader, option, equals + 1, &set.value))
        return false;
    ARENA_PUSH(reader->arena, reader->sets, reader->set_count, set);
    return true;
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
    if (!overrides)
        return true;
    for (size_t k = 0; k < overrides->set_count; k++)
        if (!add_set(reader, overrides->sets[k]))
            return false;
    return replace(reader, root, "search", "searcher", overrides->searcher) &&
           replace(reader, root, "search", "evaluations", overrides->evaluations) &&
           replace(reader, root, "search", "time", overrides->time) &&
           replace(reader, root, "search", "seed", overrides->seed) &&
           replace(reader, root, "timing", "timeout", overrides->timeout);
}

struct node *overrides_find(const struct reader *reader, const char *name)
{
    for (size_t k = reader->set_count; k-- > 0;)
        if (strcmp(reader->sets[k].name, name) == 0)
            return reader->sets[k].value;
    return NULL;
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
    /* The reader keeps its names, and puts the section, in a spec. */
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
    reader.spec->search.searcher = "auto";
    bool ok =
        overrides_apply(&reader, root, overrides) &&
        (!node_get(root, "search") || search_read(&reader, node_get(root, "search"), reader.spec));
    *section = reader.spec->search;
    return ok;
}
