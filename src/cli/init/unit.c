#include "cli/init/unit.h"

#include <stdlib.h>

#include "base/file.h"

enum { HEADER_LIMIT = 64 };

static const struct token SEPARATOR = {.text = ";"};

struct list {
    struct token *items;
    size_t count;
};

struct reader {
    struct unit *unit;
    struct snapshot *snapshot;
    struct list code, directives, conditions;
    const char *unless_defined; /* the name that the latest conditional found undefined, or NULL */
    size_t depth;               /* of conditionals */
    size_t dead_depth;          /* of conditionals, within one that is never taken */
    size_t headers;
    struct table paths; /* of the files that have been read */
};

static void push(struct list *list, struct token token)
{
    ARRAY_PUSH(list->items, list->count, token);
}

static void append(struct list *list, struct tokens tokens)
{
    for (const struct token *token = tokens.begin; token < tokens.end; token++)
        push(list, *token);
}

static struct tokens finish(struct arena *arena, struct list list)
{
    struct tokens tokens = tokens_copy(arena, list.items, list.count);
    free(list.items);
    return tokens;
}

static void read_define(struct reader *reader, struct tokens line)
{
    struct unit *unit = reader->unit;
    const struct token *name = line.begin + 2;
    if (!name->is_word)
        return;
    bool takes_arguments = name->is_touched && token_is(name + 1, "(");
    struct tokens arguments = token_inside(name + 1);
    struct tokens body = {takes_arguments ? token_skip(name + 1) : name + 1, line.end};
    for (const struct token *token = body.begin; token < body.end; token++) {
        bool is_argument = takes_arguments && tokens_find(arguments, token->text);
        push(&reader->directives, is_argument ? (struct token){.text = "0"} : *token);
    }
    push(&reader->directives, SEPARATOR);
    if (unit_macro(unit, name->text))
        return;
    struct macro macro = {
        .name = name->text,
        .body = {takes_arguments ? body.end : body.begin, body.end},
        .is_default = reader->unless_defined && token_is(name, reader->unless_defined),
        .is_fixed = !reader->depth,
    };
    table_put(&unit->macros_by_name, hash_of_text(macro.name), unit->macro_count);
    ARENA_PUSH(unit->arena, unit->macros, unit->macro_count, macro);
}

static void read_condition(struct reader *reader, struct tokens line)
{
    for (const struct token *token = line.begin + 2; token < line.end; token++) {
        if (!token_is(token, "defined")) {
            push(&reader->conditions, *token);
            continue;
        }
        const struct token *name = token + 1 + token_is(token + 1, "(");
        if (token_is(token - 1, "!"))
            reader->unless_defined = name->text;
        token = name;
    }
    push(&reader->conditions, SEPARATOR);
}

static void read_text(struct reader *reader, const struct snapshot_file *file);

static void read_header(struct reader *reader, const char *from, const char *quoted)
{
    size_t length = strlen(quoted);
    if (*quoted != '"' || length < 3 || reader->headers++ >= HEADER_LIMIT)
        return;
    char *folder = path_folder(from);
    char *path = path_join(folder, arena_strndup(reader->unit->arena, quoted + 1, length - 2));
    struct error ignored;
    const struct snapshot_file *file = snapshot_read(reader->snapshot, path, &ignored);
    if (file && !table_get(&reader->paths, hash_of_text(path), NULL))
        read_text(reader, file);
    free(path);
    free(folder);
}

static void read_directive(struct reader *reader, const char *path, struct tokens line)
{
    const struct token *keyword = line.begin + 1;
    bool opens = word_in(keyword->text, "if ifdef ifndef");
    reader->depth += opens;
    reader->depth -= reader->depth && token_is(keyword, "endif");
    if (reader->dead_depth) {
        reader->dead_depth += opens;
        reader->dead_depth -= token_is(keyword, "endif") ||
                              (reader->dead_depth == 1 && word_in(keyword->text, "else elif"));
        return;
    }
    if (opens || word_in(keyword->text, "else elif endif"))
        reader->unless_defined = token_is(keyword, "ifndef") ? keyword[1].text : NULL;
    if ((token_is(keyword, "if") && token_is(keyword + 1, "0") && keyword + 2 == line.end) ||
        (token_is(keyword, "ifndef") && token_is(keyword + 1, "__CUDACC_RTC__")))
        reader->dead_depth = 1;
    else if (word_in(keyword->text, "if elif"))
        read_condition(reader, line);
    else if (token_is(keyword, "define"))
        read_define(reader, line);
    else if (token_is(keyword, "include"))
        read_header(reader, path, keyword[1].text);
    else if (token_is(keyword, "pragma") && token_is(keyword + 1, "unroll")) {
        append(&reader->directives, (struct tokens){keyword + 2, line.end});
        push(&reader->directives, SEPARATOR);
    }
}

static void read_text(struct reader *reader, const struct snapshot_file *file)
{
    struct arena *arena = reader->unit->arena;
    table_put(&reader->paths, hash_of_text(file->path), 0);
    struct tokens all = tokens_scan(arena, file->text), line;
    for (const struct token *first = all.begin; first < all.end; first = line.end) {
        line = tokens_to_line_end(first);
        if (token_is(first, "#"))
            read_directive(reader, file->path,
                           tokens_copy(arena, first, (size_t)(line.end - first)));
        else if (!reader->dead_depth)
            append(&reader->code, line);
    }
}

bool unit_read(struct unit *unit, struct snapshot *snapshot, const char *path, struct error *error)
{
    const struct snapshot_file *file = snapshot_read(snapshot, path, error);
    if (!file)
        return false;
    struct reader reader = {.unit = unit, .snapshot = snapshot};
    read_text(&reader, file);
    table_release(&reader.paths);
    unit->code = finish(unit->arena, reader.code);
    unit->directives = finish(unit->arena, reader.directives);
    unit->conditions = finish(unit->arena, reader.conditions);
    return true;
}

void unit_release(struct unit *unit)
{
    table_release(&unit->macros_by_name);
}

const struct macro *unit_macro(const struct unit *unit, const char *name)
{
    size_t index;
    return table_get(&unit->macros_by_name, hash_of_text(name), &index) ? &unit->macros[index]
                                                                        : NULL;
}
