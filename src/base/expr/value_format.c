/* Values as text and as JSON. */
#include "base/expr/value.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* As Python does: an exponent only outside [1e-4, 1e16), and otherwise always a point. */
static void print_real(struct strbuf *out, double real)
{
    if (!isfinite(real)) {
        strbuf_puts(out, isnan(real) ? "nan" : real < 0 ? "-inf" : "inf");
        return;
    }
    char text[32];
    int decimals = -1;
    do
        snprintf(text, sizeof text, "%.*e", ++decimals, real);
    while (decimals < DBL_DECIMAL_DIG - 1 && strtod(text, NULL) != real);
    int exponent = (int)strtol(strchr(text, 'e') + 1, NULL, 10);
    if (exponent < -4 || exponent >= 16)
        strbuf_puts(out, text);
    else
        strbuf_printf(out, "%.*f", decimals > exponent ? decimals - exponent : 1, real);
}

static void print_complex(struct strbuf *out, const double *parts)
{
    strbuf_putc(out, '(');
    print_real(out, parts[0]);
    strbuf_putc(out, signbit(parts[1]) ? '-' : '+');
    print_real(out, fabs(parts[1]));
    strbuf_puts(out, "j)");
}

static void print_quoted(struct strbuf *out, const char *text)
{
    char quote = strchr(text, '\'') && !strchr(text, '"') ? '"' : '\'';
    strbuf_putc(out, quote);
    for (; *text; text++) {
        if (*text == quote || *text == '\\')
            strbuf_printf(out, "\\%c", *text);
        else if (strchr("\n\r\t", *text))
            strbuf_puts(out, *text == '\n' ? "\\n" : *text == '\r' ? "\\r" : "\\t");
        else if ((unsigned char)*text < ' ' || *text == '\x7f')
            strbuf_printf(out, "\\x%02x", (unsigned)*text);
        else
            strbuf_putc(out, *text);
    }
    strbuf_putc(out, quote);
}

static void print_items(struct strbuf *out, struct value value,
                        void (*print)(struct strbuf *, struct value))
{
    struct arena scratch = {0};
    strbuf_putc(out, '[');
    for (size_t k = 0; k < value_count(value); k++) {
        strbuf_puts(out, k ? ", " : "");
        print(out, value_item(value, k, &scratch));
        arena_reset(&scratch);
    }
    strbuf_putc(out, ']');
    arena_release(&scratch);
}

void value_print(struct strbuf *out, struct value value)
{
    struct wide wide;
    if (value.kind == VALUE_BOOL)
        strbuf_puts(out, value.integer ? "true" : "false");
    else if (value_is_large(value) && value_as_wide(value, &wide))
        wide_print(out, wide);
    else if (value.kind == VALUE_INT)
        strbuf_printf(out, "%" PRId64, value.integer);
    else if (value.kind == VALUE_REAL)
        print_real(out, value.real);
    else if (value.kind == VALUE_COMPLEX)
        print_complex(out, value.parts);
    else if (value_has_items(value))
        print_items(out, value, value_print);
    else
        strbuf_puts(out, value.kind == VALUE_TEXT ? value.text : "null");
}

void value_print_literal(struct strbuf *out, struct value value)
{
    if (value.kind == VALUE_BOOL)
        strbuf_puts(out, value.integer ? "True" : "False");
    else if (value.kind == VALUE_TEXT)
        print_quoted(out, value.text);
    else if (value_has_items(value))
        print_items(out, value, value_print_literal);
    else
        value_print(out, value);
}

/* JSON holds only UTF-8, and a driver may give a name in anything. */
static json_t *text_to_json(const char *text)
{
    json_t *json = json_string(text);
    if (json)
        return json;
    char *ascii = xstrdup(text);
    for (char *at = ascii; *at; at++)
        if (*at & 0x80)
            *at = '?';
    json = json_string(ascii);
    free(ascii);
    return json;
}

static json_t *items_to_json(struct value value)
{
    const char *const *names = value.kind == VALUE_LIST ? value.list->names : NULL;
    json_t *json = names ? json_object() : json_array();
    struct arena scratch = {0};
    for (size_t k = 0; k < value_count(value); k++) {
        json_t *item = value_to_json(value_item(value, k, &scratch));
        if (names)
            json_object_set_new(json, names[k], item);
        else
            json_array_append_new(json, item);
        arena_reset(&scratch);
    }
    arena_release(&scratch);
    return json;
}

json_t *value_to_json(struct value value)
{
    if (value.kind == VALUE_BOOL)
        return json_boolean(value.integer);
    if (value.kind == VALUE_INT)
        return json_integer(value.integer);
    double real;
    if (value_as_real(value, &real) && isfinite(real))
        return json_real(real);
    if (value.kind == VALUE_TEXT)
        return text_to_json(value.text);
    return value_has_items(value) ? items_to_json(value) : json_null();
}

struct value value_from_json_scalar(const json_t *json)
{
    if (json_is_boolean(json))
        return value_bool(json_is_true(json));
    if (json_is_integer(json))
        return value_int(json_integer_value(json));
    if (json_is_real(json))
        return value_real(json_real_value(json));
    return json_is_string(json) ? value_text(json_string_value(json)) : (struct value){0};
}

struct value value_from_json(struct arena *arena, const json_t *json)
{
    bool is_object = json_is_object(json);
    if (!is_object && !json_is_array(json))
        return value_copy(arena, value_from_json_scalar(json));
    size_t count = is_object ? json_object_size(json) : json_array_size(json);
    struct value *items = arena_alloc(arena, count, sizeof *items);
    const char **names = is_object ? arena_alloc(arena, count, sizeof *names) : NULL;
    void *at = json_object_iter((json_t *)json); /* NULL for an array */
    for (size_t k = 0; k < count; k++, at = json_object_iter_next((json_t *)json, at)) {
        items[k] =
            value_from_json(arena, at ? json_object_iter_value(at) : json_array_get(json, k));
        if (names)
            names[k] = arena_strdup(arena, json_object_iter_key(at));
    }
    struct value_list list = {count, items, names};
    return (struct value){VALUE_LIST, .list = arena_copy(arena, &list, sizeof list)};
}
