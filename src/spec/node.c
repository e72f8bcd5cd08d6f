#include "spec/node.h"

#include "base/characters.h"
#include "base/utf8.h"

struct node *node_new(struct arena *arena, enum node_kind kind, struct place place)
{
    struct node *node = arena_alloc(arena, 1, sizeof *node);
    *node = (struct node){.kind = kind, .text = "", .place = place};
    return node;
}

struct node *node_new_scalar(struct arena *arena, const char *text, struct place place)
{
    struct node *node = node_new(arena, NODE_SCALAR, place);
    node->text = text;
    return node;
}

void node_append(struct arena *arena, struct node *list, struct node *item)
{
    ARENA_PUSH(arena, list->items, list->count, item);
}

void node_put(struct arena *arena, struct node *map, struct node *key, struct node *value)
{
    map->keys = arena_grow(arena, map->keys, map->count, sizeof *map->keys);
    map->keys[map->count] = key;
    node_append(arena, map, value);
}

struct node *node_get(const struct node *map, const char *key)
{
    for (size_t k = 0; map && map->kind == NODE_MAP && k < map->count; k++)
        if (strcmp(map->keys[k]->text, key) == 0)
            return map->items[k];
    return NULL;
}

bool node_is_text(const struct node *node, const char *text)
{
    return node && node->kind == NODE_SCALAR && strcmp(node->text, text) == 0;
}

size_t node_item_count(const struct node *node)
{
    return node && node->kind == NODE_LIST ? node->count : node != NULL;
}

struct node *node_item(struct node *node, size_t index)
{
    return node->kind == NODE_LIST ? node->items[index] : node;
}

struct place node_place_at(const struct node *node, size_t offset)
{
    struct place place = node->place;
    if (!place.line || !place.line_text || offset > strlen(node->text))
        return place;
    const char *start = place.line_text;
    for (unsigned column = 1; column < place.column && *start;
         column += !utf8_is_continuation(*start))
        start++;
    const char *found = memmem(start, strcspn(start, "\n"), node->text, strlen(node->text));
    return found ? place_after(place, start, (size_t)(found - start) + offset) : place;
}

const char *colon_hint(const char *text)
{
    text += strspn(text, " -");
    const char *colon = text + word_length(text);
    bool lacks_space =
        colon > text && *colon == ':' && colon[1] && colon[1] != ':' && !is_space(colon[1]);
    return lacks_space ? "; put a space after the colon" : "";
}

void node_format_mismatch(const struct node *node, const char *wanted, struct error *error)
{
    if (node->kind == NODE_SCALAR)
        error_format(error, ERROR_INPUT, "expected %s, found '%.80s'%s", wanted, node->text,
                     colon_hint(node->text));
    else if (node->kind == NODE_NULL && *node->text)
        error_format(error, ERROR_INPUT, "expected %s, found %s, which is no value unless quoted",
                     wanted, node->text);
    else if (node->kind == NODE_NULL)
        error_format(error, ERROR_INPUT, "expected %s, found no value", wanted);
    else if (node->kind == NODE_MAP && node->count && strchr(node->keys[0]->text, '?'))
        error_format(error, ERROR_INPUT, "expected %s, found a map; write c ? a : b as %s", wanted,
                     "a if c else b");
    else
        error_format(error, ERROR_INPUT, "expected %s, found %s %s", wanted,
                     node->count ? "a" : "an empty", node->kind == NODE_LIST ? "list" : "map");
    place_locate(node->place, error);
}
