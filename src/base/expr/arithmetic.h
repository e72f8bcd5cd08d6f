/* Python's arithmetic, on 64-bit integers that must not overflow and on doubles. */
#pragma once

#include "base/expr/operator.h"

/* `a` and `b` are numbers, and `op` is at most OP_BIT_OR. */
struct value arithmetic_apply(struct evaluation *evaluation, enum op op, struct value a,
                              struct value b);

/* Converts a real that has no fraction to an integer. */
struct value arithmetic_whole(struct evaluation *evaluation, double real);

/* Charges the steps for a remainder of reals: fmod() loops once for each bit of the quotient. */
bool arithmetic_spend_on_remainder(struct evaluation *evaluation, double a, double b);

struct value arithmetic_zero_division(struct evaluation *evaluation);

static inline uint64_t arithmetic_magnitude(int64_t integer)
{
    return integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
}
