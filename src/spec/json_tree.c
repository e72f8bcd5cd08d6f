/*
 * Strict JSON as a tree. The YAML reader refuses some valid JSON, and misreads a missing comma.
 * Jansson parses the text, but gives no lines and columns. It does keep the order of keys, so a
 * cursor can walk the text alongside its values, and note where each one stands.
 */
#include <string.h>

#include "base/c_lines.h"
#include "spec/node.h"

static const char PUNCTUATION[] = " \t\n,:]}";

struct cursor {
    struct arena *arena;
    const char *at;
    struct place place;
    struct error *error;
};

static void advance(struct cursor *cursor, size_t length)
{
    cursor->place = place_after(cursor->place, cursor->at, length);
    cursor->at += length;
}

/* `string` is the decoded text if a string stands here. A number keeps its digits as written. */
static struct node *take_token(struct cursor *cursor, enum node_kind kind, const char *string)
{
    advance(cursor, strspn(cursor->at, PUNCTUATION));
    struct node *node = node_new(cursor->arena, kind, cursor->place);
    size_t length = 1; /* of an opening bracket */
    if (string) {
        length = c_literal_length(cursor->at);
        node->style = STYLE_QUOTED;
        node->text = arena_strdup(cursor->arena, string);
    } else if (kind == NODE_SCALAR || kind == NODE_NULL) {
        length = strcspn(cursor->at, PUNCTUATION);
        node->text = arena_strndup(cursor->arena, cursor->at, length);
    }
    advance(cursor, length);
    return node;
}

static struct node *take_value(struct cursor *cursor, json_t *json, unsigned depth)
{
    if (!json_is_array(json) && !json_is_object(json))
        return take_token(cursor, json_is_null(json) ? NODE_NULL : NODE_SCALAR,
                          json_string_value(json));
    struct node *node = take_token(cursor, json_is_array(json) ? NODE_LIST : NODE_MAP, NULL);
    if (depth == NODE_DEPTH_LIMIT) {
        place_error(node->place, cursor->error, "arrays and objects nest more than %d deep",
                    NODE_DEPTH_LIMIT);
        return NULL;
    }
    for (size_t k = 0; k < json_array_size(json); k++) {
        struct node *item = take_value(cursor, json_array_get(json, k), depth + 1);
        if (!item)
            return NULL;
        node_append(cursor->arena, node, item);
    }
    for (void *entry = json_object_iter(json); entry; entry = json_object_iter_next(json, entry)) {
        struct node *key = take_token(cursor, NODE_SCALAR, json_object_iter_key(entry));
        struct node *value = take_value(cursor, json_object_iter_value(entry), depth + 1);
        if (!value)
            return NULL;
        node_put(cursor->arena, node, key, value);
    }
    return node;
}

struct node *json_tree_read(struct arena *arena, const char *origin, const char *text,
                            struct error *error)
{
    json_error_t fault;
    json_t *json = json_loads(text, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &fault);
    if (!json) {
        size_t offset = strnlen(text, fault.position > 0 ? (size_t)fault.position - 1 : 0);
        place_error(place_in_text(origin, text, offset), error, "invalid JSON: %s", fault.text);
        return NULL;
    }
    struct cursor cursor = {arena, text, place_in_text(origin, text, 0), error};
    struct node *root = take_value(&cursor, json, 0);
    json_decref(json);
    return root;
}
