/* A document as a tree of scalars, lists and maps, whatever format it was written in. */
#pragma once

#include "spec/formula.h"

enum { NODE_DEPTH_LIMIT = 64, YAML_FILE_LIMIT = 1 << 20 };

struct node {
    enum node_kind { NODE_NULL, NODE_SCALAR, NODE_LIST, NODE_MAP } kind;
    enum node_style { STYLE_PLAIN, STYLE_QUOTED, STYLE_BLOCK } style;
    const char *text; /* never NULL; empty in a list or a map */
    struct place place;
    struct node **items; /* of a list, or the values of a map */
    struct node **keys;  /* of a map: distinct scalars */
    size_t count;

    /* Set by the spec's reader: the table of a map's keys, and a scalar's role. */
    const struct key_table *table;
    int form; /* which of the table's forms the map has */
    bool is_expression;
    bool is_given; /* the path of an application's data, which no digest holds */

    bool is_implied; /* the T1 reader added this value, and no digest holds its key */
    bool is_taken;   /* of a key in a T1 file: its translation used the value */
};

struct node *node_new(struct arena *arena, enum node_kind kind, struct place place);
struct node *node_new_scalar(struct arena *arena, const char *text, struct place place);
void node_append(struct arena *arena, struct node *list, struct node *item);
void node_put(struct arena *arena, struct node *map, struct node *key, struct node *value);

/* NULL if `map` is NULL, is no map, or lacks the key. */
struct node *node_get(const struct node *map, const char *key);

bool node_is_text(const struct node *node, const char *text); /* false for NULL */

/* For keys that take one item in place of a list: its items, the node alone, or none for NULL. */
size_t node_item_count(const struct node *node);
struct node *node_item(struct node *node, size_t index);

/* The place of a byte of a scalar's text, or of the scalar if its line does not hold it as is. */
struct place node_place_at(const struct node *node, size_t offset);

/* Fails with "expected WANTED, found ...", and a hint where the cause is a common mistake. */
void node_format_mismatch(const struct node *node, const char *wanted, struct error *error);
#define node_mismatch(...) (node_format_mismatch(__VA_ARGS__), error_raised())

/* "; put a space after the colon" if the line at `text` reads `key:value`, or else "". */
const char *colon_hint(const char *text);

/*
 * The parsers. The tree lives in `arena`, and its places name `origin`: a path or, with
 * `is_option`, an option such as "--seed". Aliases are copied, `<<` is merged, and expressions stay
 * whole.
 */
struct node *yaml_tree_read(struct arena *arena, const char *origin, bool is_option,
                            const char *bytes, size_t size, struct error *error);

/* `text` is as encoding_decode() gives it, and outlives the tree. */
struct node *json_tree_read(struct arena *arena, const char *origin, const char *text,
                            struct error *error);
