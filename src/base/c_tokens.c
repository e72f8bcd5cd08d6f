#include "base/c_tokens.h"

#include <stdlib.h>

#include "base/c_lines.h"
#include "base/characters.h"
#include "base/encoding.h"

enum { PADDING = 8, WORD_LIMIT = 200, INTEGER_LIMIT = 1 << 24 };

static const char PAIRS[] = "== != <= >= += -= *= /= %= &= |= ^= ++ -- && || -> :: <<";

static bool is_blank(char character)
{
    return is_one_of(character, " \t\f\v") || (unsigned char)character > 0x7f;
}

static size_t token_length(const char *at)
{
    size_t length = 1;
    if (is_word_start(*at))
        return word_length(at);
    if (is_one_of(*at, "\"'"))
        return c_literal_length(at);
    if (!is_digit(*at) && !(*at == '.' && is_digit(at[1])))
        return at[1] > ' ' && word_in((char[]){at[0], at[1], 0}, PAIRS) ? 2 : 1;
    while (is_word_part(at[length]) || is_one_of(at[length], ".'"))
        length++;
    return length;
}

struct tokens tokens_scan(struct arena *arena, const char *text)
{
    char *plain = encoding_plain_lines(text);
    struct strbuf code = {0};
    struct token *items = NULL;
    size_t count = 0;
    unsigned line = 1;
    for (const char *start = plain, *next; *start;) {
        next = c_read_line(start, true, &code);
        for (const char *at = strbuf_text(&code), *end; *at; at = end) {
            end = at + (is_blank(*at) ? 1 : token_length(at));
            if (!is_blank(*at))
                ARRAY_PUSH(items, count,
                           ((struct token){arena_strndup(arena, at, (size_t)(end - at)), 0, line,
                                           is_word_start(*at) && end - at <= WORD_LIMIT,
                                           *end && !is_blank(*end)}));
        }
        while (start < next)
            line += *start++ == '\n';
    }
    struct tokens tokens = tokens_copy(arena, items, count);
    free(items);
    strbuf_release(&code);
    free(plain);
    return tokens;
}

struct tokens tokens_copy(struct arena *arena, const struct token *items, size_t count)
{
    size_t end = PADDING + count, depth = 0, *open = xcalloc(end, sizeof *open);
    struct token *copy = arena_alloc(arena, end + PADDING, sizeof *copy);
    for (size_t k = 0; k < end + PADDING; k++) {
        copy[k] = k >= PADDING && k < end ? items[k - PADDING] : (struct token){.text = ""};
        copy[k].span = 0;
        if (is_one_of(*copy[k].text, "([{")) {
            open[depth++] = k;
        } else if (is_one_of(*copy[k].text, ")]}") && depth) {
            depth--;
            copy[open[depth]].span = k - open[depth];
        }
    }
    free(open);
    return (struct tokens){copy + PADDING, copy + end};
}

struct tokens tokens_to_line_end(const struct token *first)
{
    const struct token *end = first;
    while (end->line && end->line == first->line)
        end++;
    return (struct tokens){first, end};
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

bool word_in(const char *word, const char *words)
{
    size_t length = strlen(word);
    for (const char *at = words; length && (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}
