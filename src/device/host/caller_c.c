#include "base/c_tokens.h"
#include "device/host/caller.h"

#define QUALIFIERS "const volatile register restrict __restrict __restrict__ __const __extension__"
#define TYPE_WORDS                                                                                 \
    "void char short int long signed unsigned float double _Bool _Complex __complex__ __int128"

/* What a parameter's declaration says. */
struct declared {
    const char *type; /* without pointers, arrays and qualifiers; NULL if it is not understood */
    bool is_pointer;  /* to that type, or to arrays of it */
    bool is_keyword;  /* the type is no typedef, which might hide a pointer */
};

/* The parameters of the function's last declaration that has any, or of its definition. */
static bool find_parameters(struct tokens all, const char *function, struct tokens *parameters)
{
    bool found = false;
    for (const struct token *at = all.begin; at < all.end; at = token_skip(at)) {
        if (!token_is(at, function) || !token_is(at + 1, "(") || !at[1].span)
            continue;
        bool is_definition = token_is(token_skip(at + 1), "{");
        if (is_definition || at[1].span > 1) {
            *parameters = token_inside(at + 1);
            found = true;
        }
        if (is_definition)
            break;
    }
    if (found && parameters->end - parameters->begin == 1 && token_is(parameters->begin, "void"))
        parameters->end = parameters->begin;
    return found;
}

static struct declared read_parameter(struct arena *arena, struct tokens parameter)
{
    struct declared declared = {0};
    struct strbuf type = {0};
    const struct token *at = parameter.begin;
    for (; at < parameter.end && at->is_word; at++) {
        if (token_is(at, "__attribute__")) {
            at += at[1].span + 1;
        } else if (word_in(at->text, "struct union enum") && at + 1 < parameter.end) {
            strbuf_printf(&type, "%s %s", at->text, at[1].text);
            declared.is_keyword = true;
            at++;
        } else if (word_in(at->text, TYPE_WORDS)) {
            strbuf_printf(&type, "%s%s", type.length ? " " : "", at->text);
            declared.is_keyword = true;
        } else if (!type.length && !word_in(at->text, QUALIFIERS)) {
            strbuf_puts(&type, at->text);
        }
    }
    unsigned stars = 0;
    bool is_array = false, is_grouped = false, is_function = false;
    for (; at < parameter.end; at = token_is(at, "[") ? token_skip(at) : at + 1) {
        stars += token_is(at, "*");
        is_array |= token_is(at, "[");
        is_grouped |= token_is(at, "(") && token_is(at + 1, "*");
        is_function |= token_is(at, "(") && !token_is(at + 1, "*");
    }
    unsigned depth = stars + (is_array && !is_grouped);
    declared.is_pointer = depth == 1;
    declared.type =
        type.length && depth <= 1 && !is_function ? arena_strdup(arena, type.data) : NULL;
    strbuf_release(&type);
    return declared;
}

static void write_association(struct strbuf *out, const char *name, bool fits)
{
    if (name)
        strbuf_printf(out, "%s *: %d, ", name, fits);
}

/* The rule of ktune_may_hold() in caller.prelude, as a constant expression. */
static void write_may_hold(struct strbuf *out, const char *declared, const struct call_type *type)
{
    if (!type->rank)
        strbuf_printf(out, "sizeof(%s) == %zu && ", declared, type->size);
    strbuf_printf(out, "_Generic((%s *)0, void *: 1, ", declared);
    write_association(out, "_Bool", type->fits & CALL_FITS(CALL_BOOLEAN));
    write_association(out, "float _Complex", type->fits & CALL_FITS(NUMBER_FLOAT));
    write_association(out, "double _Complex", type->fits & CALL_FITS(NUMBER_DOUBLE));
    for (int number = 0; number < NUMBER_COUNT; number++)
        for (int k = 0; k < 2; k++)
            write_association(out, CALLER_TYPE_NAMES[number][k], type->fits & CALL_FITS(number));
    if (type->is_struct)
        strbuf_printf(out, "default: sizeof(%s) == %zu)", declared, type->size);
    else
        strbuf_printf(out,
                      "default: sizeof(%s) %% %u == 0 && "
                      "(sizeof(%s) %% %zu == 0 || %zu %% sizeof(%s) == 0))",
                      declared, number_info(type->number)->size, declared, type->size, type->size,
                      declared);
}

