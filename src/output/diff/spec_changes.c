/* The keys that differ between two texts of a spec. Comments and layout do not count. */
#include <string.h>

#include "base/encoding.h"
#include "output/diff/parts.h"
#include "spec/node.h"

struct key_walk {
    struct arena *arena;
    struct changes *changes;
};

/* NULL if it is neither JSON, as a T1 file is, nor YAML. */
static const struct node *parse(struct arena *arena, const struct snapshot_file *file)
{
    struct error ignored;
    const char *text;
    const struct node *root = encoding_decode(arena, file->text, file->size, "", &text, &ignored)
                                  ? json_tree_read(arena, file->path, text, &ignored)
                                  : NULL;
    return root ? root : yaml_tree_read(arena, file->path, false, file->text, file->size, &ignored);
}

static void write_node(struct strbuf *out, const struct node *node)
{
    bool is_map = node->kind == NODE_MAP;
    if (!is_map && node->kind != NODE_LIST) {
        strbuf_puts(out, node->kind == NODE_NULL ? "null" : node->text);
        return;
    }
    strbuf_putc(out, is_map ? '{' : '[');
    for (size_t k = 0; k < node->count; k++) {
        strbuf_printf(out, "%s%s%s", k ? ", " : "", is_map ? node->keys[k]->text : "",
                      is_map ? ": " : "");
        write_node(out, node->items[k]);
    }
    strbuf_putc(out, is_map ? '}' : ']');
}

/* On one line, in YAML's flow style; NULL for NULL. */
static const char *node_text(struct arena *arena, const struct node *node)
{
    struct strbuf text = {0};
    if (node)
        write_node(&text, node);
    return node ? arena_take_text(arena, &text) : NULL;
}

static void add_if_different(const struct key_walk *walk, enum change_kind kind, const char *name,
                             const char *old, const char *new)
{
    struct change change = {kind, name, {old, new}, .is_in = {old, new}};
    if (!old || !new || strcmp(old, new) != 0)
        ARENA_PUSH(walk->arena, walk->changes->items, walk->changes->count, change);
}

/* The keys of a map that another has too. */
static const char *shared_keys(struct arena *arena, const struct node *map,
                               const struct node *other)
{
    struct strbuf text = {0};
    for (size_t k = 0; k < map->count; k++)
        if (node_get(other, map->keys[k]->text))
            strbuf_printf(&text, "%s%s", text.length ? ", " : "", map->keys[k]->text);
    return arena_take_text(arena, &text);
}

static void compare(const struct key_walk *walk, enum change_kind kind, const char *path,
                    const struct node *old, const struct node *new);

static void compare_entry(const struct key_walk *walk, enum change_kind kind, const char *path,
                          const char *key, const struct node *old, const struct node *new)
{
    bool is_options = strcmp(key, "options") == 0 || strcmp(key, "CompilerOptions") == 0;
    compare(walk, is_options ? CHANGE_OPTIONS : kind,
            arena_printf(walk->arena, "%s%s%s", path, *path ? "." : "", key), old, new);
}

static void compare_maps(const struct key_walk *walk, enum change_kind kind, const char *path,
                         const struct node *old, const struct node *new)
{
    for (size_t k = 0; k < new->count; k++) {
        const char *key = new->keys[k]->text;
        compare_entry(walk, kind, path, key, node_get(old, key), new->items[k]);
    }
    for (size_t k = 0; k < old->count; k++)
        if (!node_get(new, old->keys[k]->text))
            compare_entry(walk, kind, path, old->keys[k]->text, old->items[k], NULL);
    /* A kernel is passed its arguments in this order. */
    if (strcmp(path, "arguments") == 0)
        add_if_different(walk, kind, path, shared_keys(walk->arena, old, new),
                         shared_keys(walk->arena, new, old));
}

/* Either node may be NULL. A list of plain values is one value. */
static void compare(const struct key_walk *walk, enum change_kind kind, const char *path,
                    const struct node *old, const struct node *new)
{
    bool is_alike = old && new && old->kind == new->kind;
    if (is_alike && old->kind == NODE_MAP)
        compare_maps(walk, kind, path, old, new);
    else if (is_alike && old->count && old->count == new->count && old->items[0]->kind == NODE_MAP)
        for (size_t k = 0; k < old->count; k++)
            compare(walk, kind, arena_printf(walk->arena, "%s[%zu]", path, k), old->items[k],
                    new->items[k]);
    else
        add_if_different(walk, kind, path, node_text(walk->arena, old),
                         node_text(walk->arena, new));
}

void changes_add_keys(struct arena *arena, const struct snapshot_file *const specs[2],
                      struct changes *changes)
{
    const struct node *old = parse(arena, specs[OLD]), *new = parse(arena, specs[NEW]);
    if (old && new)
        compare(&(struct key_walk){arena, changes}, CHANGE_SPEC, "", old, new);
}
