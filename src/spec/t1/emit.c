/* Making the nodes of the spec that a T1 document means. */
#include "base/characters.h"
#include "spec/t1/translator.h"

struct node *emit_text(struct translator *t1, const struct node *origin, const char *format, ...)
{
    struct node *node = node_new(t1->arena, NODE_SCALAR, origin->place);
    va_list values;
    va_start(values, format);
    node->text = arena_vprintf(t1->arena, format, values);
    va_end(values);
    return node;
}

void emit_entry(struct translator *t1, struct node *map, const char *key, struct node *value)
{
    node_put(t1->arena, map, emit_text(t1, value, "%s", key), value);
}

struct node *emit_child(struct translator *t1, struct node *map, const char *key,
                        enum node_kind kind, const struct node *origin)
{
    struct node *child = node_new(t1->arena, kind, origin->place);
    emit_entry(t1, map, key, child);
    return child;
}

static bool is_free(const struct translator *t1, const char *name)
{
    return !names_is_reserved(name) && !node_get(t1->parameters, name) &&
           !node_get(t1->problem, name) && !node_get(t1->derived, name) &&
           !node_get(t1->arguments, name);
}

struct node *emit_name(struct translator *t1, const struct node *origin, const char *wanted)
{
    char *stem = arena_printf(t1->arena, "%s%.200s", is_word_start(*wanted) ? "" : "_", wanted);
    for (char *at = stem; *at; at++)
        if (!is_word_part(*at))
            *at = '_';
    struct node *name = emit_text(t1, origin, "%s", stem);
    for (size_t number = t1->arguments->count + 1; !is_free(t1, name->text); number++)
        name = emit_text(t1, origin, "%s_%zu", stem, number);
    return name;
}
