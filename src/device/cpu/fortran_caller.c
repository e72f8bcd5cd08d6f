#include <strings.h>

#include "device/cpu/fortran.h"
#include "device/host/call.h"

#define SCOPES "subroutine function procedure module submodule program interface"

/* The first words of statements that an interface takes, and of those that it does without. */
#define DECLARATIONS                                                                               \
    "use implicit include integer real double doubleprecision complex logical character type "     \
    "class dimension value intent optional parameter target pointer allocatable contiguous "       \
    "volatile common sequence enum enumerator end endtype endenum"
#define NEEDLESS "external intrinsic save data format equivalence namelist procedure"

struct procedure {
    const char *name, *module;               /* no module for an external one */
    const struct fortran_statement *heading; /* of an external one */
    bool is_function;
};

static bool is_assignment(struct tokens tokens)
{
    for (const struct token *at = tokens.begin; at < tokens.end; at = token_skip(at))
        if (*at->text == ':' || *at->text == '=')
            return *at->text == '=' && !(token_is(tokens.begin, "use") && at > tokens.begin + 1);
    return false;
}

static bool ends_scope(struct tokens tokens)
{
    const struct token *first = tokens.begin + !tokens.begin->is_word; /* past a label */
    if (strncmp(first->text, "end", 3) != 0 || is_assignment(tokens))
        return false;
    const char *kind = first->text[3] ? first->text + 3 : first[1].text;
    return !*kind || word_in(kind, SCOPES);
}

/* The word that says what kind of scope the statement starts, which its name follows; or NULL. */
static const struct token *starts_scope(struct tokens tokens, bool is_in_interface)
{
    const struct token *first = tokens.begin + token_is(tokens.begin, "abstract");
    if (is_assignment(tokens) || token_is(first, "end"))
        return NULL;
    for (const struct token *at = first; at < tokens.end; at = token_skip(at))
        if (word_in(at->text, "subroutine function") && at[1].is_word)
            return at;
    if (token_is(first, "module") && token_is(first + 1, "procedure"))
        return is_in_interface ? NULL : first + 1;
    return word_in(first->text, "module submodule program interface") ? first : NULL;
}

/* By its own name, or by the one that bind(C) gives it. */
static bool is_named(const struct fortran_statement *statement, const struct token *kind,
                     const char *name)
{
    const char *label = strpbrk(statement->text, "'\"");
    return strcasecmp(kind[1].text, name) == 0 ||
           (label && strncmp(label + 1, name, strlen(name)) == 0 &&
            label[strlen(name) + 1] == *label);
}

/* Looks at the external procedures, and at what a module contains or has an interface for. */
static bool find_procedure(struct fortran_statements source, const char *module, const char *name,
                           struct procedure *found)
{
    const struct token *outermost = NULL;
    unsigned depth = 0, interface_depth = 0;
    for (const struct fortran_statement *at = source.items; at < source.items + source.count;
         at++) {
        if (ends_scope(at->tokens)) {
            interface_depth = interface_depth == depth ? 0 : interface_depth;
            depth -= depth > 0;
            continue;
        }
        const struct token *kind = starts_scope(at->tokens, interface_depth);
        if (!kind)
            continue;
        outermost = depth && outermost ? outermost : kind;
        bool is_in_module = token_is(outermost, "module");
        const char *open_module = is_in_module ? outermost[1].text : NULL;
        bool is_visible = is_in_module ? depth == 1 + (interface_depth == 2) : depth == 0;
        if (is_visible && word_in(kind->text, "subroutine function interface") &&
            is_named(at, kind, name) &&
            (!module || (is_in_module && strcasecmp(module, open_module) == 0))) {
            *found = (struct procedure){kind[1].text, open_module, at, token_is(kind, "function")};
            return true;
        }
        depth++;
        if (token_is(kind, "interface") && !interface_depth)
            interface_depth = depth;
    }
    /* A module need not be in the source. */
    *found = (struct procedure){name, module, NULL, false};
    return module;
}

/* Copies the heading and the declarations, which end at the first statement of another kind. */
static void write_interface(struct strbuf *out, struct fortran_statements source,
                            const struct procedure *procedure)
{
    strbuf_printf(out, "interface\n%s\n", procedure->heading->text);
    unsigned depth = 0;
    for (const struct fortran_statement *at = procedure->heading + 1;
         at < source.items + source.count; at++) {
        const char *word = at->tokens.begin[!at->tokens.begin->is_word].text;
        if (starts_scope(at->tokens, depth))
            depth++;
        else if (depth)
            depth -= ends_scope(at->tokens);
        else if (ends_scope(at->tokens) || is_assignment(at->tokens) ||
                 !word_in(word, DECLARATIONS " " NEEDLESS))
            break;
        else if (word_in(word, DECLARATIONS))
            strbuf_printf(out, "%s\n", at->text);
    }
    strbuf_printf(out, "end %s\nend interface\n",
                  procedure->is_function ? "function" : "subroutine");
}

