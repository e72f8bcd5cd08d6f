#include "choose/recorded_problem.h"

#include <math.h>
#include <string.h>

#include "base/expr/expr.h"
#include "base/suggest.h"

struct set_reader {
    struct arena arena;
    const char *name;
    const struct dispatch *dispatch;
};

static struct value recorded(const struct set_reader *reader, size_t size, const char *name)
{
    return config_get(reader->dispatch->sizes[size].values, name);
}

static struct value parse_number(struct arena *arena, const char *text)
{
    struct error is_no_number;
    const struct expr *expr = expr_parse(arena, text, NULL, NULL, &is_no_number);
    struct value value;
    double real;
    return expr && expr_eval(expr, NULL, arena, &value, &is_no_number) &&
                   value_as_real(value, &real) && isfinite(real)
               ? value
               : (struct value){0};
}

/* A number that equals a recorded one takes its kind, so that 2 finds the size 2.0. */
static bool read_value(struct set_reader *reader, struct config_item *item, const char *text,
                       struct error *error)
{
    struct value number = parse_number(&reader->arena, text);
    struct suggestion suggestion = {.typed = text};
    bool has_numbers = false;
    for (size_t k = 0; k < reader->dispatch->size_count; k++) {
        item->value = recorded(reader, k, item->name);
        bool is_text = item->value.kind == VALUE_TEXT;
        if (is_text ? strcmp(item->value.text, text) == 0
                    : number.kind && value_equal(item->value, number))
            return true;
        if (is_text)
            suggestion_offer(&suggestion, item->value.text);
        has_numbers |= !is_text;
    }
    item->value = number;
    if (!has_numbers)
        return error_set(error, ERROR_INPUT, "--set %s=%s: %s was recorded with no such %s%s",
                         item->name, text, reader->name, item->name, suggestion_hint(&suggestion));
    return number.kind ||
           error_set(error, ERROR_INPUT, "--set %s=%s: it must be one number", item->name, text);
}

static bool read_set(struct set_reader *reader, struct config_item *items, size_t count,
                     const char *set, struct error *error)
{
    size_t length = strcspn(set, "=");
    if (!set[length])
        return error_set(error, ERROR_INPUT, "--set %s: expected NAME=VALUE", set);
    struct suggestion suggestion = {.typed = arena_strndup(&reader->arena, set, length)};
    struct strbuf names = {0};
    for (size_t k = 0; k < count; k++)
        if (strcmp(items[k].name, suggestion.typed) == 0)
            return read_value(reader, &items[k], set + length + 1, error);
    for (size_t k = 0; k < count; k++) {
        suggestion_offer(&suggestion, items[k].name);
        strbuf_printf(&names, "%s%s", k ? ", " : "", items[k].name);
    }
    return error_set(error, ERROR_INPUT, "--set %s: the problem of %s has no '%s', but %s%s", set,
                     reader->name, suggestion.typed, arena_take_text(&reader->arena, &names),
                     suggestion_hint(&suggestion));
}

static bool take_constant(const struct set_reader *reader, struct config_item *item,
                          struct error *error)
{
    item->value = recorded(reader, 0, item->name);
    for (size_t k = 1; k < reader->dispatch->size_count; k++)
        if (!value_same(item->value, recorded(reader, k, item->name)))
            return error_set(error, ERROR_INPUT,
                             "the problem of %s needs a value for %s; give it with --set",
                             reader->name, item->name);
    return true;
}

static bool read_problem(struct set_reader *reader, struct spec_texts sets, struct config **values,
                         struct error *error)
{
    const struct config *first = reader->dispatch->sizes->values;
    struct config_item *items = arena_alloc(&reader->arena, first->count, sizeof *items);
    for (size_t k = 0; k < first->count; k++)
        items[k].name = first->items[k].name;
    bool ok = true;
    for (size_t k = 0; ok && k < sets.count; k++)
        ok = read_set(reader, items, first->count, sets.items[k], error);
    for (size_t k = 0; ok && k < first->count; k++)
        ok = items[k].value.kind || take_constant(reader, &items[k], error);
    *values = ok ? config_create(items, first->count) : NULL;
    return ok;
}

bool recorded_problem(struct shipping *shipping, const struct pick_request *request,
                      struct config **values, struct error *error)
{
    struct dispatch dispatch = {0};
    struct set_reader reader = {.name = request->name, .dispatch = &dispatch};
    struct stored_dispatch *stored;
    size_t count;
    *values = NULL;
    bool ok = catalog_dispatches(&shipping->catalog, shipping->store, request->name,
                                 request->backend, &stored, &count, error);
    /* That of the device, else the first. */
    while (count > 1 && strcmp(stored[count - 1].device, request->device) != 0)
        count--;
    ok = ok &&
         (!count || store_read_dispatch(shipping->store, stored[count - 1].id, &dispatch, error)) &&
         (!dispatch.size_count || read_problem(&reader, shipping->sets, values, error));
    dispatch_release(&dispatch);
    arena_release(&reader.arena);
    return ok;
}
