#include <strings.h>

#include "base/suggest.h"
#include "spec/reader.h"

const struct key *keys_find(const struct key_table *table, const char *name)
{
    for (size_t k = 0; k < table->count; k++)
        if (strcmp(table->keys[k].name, name) == 0)
            return &table->keys[k];
    return NULL;
}

static bool belongs(const struct key *key, unsigned forms)
{
    return !key->forms || key->forms & forms;
}

/* Joins the keys that have all of `flags`, and belong to one of `forms`. */
static const char *list_keys(struct reader *reader, const struct key_table *table, unsigned flags,
                             unsigned forms, const char *joint)
{
    struct strbuf list = {0};
    for (const struct key *key = table->keys; key < table->keys + table->count; key++)
        if ((key->flags & flags) == flags && belongs(key, forms))
            strbuf_printf(&list, "%s%s", list.length ? joint : "", key->name);
    return arena_take_text(reader->arena, &list);
}

static bool refuse_unknown(struct reader *reader, const struct node *key, const struct node *value,
                           const struct key_table *table)
{
    struct suggestion suggestion = {.typed = key->text};
    for (size_t k = 0; k < table->count; k++)
        suggestion_offer(&suggestion, table->keys[k].name);
    const char *hint =
        *colon_hint(key->text) ? colon_hint(key->text) : suggestion_hint(&suggestion);
    if (!*hint && value->kind == NODE_NULL && key->place.column > 1)
        hint = "; if it belongs to the value before a comma, quote that value";
    return refuse(
        reader, key, "unknown key '%.80s' in %s%s%s", key->text, table->what,
        *hint ? hint : ", which takes: ", *hint ? "" : list_keys(reader, table, 0, ~0u, ", "));
}

/* Refuses keys that are unknown or have no value, and finds the one that selects the form. */
static bool check_each(struct reader *reader, const struct node *map, const struct key_table *table,
                       const struct key **selector)
{
    for (size_t k = 0; k < map->count; k++) {
        const struct node *name = map->keys[k], *value = map->items[k];
        const struct key *key = keys_find(table, name->text);
        if (!key)
            return refuse_unknown(reader, name, value, table);
        if (value->kind == NODE_NULL && !(key->flags & KEY_MAY_BE_NULL))
            return refuse(reader, name, "'%s' has no value", key->name);
        if (!(key->flags & KEY_SELECTS))
            continue;
        if (*selector)
            return refuse(reader, name, "%s cannot have both '%s' and '%s'", table->what,
                          (*selector)->name, key->name);
        *selector = key;
    }
    return true;
}

bool keys_check(struct reader *reader, struct node *map, const struct key_table *table)
{
    if (map->kind != NODE_MAP)
        return node_mismatch(map, arena_printf(reader->arena, "a map of keys for %s", table->what),
                             reader->error);
    const struct key *selector = NULL;
    if (!check_each(reader, map, table, &selector))
        return false;
    unsigned forms = selector ? selector->forms : table->default_forms;
    for (size_t k = 0; !forms && k < table->count; k++)
        if (table->keys[k].flags & KEY_SELECTS)
            return refuse(reader, map, "%s needs one of: %s", table->what,
                          list_keys(reader, table, KEY_SELECTS, ~0u, ", "));
    for (size_t k = 0; k < map->count; k++) {
        const struct key *key = keys_find(table, map->keys[k]->text);
        if (!belongs(key, forms))
            return refuse(reader, map->keys[k], "'%s' is only for %s with '%s'", key->name,
                          table->what, list_keys(reader, table, KEY_SELECTS, key->forms, "' or '"));
    }
    for (const struct key *key = table->keys; key < table->keys + table->count; key++)
        if (key->flags & KEY_REQUIRED && belongs(key, forms) && !node_get(map, key->name))
            return refuse(reader, map, "%s needs '%s'", table->what, key->name);
    map->form = ffs((int)forms) - 1;
    map->table = table;
    return true;
}

bool keys_read(struct reader *reader, struct node *map, const struct key_table *table, void *target)
{
    if (!keys_check(reader, map, table))
        return false;
    struct context outer = reader->context;
    for (const struct key *key = table->keys; key < table->keys + table->count; key++) {
        struct node *value = node_get(map, key->name);
        if ((!key->read && !key->table) || !value || value->kind == NODE_NULL)
            continue;
        reader->context.key = key->name;
        reader->context.is_digested = outer.is_digested && !(key->flags & KEY_NOT_DIGESTED);
        void *field = (char *)target + key->offset;
        if (!(key->table ? keys_read(reader, value, key->table, field)
                         : key->read(reader, value, field)))
            return false;
    }
    reader->context = outer;
    return true;
}