static bool write_declaration(struct strbuf *out, const struct call_argument *argument,
                              size_t index, struct error *error)
{
    const struct call_type *type = &argument->type;
    unsigned size = number_info(type->number)->size;
    if (type->is_struct || (number_is_real(type->number) && size < sizeof(float)))
        return error_set(error, ERROR_REFUSED, "argument '%s' is %s, which Fortran cannot be given",
                         argument->name,
                         type->is_struct ? "a struct" : number_info(type->number)->name);
    if (type->is_boolean)
        strbuf_puts(out, "logical(c_bool)");
    else if (number_is_real(type->number))
        strbuf_printf(out, "%s(c_%s)", type->is_complex ? "complex" : "real",
                      number_info(type->number)->name);
    else
        strbuf_printf(out, "integer(c_int%u_t)", 8 * size);
    unsigned rank = type->rank + (type->width > 1 && !type->is_complex);
    strbuf_printf(out, ", pointer%s :: ktune_%zu", rank ? ", contiguous" : "", index + 1);
    for (unsigned k = 0; k < rank; k++)
        strbuf_printf(out, "%s:%s", k ? "," : "(", k + 1 == rank ? ")" : "");
    strbuf_putc(out, '\n');
    return true;
}

/* Fortran's first index runs fastest, so the extents are reversed. A vector's numbers come first.
 */
static void write_association(struct strbuf *out, const struct call_type *type, size_t index)
{
    bool is_vector = type->width > 1 && !type->is_complex;
    strbuf_printf(out, "call c_f_pointer(ktune_at(%zu), ktune_%zu", index + 1, index + 1);
    if (type->rank || is_vector)
        strbuf_puts(out, ", [");
    if (is_vector)
        strbuf_printf(out, "%u_c_size_t%s", type->width, type->rank ? ", " : "]");
    for (unsigned k = type->rank; k > 0; k--)
        strbuf_printf(out, "ktune_extents(%u, %zu)%s", k, index + 1, k > 1 ? ", " : "]");
    strbuf_puts(out, ")\n");
}

static bool write_call(struct arena *arena, struct strbuf *out, const struct call *call,
                       size_t index, struct fortran_statements source, struct error *error)
{
    const char *colons = strstr(call->function, "::");
    const char *module =
        colons ? arena_strndup(arena, call->function, (size_t)(colons - call->function)) : NULL;
    struct procedure procedure;
    const char *name = arena_strdup(arena, colons ? colons + strlen("::") : call->function);
    if (!find_procedure(source, module, name, &procedure))
        return error_set(error, ERROR_REFUSED, "the source has no subroutine or function named %s",
                         call->function);
    strbuf_printf(out,
                  "#line 1 \"ktune's call\"\n"
                  "function ktune_call%zu(ktune_at, ktune_extents) bind(C, name=\"%s\")\n"
                  "use, intrinsic :: iso_c_binding\n",
                  index, call_symbol(call).text);
    if (procedure.module)
        strbuf_printf(out, "use %s, only: %s\n", procedure.module, procedure.name);
    strbuf_printf(out,
                  "implicit none\ninteger(c_int) :: ktune_call%zu\ntype(c_ptr) :: ktune_at(*)\n"
                  "integer(c_size_t) :: ktune_extents(%d, *)\n",
                  index, CALL_RANK_LIMIT);
    if (!procedure.module)
        write_interface(out, source, &procedure);
    for (size_t k = 0; k < call->argument_count; k++)
        if (!write_declaration(out, &call->arguments[k], k, error))
            return false;
    for (size_t k = 0; k < call->argument_count; k++)
        write_association(out, &call->arguments[k].type, k);
    strbuf_printf(out, "%s %s(", procedure.is_function ? "associate (ktune_result =>" : "call",
                  procedure.name);
    for (size_t k = 0; k < call->argument_count; k++)
        strbuf_printf(out, "%sktune_%zu", k ? ", " : "", k + 1);
    strbuf_printf(out, ")%s\nktune_call%zu = 0\nend function\n",
                  procedure.is_function ? ")\nend associate" : "", index);
    return true;
}

bool fortran_write_caller(struct strbuf *out, const struct program *program,
                          struct fortran_statements source, struct error *error)
{
    struct arena arena = {0};
    bool ok = true;
    for (size_t k = 0; ok && k < program->call_count; k++)
        ok = write_call(&arena, out, &program->calls[k], k, source, error);
    arena_release(&arena);
    return ok;
}
