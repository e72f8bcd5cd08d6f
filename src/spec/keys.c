#include "spec/keys.h"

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

/* Lists the keys that have all of `flags`. */
static void list_keys(struct strbuf *out, const struct key_table *table, unsigned flags)
{
    for (size_t k = 0; k < table->count; k++)
        if ((table->keys[k].flags & flags) == flags)
            strbuf_printf(out, "%s%s", out->length ? ", " : "", table->keys[k].name);
}

static bool refuse_unknown(const struct node *key, const struct node *value,
                           const struct key_table *table, struct error *error)
{
    struct suggestion suggestion = {.typed = key->text};
    for (size_t k = 0; k < table->count; k++)
        suggestion_offer(&suggestion, table->keys[k].name);
    struct strbuf known = {0};
    list_keys(&known, table, 0);
    const char *hint =
        *colon_hint(key->text) ? colon_hint(key->text) : suggestion_hint(&suggestion);
    if (!*hint && value->kind == NODE_NULL && key->place.column > 1)
        hint = "; if it belongs to the value before a comma, quote that value";
    place_error(key->place, error, "unknown key '%.80s' in %s%s%s", key->text, table->what,
                *hint ? hint : ", which takes: ", *hint ? "" : strbuf_text(&known));
    strbuf_release(&known);
    return false;
}

static bool refuse_without_selector(const struct node *map, const struct key_table *table,
                                    struct error *error)
{
    struct strbuf choices = {0};
    list_keys(&choices, table, KEY_SELECTS);
    place_error(map->place, error, "%s needs one of: %s", table->what, strbuf_text(&choices));
    strbuf_release(&choices);
    return false;
}

/* Refuses keys that are unknown or have no value, and finds the one that selects the form. */
static bool check_each(const struct node *map, const struct key_table *table,
                       const struct key **selector, struct error *error)
{
    for (size_t k = 0; k < map->count; k++) {
        const struct node *name = map->keys[k], *value = map->items[k];
        const struct key *key = keys_find(table, name->text);
        if (!key)
            return refuse_unknown(name, value, table, error);
        if (value->kind == NODE_NULL && !(key->flags & KEY_MAY_BE_NULL))
            return place_error(name->place, error, "'%s' has no value", key->name);
        if (!(key->flags & KEY_SELECTS))
            continue;
        if (*selector)
            return place_error(name->place, error, "%s cannot have both '%s' and '%s'", table->what,
                               (*selector)->name, key->name);
        *selector = key;
    }
    return true;
}

static bool belongs(const struct key *key, unsigned forms)
{
    return !key->forms || key->forms & forms;
}

static bool refuse_misplaced(const struct node *name, const struct key_table *table,
                             struct error *error)
{
    unsigned forms = keys_find(table, name->text)->forms;
    struct strbuf selectors = {0};
    for (size_t k = 0; k < table->count; k++)
        if (table->keys[k].flags & KEY_SELECTS && table->keys[k].forms & forms)
            strbuf_printf(&selectors, "%s'%s'", selectors.length ? " or " : "",
                          table->keys[k].name);
    place_error(name->place, error, "'%s' is only for %s with %s", name->text, table->what,
                strbuf_text(&selectors));
    strbuf_release(&selectors);
    return false;
}

bool keys_check(struct node *map, const struct key_table *table, int *form, struct error *error)
{
    if (map->kind != NODE_MAP) {
        char wanted[80];
        snprintf(wanted, sizeof wanted, "a map of keys for %s", table->what);
        return node_mismatch(map, wanted, error);
    }
    const struct key *selector = NULL;
    if (!check_each(map, table, &selector, error))
        return false;
    unsigned forms = selector ? selector->forms : table->default_forms;
    for (size_t k = 0; !forms && k < table->count; k++)
        if (table->keys[k].flags & KEY_SELECTS)
            return refuse_without_selector(map, table, error);
    for (size_t k = 0; k < map->count; k++)
        if (!belongs(keys_find(table, map->keys[k]->text), forms))
            return refuse_misplaced(map->keys[k], table, error);
    for (const struct key *key = table->keys; key < table->keys + table->count; key++)
        if (key->flags & KEY_REQUIRED && belongs(key, forms) && !node_get(map, key->name))
            return place_error(map->place, error, "%s needs '%s'", table->what, key->name);
    if (form)
        *form = ffs((int)forms) - 1;
    map->table = table;
    return true;
}

bool keys_read(struct reader *reader, struct node *map, const struct key_table *table, void *target)
{
    if (!keys_check(map, table, NULL, reader->error))
        return false;
    struct context outer = reader->context;
    for (const struct key *key = table->keys; key < table->keys + table->count; key++) {
        struct node *value = node_get(map, key->name);
        if (!key->read || !value || value->kind == NODE_NULL)
            continue;
        reader->context.key = key->name;
        reader->context.is_digested = outer.is_digested && !(key->flags & KEY_NOT_DIGESTED);
        if (!key->read(reader, value, (char *)target + key->offset))
            return false;
    }
    reader->context = outer;
    return true;
}
