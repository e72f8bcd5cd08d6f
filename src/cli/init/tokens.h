/*
 * A kernel's source as tokens, with its own headers in place. Macros are noted and not expanded,
 * and every branch of a conditional is kept, as any may be the one that a configuration takes.
 */
#pragma once

#include <string.h>

#include "base/snapshot.h"
#include "base/table.h"
#include "device/info.h"

/* Every list has empty tokens on both sides, so a few steps past either end are safe. */
struct token {
    const char *text;
    bool is_word;
    size_t span; /* from an opening bracket to its closing one; else 0 */
};

struct tokens {
    const struct token *begin, *end;
};

struct macro {
    const char *name;
    struct tokens body; /* empty if it takes arguments */
    bool is_default;    /* it is defined only where nothing else has defined it */
    bool is_fixed;      /* it is defined outside every conditional */
    const struct snapshot_file *file;
    const char *start; /* of its #define, in the file's text */
};

struct unit {
    struct arena *arena;
    enum backend_kind language;
    struct tokens code;
    struct tokens directives; /* the bodies of macros, and what pragmas hold */
    struct tokens conditions; /* of #if and #elif, without what `defined` asks about */
    struct macro *macros;
    size_t macro_count;
    struct table macros_by_name;
};

/* A header that cannot be read is passed over. Release the unit even if this fails. */
bool unit_read(struct unit *unit, struct snapshot *snapshot, const char *path, struct error *error);
void unit_release(struct unit *unit);
const struct macro *unit_macro(const struct unit *unit, const char *name); /* the first, or NULL */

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

/* Takes all up to the next `separator` outside brackets off the front. False if none is left. */
bool tokens_split(struct tokens *rest, const char *separator, struct tokens *part);
const struct token *tokens_find(struct tokens tokens,
                                const char *words); /* at any depth; or NULL */
