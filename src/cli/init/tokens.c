#include "cli/init/tokens.h"

#include <stdlib.h>

#include "base/characters.h"
#include "base/file.h"

enum { PADDING = 8, WORD_LIMIT = 200, HEADER_LIMIT = 64, INTEGER_LIMIT = 1 << 24 };

static const char PAIRS[] = "== != <= >= += -= *= /= %= &= |= ^= ++ -- && || -> :: <<";

struct list {
    struct token *items;
    size_t count;
};

struct lexer {
    struct unit *unit;
    struct snapshot *snapshot;
    struct list code, directives, conditions;
    const char *unless_defined; /* what the latest conditional found undefined, or NULL */
    size_t depth;               /* of conditionals */
    size_t dead_depth;          /* of conditionals, within one that is never taken */
    size_t headers;
    struct table paths;
};

bool word_in(const char *word, const char *words)
{
    size_t length = strlen(word);
    for (const char *at = words; length && (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

/* Stops at a newline that ends a line. */
static const char *skip_blanks(const char *at)
{
    for (;;) {
        if (at[0] == '\\' && (at[1] == '\n' || (at[1] == '\r' && at[2] == '\n'))) {
            at = strchr(at, '\n') + 1;
        } else if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\n");
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else if (is_one_of(*at, " \t\r\f\v") || (unsigned char)*at > 0x7f) {
            at++;
        } else {
            return at;
        }
    }
}

static size_t token_length(const char *at)
{
    size_t length = 1;
    if (is_word_start(*at))
        return word_length(at);
    if (is_digit(*at) || (*at == '.' && is_digit(at[1]))) {
        while (is_word_part(at[length]) || is_one_of(at[length], ".'"))
            length++;
        return length;
    }
    if (is_one_of(*at, "\"'")) {
        while (at[length] && at[length] != '\n' && at[length] != *at)
            length += at[length] == '\\' && at[length + 1] ? 2 : 1;
        return length + (at[length] == *at);
    }
    return at[1] > ' ' && word_in((char[]){at[0], at[1], 0}, PAIRS) ? 2 : 1;
}

static void push(struct arena *arena, struct list *list, struct token token)
{
    ARENA_PUSH(arena, list->items, list->count, token);
}

static void pad(struct arena *arena, struct list *list)
{
    for (int k = 0; k < PADDING; k++)
        push(arena, list, (struct token){.text = ""});
}

static void append(struct arena *arena, struct list *list, struct tokens tokens)
{
    for (const struct token *token = tokens.begin; token < tokens.end; token++)
        push(arena, list, (struct token){token->text, token->is_word, 0});
}

static const char *read_line(struct arena *arena, const char *at, struct list *list)
{
    for (at = skip_blanks(at); *at && *at != '\n'; at = skip_blanks(at)) {
        size_t length = token_length(at);
        bool is_word = is_word_start(*at) && length <= WORD_LIMIT;
        push(arena, list, (struct token){arena_strndup(arena, at, length), is_word, 0});
        at += length;
    }
    return at + (*at == '\n');
}

/* A bracket that is never closed spans nothing. */
static struct tokens finish(struct arena *arena, struct list *list)
{
    size_t end = list->count, depth = 0, *open = xcalloc(end, sizeof *open);
    pad(arena, list);
    for (size_t k = PADDING; k < end; k++) {
        const char *text = list->items[k].text;
        list->items[k].span = 0;
        if (is_one_of(*text, "([{")) {
            open[depth++] = k;
        } else if (is_one_of(*text, ")]}") && depth) {
            depth--;
            list->items[open[depth]].span = k - open[depth];
        }
    }
    free(open);
    return (struct tokens){list->items + PADDING, list->items + end};
}

static bool define_takes_arguments(const char *hash)
{
    const char *keyword = skip_blanks(hash + 1);
    const char *name = skip_blanks(keyword + word_length(keyword));
    return name[word_length(name)] == '(';
}

static void read_define(struct lexer *lexer, const struct snapshot_file *file, const char *start,
                        struct tokens line)
{
    bool takes_arguments = define_takes_arguments(start);
    struct unit *unit = lexer->unit;
    const struct token *name = line.begin + 2;
    if (!name->is_word)
        return;
    struct tokens arguments = token_inside(name + 1);
    struct tokens body = {takes_arguments ? token_skip(name + 1) : name + 1, line.end};
    for (const struct token *token = body.begin; token < body.end; token++) {
        bool is_argument = takes_arguments && tokens_find(arguments, token->text);
        push(unit->arena, &lexer->directives, is_argument ? (struct token){.text = "0"} : *token);
    }
    push(unit->arena, &lexer->directives, (struct token){.text = ";"});
    if (unit_macro(unit, name->text))
        return;
    struct macro macro = {name->text,
                          {takes_arguments ? body.end : body.begin, body.end},
                          lexer->unless_defined && token_is(name, lexer->unless_defined),
                          !lexer->depth,
                          file,
                          start};
    table_put(&unit->macros_by_name, hash_of_text(macro.name), unit->macro_count);
    ARENA_PUSH(unit->arena, unit->macros, unit->macro_count, macro);
}

static void read_condition(struct lexer *lexer, struct tokens line)
{
    for (const struct token *token = line.begin + 2; token < line.end; token++) {
        if (!token_is(token, "defined")) {
            push(lexer->unit->arena, &lexer->conditions, *token);
            continue;
        }
        const struct token *name = token + 1 + token_is(token + 1, "(");
        if (token_is(token - 1, "!"))
            lexer->unless_defined = name->text;
        token = name;
    }
    push(lexer->unit->arena, &lexer->conditions, (struct token){.text = ";"});
}

static void read_text(struct lexer *lexer, const struct snapshot_file *file);

static void read_header(struct lexer *lexer, const char *from, const char *quoted)
{
    size_t length = strlen(quoted);
    if (*quoted != '"' || length < 3 || lexer->headers++ >= HEADER_LIMIT)
        return;
    char *folder = path_folder(from);
    char *path = path_join(folder, arena_strndup(lexer->unit->arena, quoted + 1, length - 2));
    struct error ignored;
    const struct snapshot_file *file = snapshot_read(lexer->snapshot, path, &ignored);
    if (file && !table_get(&lexer->paths, hash_of_text(path), NULL))
        read_text(lexer, file);
    free(path);
    free(folder);
}

static void read_directive(struct lexer *lexer, const struct snapshot_file *file, const char *start,
                           struct tokens line)
{
    const struct token *keyword = line.begin + 1;
    bool opens = word_in(keyword->text, "if ifdef ifndef");
    lexer->depth += opens;
    lexer->depth -= lexer->depth && token_is(keyword, "endif");
    if (lexer->dead_depth) {
        lexer->dead_depth += opens;
        lexer->dead_depth -= token_is(keyword, "endif") ||
                             (lexer->dead_depth == 1 && word_in(keyword->text, "else elif"));
        return;
    }
    if (opens || word_in(keyword->text, "else elif endif"))
        lexer->unless_defined = token_is(keyword, "ifndef") ? keyword[1].text : NULL;
    if ((token_is(keyword, "if") && token_is(keyword + 1, "0") && keyword + 2 == line.end) ||
        (token_is(keyword, "ifndef") && token_is(keyword + 1, "__CUDACC_RTC__")))
        lexer->dead_depth = 1;
    else if (word_in(keyword->text, "if elif"))
        read_condition(lexer, line);
    else if (token_is(keyword, "define"))
        read_define(lexer, file, start, line);
    else if (token_is(keyword, "include"))
        read_header(lexer, file->path, keyword[1].text);
    else if (token_is(keyword, "pragma") && token_is(keyword + 1, "unroll")) {
        append(lexer->unit->arena, &lexer->directives, (struct tokens){keyword + 2, line.end});
        push(lexer->unit->arena, &lexer->directives, (struct token){.text = ";"});
    }
}

static void read_text(struct lexer *lexer, const struct snapshot_file *file)
{
    struct arena *arena = lexer->unit->arena;
    table_put(&lexer->paths, hash_of_text(file->path), 0);
    for (const char *at = skip_blanks(file->text); *at; at = skip_blanks(at)) {
        const char *start = at;
        if (*at != '#') {
            at = read_line(arena, at, lexer->dead_depth ? &(struct list){0} : &lexer->code);
            continue;
        }
        struct list line = {0};
        pad(arena, &line);
        at = read_line(arena, at, &line);
        read_directive(lexer, file, start, finish(arena, &line));
    }
}

bool unit_read(struct unit *unit, struct snapshot *snapshot, const char *path, struct error *error)
{
    const struct snapshot_file *file = snapshot_read(snapshot, path, error);
    if (!file)
        return false;
    struct lexer lexer = {.unit = unit, .snapshot = snapshot};
    pad(unit->arena, &lexer.code);
    pad(unit->arena, &lexer.directives);
    pad(unit->arena, &lexer.conditions);
    read_text(&lexer, file);
    table_release(&lexer.paths);
    unit->code = finish(unit->arena, &lexer.code);
    unit->directives = finish(unit->arena, &lexer.directives);
    unit->conditions = finish(unit->arena, &lexer.conditions);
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

bool token_integer(const struct token *token, long *integer)
{
    char *end;
    *integer = strtol(token->text, &end, 0);
    return is_digit(*token->text) && !end[strspn(end, "uUlL")] && *integer <= INTEGER_LIMIT;
}

bool tokens_split(struct tokens *rest, const char *separator, struct tokens *part)
{
    if (rest->begin >= rest->end)
        return false;
    const struct token *token = rest->begin;
    while (token < rest->end && !token_is(token, separator))
        token = token_skip(token);
    *part = (struct tokens){rest->begin, token < rest->end ? token : rest->end};
    rest->begin = part->end + 1;
    return true;
}

const struct token *tokens_find(struct tokens tokens, const char *words)
{
    for (const struct token *token = tokens.begin; token < tokens.end; token++)
        if (word_in(token->text, words))
            return token;
    return NULL;
}
