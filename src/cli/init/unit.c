#include "cli/init/unit.h"

#include <stdlib.h>

#include "base/file.h"
#include "measure/plan/source_text.h"

/* glslang takes names of 1024 characters, and an answer has two for each mark. */
enum { HEADER_LIMIT = 256, MARKS_AT_ONCE = 480 };

static const char CONDITIONALS[] = "if ifdef ifndef elif else endif";

struct reader {
    struct unit *unit;
    const struct init_request *request;
    size_t branch;
    struct table read; /* the real paths of the files, each of which is read once */
};

bool line_is(const struct line *line, const char *directives)
{
    return token_is(line->tokens.begin, "#") && word_in(line->tokens.begin[1].text, directives);
}

bool token_is_only_tested(const struct token *token)
{
    return word_in(token[token_is(token - 1, "(") ? -2 : -1].text, "defined ifdef ifndef");
}

void tokens_print(struct strbuf *out, struct tokens tokens)
{
    for (const struct token *token = tokens.begin; token < tokens.end; token++)
        strbuf_printf(out, "%s%s", token->text, token->is_touched ? "" : " ");
}

static void add_line(struct reader *reader, struct line line)
{
    struct unit *unit = reader->unit;
    const struct line *open = &unit->lines[reader->branch];
    bool closes = line_is(&line, "elif else endif"), opens = line_is(&line, "if ifdef ifndef");
    line.branch = closes ? open->branch : reader->branch;
    line.opener = opens ? unit->line_count : line_is(&line, "elif else") ? open->opener : 0;
    reader->branch = line.opener ? unit->line_count : line.branch;
    ARENA_PUSH(unit->arena, unit->lines, unit->line_count, line);
}

/* The caller frees it. NULL if there is none. */
static char *find_header(const struct reader *reader, const char *from, const char *quoted)
{
    const struct init_request *request = reader->request;
    const char *name = arena_strndup(reader->unit->arena, quoted + 1, strcspn(quoted + 1, "\""));
    char *beside = path_folder(from), *path = NULL;
    for (size_t k = 0; !path && k <= request->folders.count; k++) {
        path = path_join(k ? request->folders.items[k - 1] : beside, name);
        if (!snapshot_has(request->snapshot, path)) {
            free(path);
            path = NULL;
        }
    }
    free(beside);
    return path;
}

static bool read_file(struct reader *reader, const char *path, struct error *error)
{
    const struct snapshot_file *file = snapshot_read(reader->request->snapshot, path, error);
    char *real = path_real(path);
    bool is_new = file && table_add(&reader->read, hash_of_text(real ? real : path), 0);
    free(real);
    if (!is_new)
        return file;
    struct arena *arena = reader->unit->arena;
    struct tokens all = tokens_scan(arena, source_plain_text(arena, file->text, true)), tokens;
    bool ok = true;
    for (const struct token *first = all.begin; ok && first < all.end; first = tokens.end) {
        tokens = tokens_to_line_end(first);
        struct line line = {.tokens = tokens};
        if (token_is(first, "#"))
            line.tokens = tokens_copy(arena, first, (size_t)(tokens.end - first));
        bool is_quoted = line_is(&line, "include") && *first[2].text == '"';
        char *header = is_quoted ? find_header(reader, path, first[2].text) : NULL;
        if (header && reader->read.count < HEADER_LIMIT)
            ok = read_file(reader, header, error);
        else
            add_line(reader, line);
        free(header);
    }
    return ok;
}

static void list_free_names(struct unit *unit)
{
    struct table defined = {0}, seen = {0};
    for (struct line *line = unit->lines; line < unit->lines + unit->line_count; line++)
        if (line_is(line, "define"))
            table_put(&defined, hash_of_text(line->tokens.begin[2].text), line - unit->lines);
    struct tokens *pending = NULL;
    size_t count = 0, at;
    for (size_t k = 0; k < unit->line_count; k++)
        if (line_is(&unit->lines[k], "if elif"))
            ARENA_PUSH(unit->arena, pending, count, unit->lines[k].tokens);
    for (size_t k = 0; k < count; k++)
        for (const struct token *word = pending[k].begin + 2; word < pending[k].end; word++) {
            /* Names that start with _ are the compilers', and a guarded one is optional. */
            if (!word->is_word || token_is(word + 1, "(") || *word->text == '_' ||
                word_in(word->text, "defined true false and or not") ||
                token_is_only_tested(tokens_find(pending[k], word->text)) ||
                !table_add(&seen, hash_of_text(word->text), 0))
                continue;
            if (table_get(&defined, hash_of_text(word->text), &at))
                ARENA_PUSH(unit->arena, pending, count, unit->lines[at].tokens);
            else
                ARENA_PUSH(unit->arena, unit->free_names, unit->free_name_count,
                           (struct free_name){.name = word->text});
        }
    table_release(&defined);
    table_release(&seen);
}

