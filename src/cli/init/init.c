#include "cli/init/init.h"

#include <stdlib.h>

#include "base/characters.h"
#include "base/file.h"
#include "cli/init/questions.h"
#include "device/compile_log.h"

enum { FIXED_SHOWN = 4, LINE_WIDTH = 98 };

bool init_takes(const char *path)
{
    enum backend_kind backend;
    return language_of_file(path, &backend);
}

/* As a spec at `spec_path` names it. NULL if it is not UTF-8. */
static const char *quote_path(struct arena *arena, const char *path, const char *spec_path)
{
    char *from = spec_path ? path_real(spec_path) : NULL, *to = path_real(path);
    char *route = from && to ? path_route(from, to) : xstrdup(path);
    bool is_plain = true;
    for (const char *at = route; *at; at++)
        is_plain &= is_word_part(*at) || is_one_of(*at, "./") || (*at == '-' && at > route);
    json_t *json = json_string(route);
    char *text = json_dumps(json, JSON_ENCODE_ANY);
    const char *quoted = text ? arena_strdup(arena, is_plain ? route : text) : NULL;
    json_decref(json);
    free(text);
    free(route);
    free(from);
    free(to);
    return quoted;
}

static bool list_paths(struct draft *draft, struct spec_texts paths, const char *spec_path,
                       const char **list, struct error *error)
{
    for (size_t k = 0; k < paths.count; k++) {
        const char *quoted = quote_path(draft->unit.arena, paths.items[k], spec_path);
        if (!quoted)
            return error_set(error, ERROR_INPUT, "a spec cannot name %s, as that is not UTF-8",
                             paths.items[k]);
        draft_append(draft, list, ", ", quoted);
    }
    return true;
}

/* A comment of as many lines as it takes. The text may be a compiler's, and stays a comment. */
static void write_remark(struct strbuf *out, const char *text)
{
    for (size_t length; *(text += strspn(text, " ")); text += length) {
        length = strnlen(text, LINE_WIDTH);
        for (size_t at = length; text[length] && text[length] != ' ' && at > 0; at--)
            length = text[at] == ' ' ? at : length;
        strbuf_puts(out, "# ");
        for (size_t at = 0; at < length; at++)
            strbuf_add(out, text[at] >= ' ' && text[at] <= '~' ? text + at : "?", 1);
        strbuf_putc(out, '\n');
    }
}

/* Numbers that a kernel uses and the source fixes are often what its author wants to tune. */
static void write_fixed_macros(struct draft *draft, struct strbuf *out)
{
    const char *names = NULL;
    for (size_t k = 0, count = 0; k < draft->unit.line_count && count < FIXED_SHOWN; k++) {
        const struct line *line = &draft->unit.lines[k];
        const struct token *name = line->tokens.begin + 2;
        long number;
        if (line_is(line, "define") && !line->branch && name + 2 == line->tokens.end &&
            token_integer(name + 1, &number) && tokens_find(draft->used.code, name->text)) {
            draft_append(draft, &names, " or ", name->text);
            count++;
        }
    }
    if (names)
        write_remark(out, DRAFT_TEXT(draft, "To tune %s, put its #define under #ifndef.", names));
}

static void write_heading(const struct questions *questions, struct strbuf *out)
{
    struct draft *draft = questions->draft;
    strbuf_puts(out, "# Drafted by ktune init. ktune-spec(5) describes every key.\n");
    const char *others = definitions_name_kernels(&draft->unit, draft->definitions, draft->kernel);
    if (others && !questions->request->kernel)
        write_remark(out,
                     DRAFT_TEXT(draft, "This is the first kernel. --kernel NAME takes another: %s.",
                                others));
    if (questions->compiled)
        return;
    const char *log = strbuf_text(&questions->answer), *line = log_find_error(log);

    write_remark(out, DRAFT_TEXT(draft,
                                 "The kernel does not compile with the values below. Set those "
                                 "that it is meant for. The compiler says: %s",
                                 log_line(draft->unit.arena, line ? line : log)));
}

static bool write_spec(const struct init_request *request, struct questions *questions,
                       struct strbuf *out, struct error *error)
{
    struct draft *draft = questions->draft;
    const char *sources = NULL, *folders = NULL;
    if (!list_paths(draft, request->files, request->spec_path, &sources, error) ||
        !list_paths(draft, request->folders, request->spec_path, &folders, error) ||
        !list_paths(draft, request->files, NULL, &questions->sources, error) ||
        !list_paths(draft, request->folders, NULL, &questions->folders, error) ||
        !questions_learn(questions, error))
        return false;
    launch_infer(draft);
    arguments_infer(draft);
    if (draft->variable_count == VARIABLE_LIMIT)
        return error_set(error, ERROR_INPUT, "%s needs more than %d macros and scalars",
                         questions->path, VARIABLE_LIMIT - 1);
    if (!questions_compile_draft(questions, error))
        return false;
    write_heading(questions, out);
    variables_write(draft, out);
    write_fixed_macros(draft, out);
    arguments_write(draft, out);
    const char *name = draft->kernel->name->text;
    const char *entry = variables_entry(draft, draft->kernel->kernel);
    strbuf_printf(out, "kernels:\n  %s:\n", name);
    draft_write(out, NULL, request->files.count > 1 ? "    source: [%s]" : "    source: %s",
                sources);
    if (folders)
        draft_write(out, NULL, "    include: [%s]", folders);
    if (strcmp(entry, name) != 0)
        draft_write(out,
                    draft_mentions(draft, entry + (*entry == '"'), "float")
                        ? "a guess: set the types"
                        : NULL,
                    "    entry: %s", entry);
    launch_write_keys(draft, out);
    variables_write_keys(draft, out);
    strbuf_puts(out, "# Outputs are compared with those of the first configuration. To say what is "
                     "right:\n# validators:\n#   - {argument: OUTPUT, expression: 2 * INPUT[i]}\n");
    return true;
}

bool init_write_spec(const struct init_request *request, struct strbuf *out, struct error *error)
{
    struct questions questions = {request, .path = request->files.items[request->files.count - 1]};
    const struct language *language = language_of_file(questions.path, &questions.backend);
    if (!language)
        return error_set(error, ERROR_INPUT,
                         "cannot tell the language of %s; a kernel's file ends in %s",
                         questions.path, backend_endings().text);
    struct arena arena = {0};
    struct draft *draft = questions.draft = arena_alloc(&arena, 1, sizeof *draft);
    draft->unit.arena = &arena;
    draft->language = language;
    draft->layout = backend_describe(questions.backend)->layout;
    draft->guess = 1;
    bool ok =
        unit_read(&draft->unit, request, error) && write_spec(request, &questions, out, error);
    strbuf_release(&questions.answer);
    table_release(&draft->names);
    table_release(&draft->used.words);
    table_release(&draft->typing.words);
    table_release(&draft->unit.macros);
    arena_release(&arena);
    return ok;
}
