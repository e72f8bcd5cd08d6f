#include "cli/init/kernels.h"

#include <stdlib.h>

enum { NAMESPACE_LIMIT = 16, PASS_LIMIT = 16 };

struct tokens tokens_in_angles(const struct token *angle)
{
    const struct token *end = angle + 1;
    for (int depth = 1; *end->text && !token_is(end, ";"); end = token_skip(end))
        if (!(depth += token_is(end, "<") - token_is(end, ">")))
            break;
    return (struct tokens){angle + 1, end};
}

bool tokens_split_list(struct tokens *rest, struct tokens *part)
{
    const struct token *token = rest->begin;
    for (int depth = 0; token < rest->end && (depth > 0 || !token_is(token, ","));
         token = token_skip(token))
        depth += token_is(token, "<") - token_is(token, ">");
    *part = (struct tokens){rest->begin, token < rest->end ? token : rest->end};
    rest->begin = part->end + 1;
    return part->begin < part->end;
}

const struct token *declared_name(struct tokens declaration)
{
    const struct token *name = NULL;
    for (const struct token *token = declaration.begin;
         token < declaration.end && !word_in(token->text, "= ["); token = token_skip(token))
        if (token > declaration.begin && !word_in(token->text, "( __attribute__"))
            name = token;
    return name && name->is_word ? name : NULL;
}

/* `brace` opens the body of a function. */
static void read_kernel(const struct unit *unit, struct definition *definition, const char *marks,
                        const char *scope, const struct token *brace)
{
    const struct token *name = NULL, *first = definition->tokens.begin;
    bool is_marked = false;
    for (const struct token *token = first; token < brace; token = token_skip(token)) {
        is_marked |= word_in(token->text, *marks ? marks : "main") ||
                     tokens_find(unit_macro(unit, token->text), marks);
        if (token->is_word && token_is(token + 1, "(") && !token_is(token, "__attribute__"))
            name = token;
    }
    if (!is_marked || !name)
        return;
    definition->kernel = arena_printf(unit->arena, "%s%s", scope, name->text);
    definition->name = name;
    definition->formals = token_inside(name + 1);
    definition->body = token_inside(brace);
    if (token_is(first, "template") && token_is(first + 1, "<"))
        definition->templates = tokens_in_angles(first + 1);
}

static void find_within(const struct unit *unit, struct tokens code, const char *marks,
                        const char *scope, int depth, struct definitions *found)
{
    const struct token *start = code.begin;
    for (const struct token *token = start; token < code.end; token = token_skip(token)) {
        struct definition definition = {.tokens = {start, token_skip(token)}};
        bool opens = token_is(token, "{");
        if (opens && (token_is(start, "namespace") || *token[-1].text == '"')) {
            struct strbuf inner = {0};
            strbuf_puts(&inner, scope);
            for (const struct token *part = start + 1; part < token; part++)
                strbuf_printf(&inner, part->is_word ? "%s::" : "%.0s", part->text);
            const char *inner_scope = arena_take_text(unit->arena, &inner);
            if (depth < NAMESPACE_LIMIT)
                find_within(unit, token_inside(token), marks, inner_scope, depth + 1, found);
        } else if (opens && word_in(token[-1].text, ") const noexcept")) {
            read_kernel(unit, &definition, marks, scope, token);
            ARENA_PUSH(unit->arena, found->items, found->count, definition);
        } else if (token_is(token, ";")) {
            ARENA_PUSH(unit->arena, found->items, found->count, definition);
        } else {
            continue;
        }
        start = token_skip(token);
    }
}

struct definitions definitions_find(const struct unit *unit, const char *marks)
{
    struct definitions found = {0};
    find_within(unit, unit->code, marks, "", 0, &found);
    return found;
}

struct search {
    const struct unit *unit;
    struct table words;
    bool *has_line;
};

static void add_words(struct search *search, struct tokens tokens)
{
    for (const struct token *token = tokens.begin; token < tokens.end; token++)
        if (token->is_word && !token_is_only_tested(token))
            table_add(&search->words, hash_of_text(token->text), 0);
}

/* A line depends on the conditionals that it is under. */
static void add_line(struct search *search, size_t index)
{
    const struct line *lines = search->unit->lines;
    for (; !search->has_line[index]; index = lines[index].branch) {
        search->has_line[index] = true;
        if (token_is(lines[index].tokens.begin, "#") || !lines[lines[index].branch].is_taken)
            add_words(search, lines[index].tokens);
        if (lines[index].opener)
            add_words(search, lines[lines[index].opener].tokens);
    }
}

static void add_code(struct search *search, struct tokens code)
{
    add_words(search, code);
    for (size_t k = code.begin->line; k <= code.end[-1].line; k++)
        add_line(search, k);
}

static bool is_wanted(const struct search *search, struct tokens tokens)
{
    const struct token *token = tokens.begin;
    if (token_is(token, "template"))
        token = tokens_in_angles(token + 1).end;
    for (; token < tokens.end; token = token_skip(token))
        if (token->is_word && *token->text != '_' && word_in(token[1].text, "( [ { = , : ;") &&
            table_get(&search->words, hash_of_text(token->text), NULL))
            return true;
    return false;
}

struct dependencies dependencies_find(const struct unit *unit, struct definitions all,
                                      struct tokens start)
{
    struct search search = {unit, .has_line = arena_alloc(unit->arena, unit->line_count, 1)};
    bool *is_used = arena_alloc(unit->arena, all.count, 1);
    add_code(&search, start);
    /* A definition mostly comes before its uses, so few passes from the end find them all. */
    for (size_t pass = 0, known = 0; pass < PASS_LIMIT && known < search.words.count; pass++) {
        known = search.words.count;
        for (size_t k = all.count; k-- > 0;) {
            struct tokens tokens = all.items[k].tokens;
            if (!is_used[k] && !all.items[k].kernel && (is_used[k] = is_wanted(&search, tokens)))
                add_code(&search, tokens);
            is_used[k] |= tokens.begin >= start.begin && tokens.end <= start.end;
        }
        for (size_t k = unit->line_count; k-- > 0;)
            if (line_is(&unit->lines[k], "define") &&
                table_get(&search.words, hash_of_text(unit->lines[k].tokens.begin[2].text), NULL))
                add_line(&search, k);
    }
    struct token *code = NULL;
    size_t count = 0;
    for (size_t k = 0; k < all.count; k++)
        for (struct tokens rest = all.items[k].tokens; is_used[k] && rest.begin < rest.end;
             rest.begin++)
            ARRAY_PUSH(code, count, *rest.begin);
    struct dependencies found = {search.words, tokens_copy(unit->arena, code, count)};
    free(code);
    return found;
}

const char *definitions_name_kernels(const struct unit *unit, struct definitions all,
                                     const struct definition *except)
{
    struct strbuf list = {0};
    for (size_t k = 0; k < all.count; k++)
        if (all.items[k].kernel && &all.items[k] != except)
            strbuf_printf(&list, "%s%s", list.length ? ", " : "", all.items[k].kernel);
    return list.length ? arena_take_text(unit->arena, &list) : NULL;
}
