/* The tokens of a text in C or a language like it, and ways to search them. */
#pragma once

#include <string.h>

#include "base/arena.h"

struct token {
    const char *text;
    size_t span;     /* from an opening bracket to its closing one; else 0 */
    unsigned line;   /* from 1; lines that a backslash or a comment joins have the first's number */
    bool is_word;    /* an identifier of at most 200 characters */
    bool is_touched; /* the next token follows without a space */
};

/* The lists made here have empty tokens on both sides, so a few steps past either end are safe. */
struct tokens {
    const struct token *begin, *end;
};

/* Every token, those of directives included. Bytes outside ASCII count as spaces. */
struct tokens tokens_scan(struct arena *arena, const char *text);

/* A copy as a list of its own, with its brackets paired anew. One left open spans nothing. */
struct tokens tokens_copy(struct arena *arena, const struct token *items, size_t count);

/* All of `first`'s line from `first` on. */
struct tokens tokens_to_line_end(const struct token *first);

/* Takes all up to the next `separator` outside brackets off the front. False if none is left. */
bool tokens_split(struct tokens *rest, const char *separator, struct tokens *part);

/* The first token, at any depth, that is one of `words`; or NULL. */
const struct token *tokens_find(struct tokens tokens, const char *words);

/* `words` are separated by spaces. */
bool word_in(const char *word, const char *words);

static inline bool token_is(const struct token *token, const char *text)
{
    return strcmp(token->text, text) == 0;
}

/* The next token, or the one after all that this one's brackets hold. */
static inline const struct token *token_skip(const struct token *token)
{
    return token + token->span + 1;
}

static inline struct tokens token_inside(const struct token *bracket)
{
    return (struct tokens){bracket + 1, bracket + (bracket->span ? bracket->span : 1)};
}

/* False unless it is an integer from 0 to 2^24. */
bool token_integer(const struct token *token, long *integer);
