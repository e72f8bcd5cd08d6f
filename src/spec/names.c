/* The spec's one namespace. */
#include "base/c_tokens.h"
#include "base/characters.h"
#include "base/suggest.h"
#include "spec/device_values.h"
#include "spec/reader.h"

static const struct {
    enum name_kind kind;
    const char *description;
} KINDS[] = {
    {NAME_PROBLEM, "a problem value"},
    {NAME_DEVICE, "a property of the device"},
    {NAME_DERIVED, "a derived value"},
    {NAME_SCALAR, "a scalar"},
    {NAME_PARAMETER, "a parameter"},
    {NAME_INDEX, "the index of a fill or a validator"},
    {NAME_FILLED_BUFFER, "a buffer"},
    {NAME_BLANK_BUFFER, "a buffer without a fill"},
    {NAME_OPAQUE, "local memory or a tensor map"},
    {NAME_LOOP, "a loop variable"},
    {NAME_METRIC, "a metric"},
    {NAME_MEASURED, "a result of measuring"},
};

/* In the order of their slots, and of the values in device_values_bind(). */
static const char *const DEVICE_NAMES[] = {
    "device.name",          "device.vendor",    "device.backend",       "device.arch",
    "device.compute_units", "device.max_block", "device.subgroup_size", "device.shared_memory"};

void device_values_bind(struct arena *arena, const struct spec *spec,
                        const struct device_info *device, struct value *slots)
{
    const struct value values[COUNT_OF(DEVICE_NAMES)] = {
        value_text(arena_strdup(arena, device->name)),
        value_text(arena_strdup(arena, device->vendor)),
        value_text(backend_name(device->backend)),
        value_text(arena_strdup(arena, device->arch)),
        value_int(device->compute_units),
        value_int((int64_t)device->max_block),
        value_int(device->subgroup_size),
        value_int((int64_t)device->shared_memory),
    };
    memcpy(&slots[spec_find(spec, DEVICE_NAMES[0])], values, sizeof values);
}

const char *observation_name(enum observation observation)
{
    static const char *const NAMES[OBSERVATION_COUNT] = {"max_error", "registers", "shared_memory",
                                                         "spills"};
    return NAMES[observation];
}

size_t spec_find(const struct spec *spec, const char *name)
{
    for (size_t slot = 0; slot < spec->scope.count; slot++)
        if (strcmp(spec->scope.names[slot].name, name) == 0)
            return slot;
    return SPEC_NONE;
}

const char *names_describe(enum name_kind kind)
{
    size_t k = 0;
    while (k + 1 < COUNT_OF(KINDS) && KINDS[k].kind != kind)
        k++;
    return KINDS[k].description;
}

static size_t add_name(struct reader *reader, const char *text, struct name name)
{
    struct expr_scope *scope = &reader->spec->scope;
    reader->names = arena_grow(reader->arena, reader->names, scope->count, sizeof name);
    reader->names[scope->count] = name;
    ARENA_PUSH(reader->arena, reader->scope_names, scope->count, (struct expr_name){.name = text});
    scope->names = reader->scope_names;
    return scope->count - 1;
}

bool names_is_reserved(const char *identifier)
{
    return expr_is_keyword(identifier) || boolean_from_word(identifier, &(bool){0}) ||
           word_in(identifier, "i device backend status time_ms");
}

bool names_declare(struct reader *reader, const struct node *key, enum name_kind kind)
{
    const char *text = key->text, *what = names_describe(kind);
    if (!is_identifier(text))
        return refuse(reader, key, "'%.80s' cannot name %s%s", text, what,
                      *colon_hint(text) ? colon_hint(text)
                                        : "; use letters, digits and _, and no digit first");
    if (names_is_reserved(text))
        return refuse(reader, key, "'%s' is reserved, and cannot name %s", text, what);
    size_t slot = spec_find(reader->spec, text);
    if (slot != SPEC_NONE)
        return refuse(reader, key, "'%.80s' already names %s, on line %u%s", text,
                      names_describe(reader->names[slot].kind), reader->names[slot].place.line,
                      kind == NAME_SCALAR ? "; leave out 'value' to pass that one" : "");
    if (reader->spec->scope.count == NAME_LIMIT)
        return refuse(reader, key, "a spec defines at most %d names", NAME_LIMIT);
    add_name(reader, text, (struct name){.kind = kind, .place = key->place});
    return true;
}

bool names_declare_keys(struct reader *reader, const struct node *map, enum name_kind kind,
                        const char *wanted)
{
    if (map && map->kind != NODE_MAP)
        return node_mismatch(map, wanted, reader->error);
    for (size_t k = 0; map && k < map->count; k++)
        if (!names_declare(reader, map->keys[k], kind))
            return false;
    return true;
}

void names_declare_built_in(struct reader *reader)
{
    struct spec *spec = reader->spec;
    const struct name measured = {.kind = NAME_MEASURED};
    for (size_t k = 0; k < COUNT_OF(DEVICE_NAMES); k++)
        add_name(reader, DEVICE_NAMES[k], (struct name){.kind = NAME_DEVICE});
    spec->index_slot = add_name(reader, "i", (struct name){.kind = NAME_INDEX});
    spec->time_slot = add_name(reader, "time_ms", measured);
    for (int k = 0; k < OBSERVATION_COUNT; k++) {
        const char *text = observation_name(k);
        spec->observation_slots[k] =
            names_kind(reader, text) ? SPEC_NONE : add_name(reader, text, measured);
    }
}

void names_define(struct reader *reader, size_t slot, struct formula definition)
{
    reader->names[slot].definition = definition;
    reader->scope_names[slot].definition = definition.expr;
}

unsigned names_kind(const struct reader *reader, const char *name)
{
    size_t slot = spec_find(reader->spec, name);
    return slot == SPEC_NONE ? 0 : reader->names[slot].kind;
}

const char *names_nearest(const struct reader *reader, const char *typed, unsigned kinds)
{
    struct suggestion suggestion = {.typed = typed};
    for (size_t slot = 0; slot < reader->spec->scope.count; slot++)
        if (reader->names[slot].kind & kinds)
            suggestion_offer(&suggestion, reader->scope_names[slot].name);
    return suggestion.nearest;
}

bool names_resolve(struct reader *reader, const struct node *node, unsigned kinds,
                   const char *wanted, size_t *slot)
{
    if (node->kind != NODE_SCALAR)
        return node_mismatch(node, arena_printf(reader->arena, "the name of %s", wanted),
                             reader->error);
    *slot = spec_find(reader->spec, node->text);
    if (*slot == SPEC_NONE) {
        struct suggestion suggestion = {.nearest = names_nearest(reader, node->text, kinds)};
        return refuse(reader, node, "'%.80s' is not %s%s", node->text, wanted,
                      suggestion_hint(&suggestion));
    }
    if (!(reader->names[*slot].kind & kinds))
        return refuse(reader, node, "'%.80s' is %s, not %s", node->text,
                      names_describe(reader->names[*slot].kind), wanted);
    return true;
}
