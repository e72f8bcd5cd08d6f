/*
 * A source as lines of tokens, with the user's headers in place. Nothing here evaluates a
 * conditional: unit_preprocess() writes a program that makes the compiler say which branches it
 * takes.
 */
#pragma once

#include "base/c_tokens.h"
#include "cli/init/init.h"

struct line {
    struct tokens tokens;
    size_t branch; /* the line of the #if, #elif or #else that it is under; 0 for none */
    size_t opener; /* of a line that opens a branch, that of its #if; else 0 */
    bool is_taken; /* the branch that it opens */
};

/* A name that a conditional or a macro's body uses, and that the source itself never defines. */
struct free_name {
    const char *name;
    bool is_defined; /* by the compiler or one of its headers */
};

struct unit {
    struct arena *arena;
    struct line *lines; /* the first is empty, and stands for the whole source */
    size_t line_count;
    struct free_name *free_names;
    size_t free_name_count;

    /* Of the branches that are taken. In `code`, a token's `line` is an index of `lines`. */
    struct tokens code;
    struct table macros; /* from a name to the line of its last #define; the caller releases it */
};

/* The files are joined. Headers in angle brackets, and those not found, are left to the compiler.
 */
bool unit_read(struct unit *unit, const struct init_request *request, struct error *error);

/*
 * Sets `is_taken` and `is_defined`, and then `code` and `macros`. `compile` is given a program that
 * must fail, and gives the log; or NULL, with an error. Without conditionals it is never called.
 */
bool unit_preprocess(struct unit *unit,
                     const char *(*compile)(void *context, const char *text, struct error *error),
                     void *context, struct error *error);

/* Whether it is one of these directives. */
bool line_is(const struct line *line, const char *directives);

/* The body of a macro that takes no arguments; else empty. */
struct tokens unit_macro(const struct unit *unit, const char *name);

/* Whether a word of a conditional is only tested for being defined. */
bool token_is_only_tested(const struct token *token);

void tokens_print(struct strbuf *out, struct tokens tokens);
