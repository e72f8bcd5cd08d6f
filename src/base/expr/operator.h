/* What each operator does to values of any kind. */
#pragma once

#include "base/expr/evaluation.h"

enum op {
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_FLOOR_DIVIDE,
    OP_MODULO,
    OP_POWER,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_BIT_AND,
    OP_BIT_XOR,
    OP_BIT_OR,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_IN,
    OP_NOT_IN,
    OP_AND,
    OP_OR,
    OP_NOT,
    OP_INVERT,
};

enum { OP_COUNT = OP_INVERT + 1 };

const char *operator_symbol(enum op op);

/* OP_ADD, OP_SUBTRACT, OP_NOT or OP_INVERT. */
struct value operator_unary(struct evaluation *evaluation, enum op op, struct value a);

/* Any up to OP_NOT_IN. */
struct value operator_binary(struct evaluation *evaluation, enum op op, struct value a,
                             struct value b);

/* The same for two numbers, with `op` at most OP_BIT_OR. */
struct value arithmetic_apply(struct evaluation *evaluation, enum op op, struct value a,
                              struct value b);

/* As the narrowest kind that holds it. Unset, with no error, if the evaluation allows none. */
struct value arithmetic_narrowest(struct evaluation *evaluation, struct wide wide);

/* Converts a real that has no fraction to an integer. */
struct value arithmetic_whole(struct evaluation *evaluation, double real);

/* Charges the steps for a remainder of reals: fmod() loops once for each bit of the quotient. */
bool arithmetic_spend_on_remainder(struct evaluation *evaluation, double a, double b);

struct value arithmetic_zero_division(struct evaluation *evaluation);

static inline uint64_t arithmetic_magnitude(int64_t integer)
{
    return integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
}
