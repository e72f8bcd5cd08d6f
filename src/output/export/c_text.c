#include "output/export/c_text.h"

#include <ctype.h>
#include <string.h>

#include "base/expr/to_c.h"
#include "output/text/format.h"

/* The keywords of C and C++, and the macros of the included headers, each between spaces. */
static const char RESERVED[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl"
    " concept const const_cast consteval constexpr constinit continue decltype default delete do"
    " double dynamic_cast else enum explicit export extern false float for friend goto if inline"
    " int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private"
    " protected public register reinterpret_cast requires restrict return short signed sizeof"
    " static static_assert static_cast struct switch template this thread_local throw true try"
    " typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while xor"
    " xor_eq"
    " BUFSIZ EOF NULL errno linux stderr stdin stdout unix ktune ";

void c_string(struct strbuf *out, const char *text)
{
    strbuf_putc(out, '"');
    /* A question mark could start a trigraph. */
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (strchr("\"\\?", *at))
            strbuf_printf(out, "\\%c", *at);
        else if (*at == '\n')
            strbuf_puts(out, "\\n");
        else
            strbuf_printf(out, *at < ' ' || *at > '~' ? "\\%03o" : "%c", *at);
    strbuf_putc(out, '"');
}

const char *c_identifier(struct arena *arena, const char *name, struct name_list *taken)
{
    struct strbuf text = {0};
    strbuf_puts(&text, isalpha((unsigned char)*name) ? "" : "k");
    for (; *name; name++)
        strbuf_putc(&text, (char)(isalnum((unsigned char)*name) ? *name : '_'));
    while (strstr(RESERVED, arena_printf(arena, " %s ", text.data)) ||
           !name_list_add(arena, taken, text.data))
        strbuf_putc(&text, '_');
    return arena_take_text(arena, &text);
}

struct c_member *c_struct_find(const struct c_struct *type, const char *name)
{
    for (size_t k = 0; k < type->count; k++)
        if (strcmp(type->members[k].name, name) == 0)
            return &type->members[k];
    return NULL;
}

void c_struct_extend(struct arena *arena, struct c_struct *type, const struct config *values)
{
    for (size_t k = 0; k < values->count; k++) {
        struct config_item item = values->items[k];
        struct c_member *member = c_struct_find(type, item.name);
        if (!member) {
            struct c_member added = {arena_strdup(arena, item.name),
                                     c_identifier(arena, item.name, &type->identifiers), C_INTEGER};
            ARENA_PUSH(arena, type->members, type->count, added);
            member = &type->members[type->count - 1];
        }
        if (item.value.kind >= VALUE_TEXT)
            member->type = C_TEXT;
        else if (item.value.kind == VALUE_REAL && member->type == C_INTEGER)
            member->type = C_REAL;
    }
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

void c_struct_list(struct strbuf *out, const struct c_struct *type, const struct config *values,
                   const char *before)
{
    struct arena arena = {0};
    for (size_t k = 0; k < type->count; k++) {
        struct value value = config_get_at(values, k, type->members[k].name);
        strbuf_puts(out, k ? ", " : before);
        if (value.kind == VALUE_TEXT) {
            c_string(out, value.text);
        } else if (type->members[k].type == C_TEXT) {
            c_string(out, value.kind ? shown_value(&arena, value) : "");
        } else if (value.kind == VALUE_REAL) {
            value_print(out, value);
        } else {
            strbuf_puts(out, type->members[k].type == C_REAL ? "(double)" : "");
            expr_write_c_integer(out, value.integer);
        }
    }
    arena_release(&arena);
}

void c_struct_initialize(struct strbuf *out, const struct c_struct *type,
                         const struct config *values)
{
    strbuf_puts(out, type->count ? "{" : "{0");
    c_struct_list(out, type, values, "");
    strbuf_putc(out, '}');
}
