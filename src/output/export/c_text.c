#include "output/export/c_text.h"

#include <ctype.h>
#include <string.h>

#include "base/expr/to_c.h"
#include "output/text/format.h"

/* Of either language, with a space on each side; and the macros of the headers that are included.
 */
static const char RESERVED[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl "
    "concept"
    " const const_cast consteval constexpr constinit continue decltype default delete do double"
    " dynamic_cast else enum explicit export extern false float for friend goto if inline int long"
    " mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public"
    " register reinterpret_cast requires restrict return short signed sizeof static static_assert"
    " static_cast struct switch template this thread_local throw true try typedef typeid typename"
    " typeof union unsigned using virtual void volatile wchar_t while xor xor_eq"
    " BUFSIZ EOF NULL errno linux stderr stdin stdout unix ktune ";

void c_string(struct strbuf *out, const char *text)
{
    strbuf_putc(out, '"');
    /* A question mark could start a trigraph. */
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (strchr("\"\\?", *at))
            strbuf_printf(out, "\\%c", *at);
        else
            strbuf_printf(out, *at < ' ' || *at > '~' ? "\\%03o" : "%c", *at);
    strbuf_putc(out, '"');
}

const char *c_identifier(struct arena *arena, const char *name, json_t *taken)
{
    struct strbuf text = {0};
    strbuf_puts(&text, isalpha((unsigned char)*name) ? "" : "k");
    for (; *name; name++)
        strbuf_putc(&text, (char)(isalnum((unsigned char)*name) ? *name : '_'));
    while (json_object_get(taken, strbuf_text(&text)) ||
           strstr(RESERVED, arena_printf(arena, " %s ", strbuf_text(&text))))
        strbuf_putc(&text, '_');
    json_object_set_new(taken, strbuf_text(&text), json_true());
    return arena_take_text(arena, &text);
}

struct c_struct c_struct_for(struct arena *arena, const json_t *objects)
{
    struct c_struct type = {0};
    json_t *keys = json_object(), *taken = json_object();
    for (size_t k = 0; k < json_array_size(objects); k++)
        json_object_update_missing(keys, json_array_get(objects, k));
    for (void *at = json_object_iter(keys); at; at = json_object_iter_next(keys, at)) {
        const char *name = arena_strdup(arena, json_object_iter_key(at));
        struct c_member member = {name, c_identifier(arena, name, taken), C_INTEGER};
        for (size_t k = 0; k < json_array_size(objects); k++) {
            const json_t *value = json_object_get(json_array_get(objects, k), name);
            if (json_is_string(value) || json_is_array(value))
                member.type = C_TEXT;
            else if (json_is_real(value) && member.type == C_INTEGER)
                member.type = C_REAL;
        }
        ARENA_PUSH(arena, type.members, type.count, member);
    }
    json_decref(keys);
    json_decref(taken);
    return type;
}

void c_struct_declare(struct strbuf *out, const struct c_struct *type, const char *prefix,
                      const char *suffix)
{
    static const char *const TYPES[] = {"long long ", "double ", "const char *"};
    strbuf_puts(out, type->count ? "typedef struct {\n" : "typedef struct {\n    int unused;\n");
    for (size_t k = 0; k < type->count; k++)
        strbuf_printf(out, "    %s%s;\n", TYPES[type->members[k].type],
                      type->members[k].identifier);
    strbuf_printf(out, "} %s_%s;\n\n", prefix, suffix);
}

void c_struct_initialize(struct strbuf *out, const struct c_struct *type, const json_t *object)
{
    strbuf_puts(out, type->count ? "{" : "{0");
    for (size_t k = 0; k < type->count; k++) {
        const json_t *value = json_object_get(object, type->members[k].name);
        struct strbuf text = {0};
        strbuf_puts(out, k ? ", " : "");
        if (type->members[k].type == C_TEXT) {
            if (value && !json_is_string(value))
                format_value(&text, value);
            c_string(out, json_is_string(value) ? json_string_value(value) : strbuf_text(&text));
        } else if (json_is_real(value)) {
            value_print(out, value_real(json_real_value(value)));
        } else {
            strbuf_puts(out, type->members[k].type == C_REAL ? "(double)" : "");
            expr_write_c_integer(out, json_integer_value(value) + json_is_true(value));
        }
        strbuf_release(&text);
    }
    strbuf_putc(out, '}');
}
