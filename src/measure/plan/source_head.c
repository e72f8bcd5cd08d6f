/*
 * The #include lines at the start of a source that can be read before the macros of a
 * configuration. Libraries are included there, which take most of the time to compile and may use
 * a parameter's name for something of their own.
 *
 * A header that uses a macro as a value fails to compile without it, and the compiler then falls
 * back on the whole source. A condition would silently go the other way, so none may test one.
 */
#include <string.h>

#include "base/characters.h"
#include "measure/plan/source.h"
#include "measure/plan/source_text.h"

struct head_search {
    const struct source *source;
    struct spec_texts macros;
    bool *is_read;               /* for each file */
    bool *is_used, *is_declared; /* for each macro */
    struct table steering;
    bool computes_header; /* so that any other file may be included */
};

static void note_line(struct head_search *search, const char *code)
{
    const char *operand = line_include_operand(code);
    search->computes_header |= operand && !is_one_of(*operand, "\"<");
    if (line_may_steer(code))
        c_note_words(code, &search->steering);
    for (size_t k = 0; k < search->macros.count; k++) {
        const char *name = search->macros.items[k];
        if (search->is_declared[k] || !c_find_word(code, name) || operand)
            continue;
        search->is_used[k] = true;
        search->is_declared[k] = c_line_declares(code, name);
    }
}

static void note_header(struct head_search *search, size_t first)
{
    size_t *waiting = NULL, count = 0;
    struct arena arena = {0};
    struct strbuf code = {0};
    ARENA_PUSH(&arena, waiting, count, first);
    for (size_t next = 0; next < count; next++) {
        const struct source_file *file = &search->source->files[waiting[next]];
        if (search->is_read[waiting[next]])
            continue;
        search->is_read[waiting[next]] = true;
        for (const char *at = file->text; *at;) {
            at = source_take_line(at, &code);
            note_line(search, strbuf_text(&code));
        }
        for (size_t k = 0; k < file->line_count; k++)
            if (file->lines[k].kind == LINE_INCLUDE)
                ARENA_PUSH(&arena, waiting, count, file->lines[k].file);
    }
    strbuf_release(&code);
    arena_release(&arena);
}

static bool needs_a_macro(const struct head_search *search)
{
    for (size_t k = 0; k < search->macros.count; k++)
        if ((search->is_used[k] && !search->is_declared[k]) ||
            words_may_make(&search->steering, search->macros.items[k], search->source->pastes))
            return true;
    return false;
}

/* Where the head ends, and how many conditionals are open there. */
struct cut {
    size_t offset;
    unsigned depth;
};

/* Whether the directive is the second line of an include guard, whose first tested `tested`. */
static bool completes_guard(const char *directive, const char *tested)
{
    const char *macro = c_after_word(directive, "define");
    return macro && tested && c_after_word(macro, tested);
}

static struct cut find_cut(struct arena *arena, struct head_search *search)
{
    const struct source_file *file = &search->source->files[0];
    const struct source_line *special = file->lines, *last = file->lines + file->line_count;
    struct strbuf code = {0};
    struct cut cut = {0};
    const char *first_test = NULL;
    unsigned depth = 0, guards = 0, directives = 0;
    bool has_new_header = false;
    for (const char *at = file->text; *at;) {
        at = source_take_line(at, &code);
        size_t end = (size_t)(at - file->text);
        const char *line = strbuf_text(&code), *directive = c_line_directive(line);
        const char *macro = c_after_word(directive, "ifndef");
        if (!line[strspn(line, " \t")])
            continue;
        note_line(search, line);
        if (special < last && special->end == end && special++->kind == LINE_INCLUDE)
            note_header(search, special[-1].file);
        for (size_t k = 1; search->computes_header && k < search->source->file_count; k++)
            note_header(search, k);
        if (!directive || needs_a_macro(search))
            break;
        if (++directives == 1 && macro)
            first_test = arena_strndup(arena, macro, identifier_length(macro));
        guards += directives == 2 && completes_guard(directive, first_test);
        depth += macro || c_after_word(directive, "if") || c_after_word(directive, "ifdef");
        depth -= depth && c_after_word(directive, "endif");
        guards = guards < depth ? guards : depth;
        has_new_header |= line_include_operand(line) != NULL;
        if (has_new_header && depth == guards) {
            cut = (struct cut){end, depth};
            has_new_header = false;
        }
    }
    strbuf_release(&code);
    return cut;
}

/* The part lies beside the whole file, so that it finds the same headers. Gives its #include. */
static const char *add_part(struct arena *arena, struct source *source, struct cut cut,
                            bool is_head)
{
    const struct source_file *whole = &source->files[0];
    struct strbuf text = {0};
    unsigned line = 1;
    for (size_t k = 0; !is_head && k < cut.offset; k++)
        line += whole->text[k] == '\n';
    strbuf_puts(&text, !is_head && cut.depth ? "#if 1\n" : "");
    source_put_line_mark(&text, whole->label, line);
    source_put_part(&text, source, whole, is_head ? 0 : cut.offset,
                    is_head ? cut.offset : strlen(whole->text));
    strbuf_puts(&text, is_head && cut.depth ? "#endif\n" : "");
    struct program_file part = {
        arena_printf(arena, "%s.%s", whole->name, is_head ? "head" : "tail"),
        arena_take_text(arena, &text)};
    struct program_file *files = (struct program_file *)source->tree.files;
    ARENA_PUSH(arena, files, source->tree.file_count, part);
    source->tree.files = files;
    return arena_printf(arena, "#include \"%s\"\n", part.name);
}

void source_find_head(struct arena *arena, struct source *source, struct spec_texts macros)
{
    if (!source->file_count)
        return;
    for (size_t k = 0; k < macros.count; k++)
        if (macro_is_reserved(macros.items[k]) ||
            words_may_make(&source->steering, macros.items[k], false))
            return;
    /* A source that is also included must stay whole, for its #pragma once. */
    for (size_t k = 1; k < source->file_count; k++)
        if (strcmp(source->files[k].text, source->files[0].text) == 0)
            return;
    struct head_search search = {source, macros,
                                 .is_read = arena_alloc(arena, source->file_count, sizeof(bool)),
                                 .is_used = arena_alloc(arena, macros.count, sizeof(bool)),
                                 .is_declared = arena_alloc(arena, macros.count, sizeof(bool))};
    struct cut cut = find_cut(arena, &search);
    table_release(&search.steering);
    if (!cut.offset)
        return;
    const char *other_sources = strchr(source->tree.files[0].text, '\n') + 1;
    source->tree.head = add_part(arena, source, cut, true);
    source->tree.tail =
        arena_printf(arena, "%s%s", add_part(arena, source, cut, false), other_sources);
}
