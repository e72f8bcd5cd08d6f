/* Cuts an expression's text into tokens, one at a time. */
#pragma once

#include "base/expr/operator.h"

enum token_kind {
    TOKEN_END,
    TOKEN_VALUE,
    TOKEN_WORD,
    TOKEN_OPERATOR, /* `not` is OP_NOT, and `!` a TOKEN_MARK */
    TOKEN_MARK,     /* one of ( ) [ ] , : . ! */
    TOKEN_IF,
    TOKEN_ELSE,
    TOKEN_FOR,
};

struct token {
    enum token_kind kind;
    size_t offset, length;
    enum op op;
    struct value value; /* 2^63, which is an integer only after a minus, reads as INT64_MIN */
};

/* Reads the token after `token`, which starts zeroed. On failure, its offset is at the fault. */
bool token_next(struct token *token, const char *text, struct arena *arena, struct error *error);
