/* The precedence of operators, for the parser and the printer. */
#pragma once

#include "base/expr/operator.h"

enum level {
    LEVEL_NONE,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_COMPARISON,
    LEVEL_BIT_OR,
    LEVEL_BIT_XOR,
    LEVEL_BIT_AND,
    LEVEL_SHIFT,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_SIGN,
    LEVEL_POWER,
};

/* How tightly each token binds where it follows an operand; there, `not` starts `not in`. */
static const enum level LEVELS[OP_COUNT] = {
    [OP_OR] = LEVEL_OR,
    [OP_AND] = LEVEL_AND,
    [OP_EQUAL] = LEVEL_COMPARISON,
    [OP_NOT_EQUAL] = LEVEL_COMPARISON,
    [OP_LESS] = LEVEL_COMPARISON,
    [OP_LESS_EQUAL] = LEVEL_COMPARISON,
    [OP_GREATER] = LEVEL_COMPARISON,
    [OP_GREATER_EQUAL] = LEVEL_COMPARISON,
    [OP_IN] = LEVEL_COMPARISON,
    [OP_NOT] = LEVEL_COMPARISON,
    [OP_BIT_OR] = LEVEL_BIT_OR,
    [OP_BIT_XOR] = LEVEL_BIT_XOR,
    [OP_BIT_AND] = LEVEL_BIT_AND,
    [OP_SHIFT_LEFT] = LEVEL_SHIFT,
    [OP_SHIFT_RIGHT] = LEVEL_SHIFT,
    [OP_ADD] = LEVEL_SUM,
    [OP_SUBTRACT] = LEVEL_SUM,
    [OP_MULTIPLY] = LEVEL_PRODUCT,
    [OP_DIVIDE] = LEVEL_PRODUCT,
    [OP_FLOOR_DIVIDE] = LEVEL_PRODUCT,
    [OP_MODULO] = LEVEL_PRODUCT,
    [OP_POWER] = LEVEL_POWER,
};
