/* Inputs and expected outputs from an application's memory. Like --set, they override the spec. */
#include "spec/reader.h"

static struct node *new_text(struct reader *reader, const char *text, struct place place)
{
    struct node *node = node_new_scalar(reader->arena, text, place);
    node->style = STYLE_QUOTED;
    return node;
}

/* A copy, as an alias may share the map. It has the entries that `keys` lists, or else all others.
 */
static struct node *copy_map(struct reader *reader, const struct node *map, const char *const *keys,
                             size_t key_count, bool keeps_listed)
{
    struct node *copy = node_new(reader->arena, NODE_MAP, map->place);
    for (size_t k = 0; k < map->count; k++) {
        bool listed = false;
        for (size_t at = 0; at < key_count; at++)
            listed |= node_is_text(map->keys[k], keys[at]);
        if (listed == keeps_listed)
            node_put(reader->arena, copy, map->keys[k], map->items[k]);
    }
    return copy;
}

static void give_fill(struct reader *reader, struct node *arguments, const char *name,
                      struct node *file)
{
    static const char *const FILL[] = {"fill"};
    struct node *argument = copy_map(reader, node_get(arguments, name), FILL, 1, false);
    struct node *fill = node_new(reader->arena, NODE_MAP, file->place);
    overrides_put(reader, fill, "file", file);
    overrides_put(reader, argument, "fill", fill);
    overrides_put(reader, arguments, name, argument);
}

/* The spec's references stay, as they follow the inputs; a file does not, and so is replaced. */
static void give_expected(struct reader *reader, struct node *root, const char *name,
                          struct node *file)
{
    static const char *const TERMS[] = {"rtol", "atol", "count", "norm"};
    struct node *written = node_get(root, "validators");
    struct node *validators = node_new(reader->arena, NODE_LIST, file->place);
    struct node *added = node_new(reader->arena, NODE_MAP, file->place);
    for (size_t k = 0; written && k < node_item_count(written); k++) {
        struct node *validator = node_item(written, k), *argument = node_get(validator, "argument");
        bool is_same = argument && node_is_text(argument, name);
        if (is_same)
            added = copy_map(reader, validator, TERMS, COUNT_OF(TERMS), true);
        if (!is_same || !node_get(validator, "file"))
            node_append(reader->arena, validators, validator);
    }
    overrides_put(reader, added, "argument", new_text(reader, name, file->place));
    overrides_put(reader, added, "file", file);
    node_append(reader->arena, validators, added);
    overrides_put(reader, root, "validators", validators);
}

bool application_data_apply(struct reader *reader, struct node *root,
                            const struct spec_overrides *overrides)
{
    if (!overrides || root->kind != NODE_MAP)
        return true;
    struct node *arguments = node_get(root, "arguments");
    reader->writes_no_validators = !node_get(root, "validators");
    for (size_t k = 0; k < overrides->data_count; k++) {
        const struct spec_data *data = &overrides->data[k];
        struct place place = {.file = arena_printf(reader->arena, "the %s data of '%.80s'",
                                                   data->is_expected ? "expected" : "input",
                                                   data->argument)};
        if (!node_get(node_get(arguments, data->argument), "size"))
            return place_error(place, reader->error, "%s has no such buffer", reader->spec->path);
        const char *name = arena_strdup(reader->arena, data->argument);
        struct node *file = new_text(reader, arena_strdup(reader->arena, data->path), place);
        ARENA_PUSH(reader->arena, reader->given_files, reader->given_count, file);
        if (data->is_expected)
            give_expected(reader, root, name, file);
        else
            give_fill(reader, arguments, name, file);
    }
    return true;
}

void application_data_hide_paths(struct reader *reader)
{
    for (size_t k = 0; k < reader->given_count; k++)
        reader->given_files[k]->text = "given";
}