bool unit_read(struct unit *unit, const struct init_request *request, struct error *error)
{
    struct reader reader = {unit, .request = request};
    ARENA_PUSH(unit->arena, unit->lines, unit->line_count,
               ((struct line){tokens_scan(unit->arena, ""), .is_taken = true}));
    bool ok = true;
    for (size_t k = 0; ok && k < request->files.count; k++)
        ok = read_file(&reader, request->files.items[k], error);
    list_free_names(unit);
    table_release(&reader.read);

    return ok;
}

/*
 * The source's directives, with a mark in each branch: a macro that is defined if the compiler gets
 * there. Stores where the answer of each mark belongs.
 */
static size_t write_marks(struct unit *unit, struct strbuf *text, bool **answers)
{
    size_t count = 0;
    for (struct line *line = unit->lines; line < unit->lines + unit->line_count; line++) {
        if (line_is(line, CONDITIONALS) ||
            line_is(line, "define undef include version extension")) {
            tokens_print(text, line->tokens);
            strbuf_putc(text, '\n');
        }
        if (line->opener) {
            strbuf_printf(text, "#define KTUNE_%zu Y_\n", count);
            answers[count++] = &line->is_taken;
        }
    }
    for (size_t k = 0; k < unit->free_name_count; k++) {
        strbuf_printf(text, "#ifdef %s\n#define KTUNE_%zu Y_\n#endif\n", unit->free_names[k].name,
                      count);
        answers[count++] = &unit->free_names[k].is_defined;
    }
    return count;
}

/* Pastes marks into one undefined name, which any compiler shows in its first error. */
static void write_answer(struct strbuf *text, size_t first, size_t end)
{
    for (size_t k = first; k < end; k++)
        strbuf_printf(text, "#ifndef KTUNE_%zu\n#define KTUNE_%zu N_\n#endif\n", k, k);
    static const char *const PARTS[][2] = {
        {"#define KTUNE_PASTE(KT_", ", KT_"},
        {") KT_", " ## KT_"},
        {"\n#define KTUNE_JOIN(KT_", ", KT_"},
        {") KTUNE_PASTE(KT_", ", KT_"},
        {")\nint ktune_ask() { return KTUNE_JOIN(ktune_says_", ",\nKTUNE_"}};
    for (size_t part = 0; part < COUNT_OF(PARTS); part++) {
        strbuf_puts(text, PARTS[part][0]);
        for (size_t k = first; k < end; k++)
            strbuf_printf(text, "%s%zu", PARTS[part][1], k);
    }
    strbuf_puts(text, "); }\n");
}

static void collect_code(struct unit *unit)
{
    struct token *code = NULL;
    size_t count = 0;
    table_release(&unit->macros);
    for (size_t k = 0; k < unit->line_count; k++) {
        const struct line *line = &unit->lines[k];
        const struct token *token = line->tokens.begin;
        if (!unit->lines[line->branch].is_taken)
            continue;
        if (line_is(line, "define"))
            table_put(&unit->macros, hash_of_text(token[2].text), k);
        for (; token < line->tokens.end && !token_is(line->tokens.begin, "#"); token++) {
            ARRAY_PUSH(code, count, *token);
            code[count - 1].line = (unsigned)k;
        }
    }
    unit->code = tokens_copy(unit->arena, code, count);
    free(code);
}

bool unit_preprocess(struct unit *unit,
                     const char *(*compile)(void *context, const char *text, struct error *error),
                     void *context, struct error *error)
{
    struct strbuf text = {0};
    bool **answers =
        arena_alloc(unit->arena, unit->line_count + unit->free_name_count, sizeof *answers);
    size_t count = write_marks(unit, &text, answers), length = text.length;
    bool ok = true;
    for (size_t first = 0; ok && first < count; first += MARKS_AT_ONCE) {
        size_t end = first + MARKS_AT_ONCE < count ? first + MARKS_AT_ONCE : count;
        strbuf_set_length(&text, length);
        write_answer(&text, first, end);
        const char *log = compile(context, text.data, error), *said = log;
        while (said && (said = strstr(said, "ktune_says_")) &&
               strspn(said += strlen("ktune_says_"), "YN_") != 2 * (end - first))
            continue;
        if (log && !said)
            error_set(error, ERROR_INPUT, "the source's directives do not compile:\n%s", log);
        ok = said;
        for (size_t k = first; ok && k < end; k++)
            *answers[k] = said[2 * (k - first)] == 'Y';
    }
    strbuf_release(&text);
    collect_code(unit);
    return ok;
}

struct tokens unit_macro(const struct unit *unit, const char *name)
{
    size_t at;
    if (!table_get(&unit->macros, hash_of_text(name), &at))
        return (struct tokens){0};
    const struct token *word = unit->lines[at].tokens.begin + 2;
    return word->is_touched && token_is(word + 1, "(")
               ? (struct tokens){0}
               : (struct tokens){word + 1, unit->lines[at].tokens.end};
}
