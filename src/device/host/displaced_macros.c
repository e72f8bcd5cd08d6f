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

/* `float *BM)` reads like a product, so only the error tells that it is a declaration. */
static bool names_a_pointer(const char *error, const char *code, const char *name)
{
    for (const char *at = code; strstr(error, "expected") && (at = c_find_word(at, name)); at++) {
        const char *before = at;
        while (before > code && before[-1] == ' ')
            before--;
        if (before > code && is_one_of(before[-1], "*&") && is_one_of(at[strlen(name)], ",);"))
            return true;
    }
    return false;
}

static bool clashes(struct arena *arena, const char *error, const char *code, const char *name)
{
    /* nvcc expands no macro in #pragma unroll, but takes a constant there. */
    const char *undeclared = log_undeclared_name(arena, error);
    return c_line_declares(code, name) || names_a_member(code, name) ||
           names_a_pointer(log_line(arena, error), code, name) ||
           (undeclared && strcmp(undeclared, name) == 0);
}

static bool is_used_at(struct displaced_macros displaced, const char *name, const char *file,
                       unsigned long line)
{
    for (const struct displaced_use *use = displaced.uses;
         use < displaced.uses + displaced.use_count; use++)
        if (use->line == line && strcmp(use->file, file) == 0 && strcmp(use->name, name) == 0)
            return true;
    return false;
}

static bool note_use(struct arena *arena, struct displaced_macros *displaced, const char *error,
                     struct source_place place)
{
    const char *name = log_undeclared_name(arena, error);
    const struct displaced_macro *known = name ? find(*displaced, name, strlen(name)) : NULL;
    if (!known || known->form != AS_NOTHING || !place.file ||
        is_used_at(*displaced, name, place.file, place.line))
        return false;
    ARENA_PUSH(arena, displaced->uses, displaced->use_count,
               ((struct displaced_use){name, place.file, place.line}));
    return true;
}

static bool displace(struct arena *arena, struct displaced_macros *displaced, const char *error,
                     const char *code, const char *name)
{
    const char *place = log_line(arena, log_error_place(error));
    struct displaced_macro *known = find(*displaced, name, strlen(name));
    /* A text may be a value or a type. One that the source declares is not known this early. */
    if (known && known->form != AS_NOTHING &&
        c_find_word(place, arena_printf(arena, PLACE_OF "%s", name))) {
        known->form++;
        return true;
    }
    if (known || !clashes(arena, error, code, name))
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
        struct source_place place = log_source_place(arena, program, error);
        any |= note_use(arena, displaced, error, place);
        for (size_t k = 0; k < count; k++)
            any |= has_changed[k] =
                has_changed[k] || displace(arena, displaced, error, place.code, macros[k].name);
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
    for (const struct displaced_use *use = from.uses; use < from.uses + from.use_count; use++) {
        struct displaced_use item = {arena_strdup(arena, use->name), arena_strdup(arena, use->file),
                                     use->line};
        ARENA_PUSH(arena, copy.uses, copy.use_count, item);
    }
    return copy;
}

