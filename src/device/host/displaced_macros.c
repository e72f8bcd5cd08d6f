#include "device/host/displaced_macros.h"

#include "base/c_lines.h"
#include "base/characters.h"
#include "base/table.h"
#include "device/compile_log.h"

/* The macro that has a displaced one's value, and the file that logs give its declaration. */
#define VALUE_OF "KTUNE_VALUE_"
#define PLACE_OF "the parameter "

static struct displaced_macro *find(struct displaced_macros displaced, const char *name,
                                    size_t length)
{
    for (size_t k = 0; k < displaced.count; k++)
        if (strlen(displaced.items[k].name) == length &&
            strncmp(displaced.items[k].name, name, length) == 0)
            return &displaced.items[k];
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

static bool displace(struct arena *arena, struct displaced_macros *displaced, const char *place,
                     const char *code, const char *name)
{
    struct displaced_macro *known = find(*displaced, name, strlen(name));
    /* A text may be a value or a type. One that the source declares is not known this early. */
    if (known && known->form != AS_NOTHING &&
        c_find_word(place, arena_printf(arena, PLACE_OF "%s", name))) {
        known->form++;
        return true;
    }
    if (known || !(c_line_declares(code, name) || names_a_member(code, name)))
        return false;
    ARENA_PUSH(arena, displaced->items, displaced->count,
               ((struct displaced_macro){name, AS_CONSTANT}));
    return true;
}

bool displaced_macros_learn(struct arena *arena, struct displaced_macros *displaced,
                            const struct program *program, const char *log)
{
    size_t count;
    const struct program_macro *macros = program_macros(arena, program, &count);
    bool *has_changed = arena_alloc(arena, count, sizeof *has_changed), any = false;
    for (const char *error = log_find_error(log); error && count; error = log_next_error(error)) {
        const char *place = log_line(arena, log_error_place(error));
        const char *code = log_source_line(arena, program, error);
        for (size_t k = 0; k < count; k++)
            any |= has_changed[k] =
                has_changed[k] || displace(arena, displaced, place, code, macros[k].name);
    }
    return any;
}

struct displaced_macros displaced_macros_copy(struct arena *arena, struct displaced_macros from)
{
    struct displaced_macros copy = {0};
    for (size_t k = 0; k < from.count; k++) {
        struct displaced_macro item = {arena_strdup(arena, from.items[k].name), from.items[k].form};
        ARENA_PUSH(arena, copy.items, copy.count, item);
    }
    return copy;
}

static const char *write_macros(struct arena *arena, struct displaced_macros displaced,
                                const struct program *program)
{
    struct strbuf text = {0}, declarations = {0};
    size_t count;
    const struct program_macro *macros = program_macros(arena, program, &count);
    for (const struct program_macro *macro = macros; macro < macros + count; macro++) {
        const char *name = macro->name;
        const struct displaced_macro *own = find(displaced, name, strlen(name));
        /* One that stands for itself changes nothing, and is still there for #ifdef. */
        if (own)
            strbuf_printf(&text, "#define %s %s\n", name, name);
        strbuf_printf(&text, "#define %s%s %s\n", own ? VALUE_OF : "", name, macro->value);
        if (own && own->form != AS_NOTHING)
            strbuf_printf(&declarations,
                          "#line 1 \"" PLACE_OF "%s\"\n"
                          "inline namespace ktune_parameters { %s %s = %s; }\n",
                          name, own->form == AS_TYPE ? "using" : "constexpr auto", name,
                          macro->value);
    }
    strbuf_puts(&text, arena_take_text(arena, &declarations));
    return arena_take_text(arena, &text);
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

static const char *restore_in(struct arena *arena, struct displaced_macros displaced,
                              const char *text, const struct table *evaluated)
{
    struct strbuf code = {0}, out = {0};
    for (const char *next; *text; text = next) {
        next = c_read_line(text, true, &code);
        bool is_evaluated = evaluated_part(strbuf_text(&code), evaluated);
        while (is_evaluated && text < next) {
            size_t length = word_length(text);
            if (find(displaced, text, length))
                strbuf_puts(&out, VALUE_OF);
            strbuf_add(&out, text, length ? length : 1);
            text += length ? length : 1;
        }
        strbuf_add(&out, text, (size_t)(next - text));
    }
    strbuf_release(&code);
    return arena_take_text(arena, &out);
}

struct program displaced_macros_apply(struct arena *arena, struct displaced_macros displaced,
                                      const struct program *written)
{
    struct program program = *written;
    if (!displaced.count)
        return program;
    struct table evaluated = {0};
    for (size_t known = SIZE_MAX; known != evaluated.count;) {
        known = evaluated.count;
        note_evaluated(program.defines, &evaluated);
        for (size_t k = 0; k < program.file_count; k++)
            note_evaluated(program.files[k].text, &evaluated);
    }
    bool is_needed = false;
    for (size_t k = 0; k < displaced.count; k++)
        is_needed |= table_get(&evaluated, hash_of_text(displaced.items[k].name), NULL);
    if (is_needed) {
        struct program_file *files =
            arena_copy(arena, program.files, program.file_count * sizeof *files);
        for (size_t k = 0; k < program.file_count; k++)
            files[k].text = restore_in(arena, displaced, files[k].text, &evaluated);
        program.files = files;
    }
    table_release(&evaluated);
    program.defines = write_macros(arena, displaced, written);
    return program;
}
