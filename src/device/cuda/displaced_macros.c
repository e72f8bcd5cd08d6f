/*
 * A macro BM breaks `template <int BM>`. Such a macro becomes a C++ constant or type of the same
 * name, which the compiler hides wherever the source declares its own.
 */
#include "base/c_lines.h"
#include "base/characters.h"
#include "base/table.h"
#include "device/compile_log.h"
#include "device/cuda/build.h"

/* The macro that has a displaced one's value, and the file that logs give its declaration. */
#define VALUE_OF "KTUNE_VALUE_"
#define PLACE_OF "the parameter "

static struct displaced_macro *find_displaced(const struct approach *approach, const char *name,
                                              size_t length)
{
    for (size_t k = 0; k < approach->displaced_count; k++)
        if (strlen(approach->displaced[k].name) == length &&
            strncmp(approach->displaced[k].name, name, length) == 0)
            return &approach->displaced[k];
    return NULL;
}

/* As a member, in `Shape::BM` or `shape.BM`, it cannot be meant as a macro either. */
static bool names_a_member(const char *code, const char *name)
{
    for (const char *at = code; (at = c_find_word(at, name)); at++)
        if (at > code + 1 &&
            (at[-1] == '.' || strncmp(at - 2, "::", 2) == 0 || strncmp(at - 2, "->", 2) == 0))
            return true;
    return false;
}

static bool displace(struct build *build, const char *error, const char *code,
                     struct program_macro macro)
{
    struct approach *approach = &build->approach;
    struct displaced_macro *known = find_displaced(approach, macro.name, strlen(macro.name));
    const char *place = arena_printf(&build->arena, PLACE_OF "%s(", macro.name);
    /* A text may be a value or a type. One that the source declares is not known this early. */
    if (known && known->form != AS_NOTHING && strncmp(error, place, strlen(place)) == 0) {
        known->form++;
        return true;
    }
    if (known || !(c_line_declares(code, macro.name) || names_a_member(code, macro.name)))
        return false;
    ARENA_PUSH(&build->arena, approach->displaced, approach->displaced_count,
               ((struct displaced_macro){macro.name, AS_CONSTANT}));
    return true;
}

bool cuda_displace_macros(struct build *build)
{
    size_t count;
    const struct program_macro *macros = program_macros(&build->arena, build->program, &count);
    bool *has_changed = arena_alloc(&build->arena, count, sizeof *has_changed), any = false;
    for (const char *error = log_find_error(build->log); error && count;
         error = log_next_error(error)) {
        const char *code = log_source_line(&build->arena, build->program, error);
        for (size_t k = 0; k < count; k++)
            any |= has_changed[k] = has_changed[k] || displace(build, error, code, macros[k]);
    }
    return any;
}

void cuda_write_macros(struct build *build, struct strbuf *text)
{
    size_t count;
    const struct program_macro *macros = program_macros(&build->arena, build->program, &count);
    for (const struct program_macro *macro = macros; macro < macros + count; macro++) {
        const char *name = macro->name;
        /* One that stands for itself changes nothing, and is still there for #ifdef. */
        if (find_displaced(&build->approach, name, strlen(name)))
            strbuf_printf(text, "#define %s %s\n#define " VALUE_OF "%s %s\n", name, name, name,
                          macro->value);
        else
            strbuf_printf(text, "#define %s %s\n", name, macro->value);
    }
    for (const struct program_macro *macro = macros; macro < macros + count; macro++) {
        const char *name = macro->name;
        const struct displaced_macro *displaced =
            find_displaced(&build->approach, name, strlen(name));
        if (displaced && displaced->form != AS_NOTHING)
            strbuf_printf(text,
                          "#line 1 \"" PLACE_OF "%s\"\n"
                          "inline namespace ktune_parameters { %s %s = " VALUE_OF "%s; }\n",
                          name, displaced->form == AS_TYPE ? "using" : "constexpr auto", name,
                          name);
    }
}

/* What the preprocessor evaluates of a line, given the words that it is known to; or NULL. */
static const char *evaluated_part(const char *code, const struct table *evaluated)
{
    const char *directive = c_line_directive(code), *macro = c_after_word(directive, "define");
    size_t length = macro ? identifier_length(macro) : 0;
    if (macro)
        return table_get(evaluated, hash_of(macro, length), NULL) ? macro + length : NULL;
    const char *condition = c_after_word(directive, "if");
    return condition ? condition : c_after_word(directive, "elif");
}

static void note_evaluated(const char *text, struct table *evaluated)
{
    struct strbuf code = {0};
    while (*text) {
        text = c_read_line(text, true, &code);
        const char *part = evaluated_part(strbuf_text(&code), evaluated);
        c_note_words(part ? part : "", evaluated);
    }
    strbuf_release(&code);
}

static const char *restore_in(struct build *build, const char *text, const struct table *evaluated)
{
    struct strbuf code = {0}, out = {0};
    for (const char *next; *text; text = next) {
        next = c_read_line(text, true, &code);
        bool is_evaluated = evaluated_part(strbuf_text(&code), evaluated);
        while (is_evaluated && text < next) {
            size_t length = word_length(text);
            if (find_displaced(&build->approach, text, length))
                strbuf_puts(&out, VALUE_OF);
            strbuf_add(&out, text, length ? length : 1);
            text += length ? length : 1;
        }
        strbuf_add(&out, text, (size_t)(next - text));
    }
    strbuf_release(&code);
    return arena_take_text(&build->arena, &out);
}

struct program cuda_restore_conditions(struct build *build)
{
    struct program program = *build->program;
    if (!build->approach.displaced_count)
        return program;
    struct table evaluated = {0};
    for (size_t known = SIZE_MAX; known != evaluated.count;) {
        known = evaluated.count;
        note_evaluated(program.defines, &evaluated);
        for (size_t k = 0; k < program.file_count; k++)
            note_evaluated(program.files[k].text, &evaluated);
    }
    bool is_needed = false;
    for (size_t k = 0; k < build->approach.displaced_count; k++)
        is_needed |= table_get(&evaluated, hash_of_text(build->approach.displaced[k].name), NULL);
    if (is_needed) {
        struct program_file *files =
            arena_copy(&build->arena, program.files, program.file_count * sizeof *files);
        for (size_t k = 0; k < program.file_count; k++)
            files[k].text = restore_in(build, files[k].text, &evaluated);
        program.files = files;
    }
    table_release(&evaluated);
    return program;
}