/* Appends the argument to `passed`. What the compiler would not check by itself goes to `out`. */
static void write_argument(struct strbuf *out, struct strbuf *passed, const struct call *call,
                           size_t index, struct declared declared)
{
    const struct call_type *type = &call->arguments[index].type;
    const char *name = type->is_boolean ? "_Bool" : CALLER_TYPE_NAMES[type->number][0];
    if (type->is_struct || (!type->rank && type->width > 1))
        name = NULL;
    bool is_untyped = type->rank && type->is_reinterpreted;
    bool is_read = declared.type && (type->rank ? declared.is_pointer && !is_untyped
                                                : !declared.is_pointer && !name);
    bool is_refused = type->rank ? declared.type && declared.is_keyword && !declared.is_pointer
                                 : !name && !is_read;
    if (is_read || is_refused) {
        strbuf_puts(out, "#line 1\n    __extension__ _Static_assert(");
        if (is_refused)
            strbuf_putc(out, '0');
        else
            write_may_hold(out, declared.type, type);
        strbuf_printf(out, ",\n#line 1\n\"argument %zu does not fit its parameter%s%s%s\");\n",
                      index + 1, declared.type ? ", which is declared as " : "",
                      declared.type ? declared.type : "", declared.is_pointer ? " *" : "");
    }
    if (type->rank)
        strbuf_printf(passed, "(%s *)", is_read || is_untyped || !name ? "void" : name);
    else
        strbuf_printf(passed, "*(%s *)", is_read ? declared.type : name ? name : "int");
    strbuf_printf(passed, "ktune_at[%zu]", index);
}

static void write_call(struct arena *arena, struct strbuf *out, const struct call *call,
                       struct tokens all)
{
    struct tokens parameters = {0}, parameter;
    struct strbuf passed = {0};
    bool takes_none =
        find_parameters(all, call->function, &parameters) && parameters.begin == parameters.end;
    /* With this declaration, a function that is only `inline` gets a definition. */
    strbuf_printf(out,
                  "#line 1\nextern __typeof__(%s) %s;\n__attribute__((visibility(\"default\")))\n"
                  "int %s(void **ktune_at, const void *ktune_extents) {\n",
                  call->function, call->function, call_symbol(call).text);
    if (takes_none && call->argument_count)
        strbuf_puts(out, "#line 1\n#error the function takes no arguments\n");
    for (size_t k = 0; k < call->argument_count; k++) {
        struct declared declared = {0};
        if (parameters.begin < parameters.end && tokens_split(&parameters, ",", &parameter))
            declared = read_parameter(arena, parameter);
        strbuf_puts(&passed, k ? ", " : "");
        write_argument(out, &passed, call, k, declared);
    }
    strbuf_printf(out, "#line 1\n    %s(%s);\n    return 0;\n}\n", call->function,
                  strbuf_text(&passed));
    strbuf_release(&passed);
}

void caller_write_c(struct strbuf *out, const struct program *program, const char *preprocessed)
{
    struct arena arena = {0};
    struct tokens all = tokens_scan(&arena, preprocessed);
    strbuf_printf(out,
                  "%s#pragma GCC diagnostic error \"-Wincompatible-pointer-types\"\n"
                  "#pragma GCC diagnostic error \"-Wint-conversion\"\n"
                  "#pragma GCC diagnostic ignored \"-Wmissing-prototypes\"\n"
                  "#pragma GCC diagnostic ignored \"-Wpointer-arith\"\n"
                  "#pragma GCC diagnostic ignored \"-Wpointer-sign\"\n"
                  "#pragma GCC diagnostic ignored \"-Wredundant-decls\"\n",
                  CALLER_PRAGMAS);
    for (size_t k = 0; k < program->call_count; k++)
        write_call(&arena, out, &program->calls[k], all);
    arena_release(&arena);
}
