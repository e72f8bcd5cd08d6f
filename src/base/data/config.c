#include "base/data/config.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static const char *append_text(char **end, const char *text)
{
    char *copy = *end;
    *end = stpcpy(copy, text) + 1;
    return copy;
}

/* The texts follow the items in one allocation, as an export may hold a million configurations. */
struct config *config_create(const struct config_item *items, size_t count)
{
    size_t size = sizeof(struct config) + count * sizeof *items;
    for (size_t k = 0; k < count; k++)
        size += strlen(items[k].name) + 1 +
                (items[k].value.kind == VALUE_TEXT ? strlen(items[k].value.text) + 1 : 0);
    struct config *config = xmalloc(size);
    *config = (struct config){1, .count = count};
    char *end = (char *)(config->items + count);
    for (size_t k = 0; k < count; k++) {
        struct value value = items[k].value;
        config->items[k].name = append_text(&end, items[k].name);
        config->items[k].value = value.kind == VALUE_TEXT
                                     ? value_text(append_text(&end, value.text))
                                     : value_copy(&config->lists, value);
    }
    return config;
}

struct config *config_keep(const struct config *config)
{
    struct config *kept = (struct config *)config;
    if (kept)
        kept->references++;
    return kept;
}

void config_release(struct config *config)
{
    if (!config || --config->references)
        return;
    arena_release(&config->lists);
    free(config);
}

struct value config_get(const struct config *config, const char *name)
{
    for (size_t k = 0; config && k < config->count; k++)
        if (strcmp(config->items[k].name, name) == 0)
            return config->items[k].value;
    return (struct value){0};
}

struct value config_get_at(const struct config *config, size_t position, const char *name)
{
    return config && position < config->count && strcmp(config->items[position].name, name) == 0
               ? config->items[position].value
               : config_get(config, name);
}

bool config_equal(const struct config *a, const struct config *b)
{
    bool equal = a && b && a->count == b->count;
    for (size_t k = 0; equal && a != b && k < a->count; k++)
        equal = value_same(a->items[k].value, config_get_at(b, k, a->items[k].name));
    return equal;
}

struct config *config_update(const struct config *base, const struct config *changes)
{
    struct config_item *items = xcalloc(base->count, sizeof *items);
    for (size_t k = 0; k < base->count; k++) {
        struct value changed = config_get_at(changes, k, base->items[k].name);
        items[k] = base->items[k];
        if (changed.kind != VALUE_UNSET)
            items[k].value = changed;
    }
    struct config *config = config_create(items, base->count);
    free(items);
    return config;
}

json_t *config_to_json(const struct config *config)
{
    json_t *object = config ? json_object() : NULL;
    for (size_t k = 0; config && k < config->count; k++)
        json_object_set_new(object, config->items[k].name, value_to_json(config->items[k].value));
    return object;
}

struct config *config_from_json(const json_t *object)
{
    if (!object)
        return NULL;
    struct arena arena = {0};
    struct config_item *items = arena_alloc(&arena, json_object_size(object), sizeof *items);
    size_t count = 0;
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)object, name, value)
    {
        items[count++] = (struct config_item){name, value_from_json(&arena, value)};
    }
    struct config *config = config_create(items, count);
    arena_release(&arena);
    return config;
}

bool config_list_has(const struct config_list *list, const struct config *config)
{
    for (size_t k = 0; k < list->count; k++)
        if (config_equal(list->items[k], config))
            return true;
    return false;
}

void config_list_add(struct config_list *list, const struct config *config)
{
    if (!config_list_has(list, config))
        ARRAY_PUSH(list->items, list->count, config_keep(config));
}

void config_list_release(struct config_list *list)
{
    while (list->count)
        config_release(list->items[--list->count]);
    free(list->items);
    list->items = NULL;
}