/* What the preprocessor evaluates of a line, given the words that it is known to; or NULL. */
static const char *evaluated_part(const char *code, const struct table *evaluated)
{
    const char *directive = c_line_directive(code), *macro = c_after_word(directive, "define");
    size_t length = macro ? identifier_length(macro) : 0;
    if (macro)
        return table_get(evaluated, hash_of(macro, length), NULL) ? macro + length : NULL;
    const char *rest = c_after_word(directive, "if");
    rest = rest ? rest : c_after_word(directive, "elif");
    rest = rest ? rest : c_after_word(directive, "include");
    return rest && !is_one_of(*rest, "\"<") ? rest : NULL;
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

/* Appends the text with the macro that has the value in place of each displaced one. */
static void put_values(struct strbuf *out, struct displaced_macros displaced, const char *text)
{
    for (size_t length; *text; text += length) {
        length = word_length(text);
        strbuf_puts(out, find(displaced, text, length) ? VALUE_OF : "");
        strbuf_add(out, text, length += !length);
    }
}

static bool undefines_any(struct arena *arena, struct displaced_macros displaced, const char *text)
{
    for (size_t k = 0; k < displaced.count; k++)
        if (c_find_word(text, arena_printf(arena, "undef %s", displaced.items[k].name)))
            return true;
    return false;
}

/* A file that gives such a macro a new value gives it to both, which adds lines. */
static const char *restore_in(struct arena *arena, struct displaced_macros displaced,
                              const char *text, const struct table *evaluated)
{
    struct strbuf code = {0}, out = {0};
    bool redefines = undefines_any(arena, displaced, text);
    unsigned number = 1;
    for (const char *next; *text; text = next) {
        next = c_read_line(text, true, &code);
        const char *line = strbuf_text(&code), *directive = c_line_directive(line);
        const char *part = evaluated_part(line, evaluated);
        const char *macro = c_after_word(directive, "define");
        macro = macro ? macro : c_after_word(directive, "undef");
        bool is_own = macro && find(displaced, macro, identifier_length(macro));
        if (part && !is_own) {
            strbuf_add(&out, line, (size_t)(part - line));
            put_values(&out, displaced, part);
        }
        for (const char *at = text; at < next; at++) {
            strbuf_add(&out, at, *at == '\n' || !part || is_own);
            number += *at == '\n';
        }
        if (redefines && is_own) {
            put_values(&out, displaced, line);
            strbuf_putc(&out, '\n');
        }
        if (redefines && directive)
            strbuf_printf(&out, "#line %u\n", number);
    }
    strbuf_release(&code);
    return arena_take_text(arena, &out);
}

static const char *write_macros(struct arena *arena, struct displaced_macros displaced,
                                const struct program *program, const struct table *evaluated)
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
        strbuf_printf(&text, "#define %s%s ", own ? VALUE_OF : "", name);
        if (table_get(evaluated, hash_of_text(name), NULL))
            put_values(&text, displaced, macro->value);
        else
            strbuf_puts(&text, macro->value);
        strbuf_putc(&text, '\n');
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

static const char *fill_uses(struct arena *arena, struct displaced_macros displaced,
                             const struct program_file *file)
{
    struct strbuf out = {0};
    unsigned long line = 1;
    for (const char *text = file->text; *text;) {
        size_t length = word_length(text);
        const struct displaced_macro *macro = find(displaced, text, length);
        strbuf_puts(&out,
                    macro && is_used_at(displaced, macro->name, file->name, line) ? VALUE_OF : "");
        line += *text == '\n';
        strbuf_add(&out, text, length += !length);
        text += length;
    }
    return arena_take_text(arena, &out);
}

/* A -D option that names a displaced macro joins the other macros, to be treated as they are. */
static void take_options(struct arena *arena, struct displaced_macros displaced,
                         struct program *program)
{
    const char **kept = NULL;
    size_t count = 0;
    for (size_t k = 0; k < program->option_count; k++) {
        const char *option = program->options[k];
        bool is_split = strcmp(option, "-D") == 0 && k + 1 < program->option_count;
        const char *macro = is_split ? program->options[k + 1] : option + strnlen(option, 2);
        const char *value = strncmp(option, "-D", 2) == 0 ? strchr(macro, '=') : NULL;
        bool is_taken = false;
        for (size_t at = 0; value && at < displaced.count; at++)
            is_taken |= c_find_word(value, displaced.items[at].name) != NULL;
        if (is_taken)
            program->defines = arena_printf(arena, "%s#define %.*s %s\n", program->defines,
                                            (int)(value - macro), macro, value + 1);
        else
            ARENA_PUSH(arena, kept, count, option);
        k += is_taken && is_split;
    }
    program->options = kept;
    program->option_count = count;
}

struct program displaced_macros_apply(struct arena *arena, struct displaced_macros displaced,
                                      const struct program *written)
{
    struct program program = *written;
    if (!displaced.count)
        return program;
    take_options(arena, displaced, &program);
    struct table evaluated = {0};
    for (size_t known = SIZE_MAX; known != evaluated.count;) {
        known = evaluated.count;
        note_evaluated(program.defines, &evaluated);
        for (size_t k = 0; k < program.file_count; k++)
            note_evaluated(program.files[k].text, &evaluated);
    }
    bool is_needed = displaced.use_count;
    for (size_t k = 0; k < displaced.count; k++)
        is_needed |= table_get(&evaluated, hash_of_text(displaced.items[k].name), NULL);
    if (is_needed) {
        struct program_file *files =
            arena_copy(arena, program.files, program.file_count * sizeof *files);
        for (size_t k = 0; k < program.file_count; k++)
            files[k].text =
                restore_in(arena, displaced, fill_uses(arena, displaced, &files[k]), &evaluated);
        program.files = files;
    }
    /* The uses are lines of the whole source, and not of its parts. */
    if (displaced.use_count)
        program.head = program.tail = NULL;
    program.defines = write_macros(arena, displaced, &program, &evaluated);
    table_release(&evaluated);
    return program;
}
