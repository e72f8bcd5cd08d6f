/* Python's arithmetic, on 64-bit integers that must not overflow and on doubles. */
#pragma once

#include "base/expr/operator.h"

/* Two numbers, and an operator up to OP_BIT_OR. */
struct value arithmetic_apply(struct evaluation *evaluation, enum op op, struct value a,
                              struct value b);

/* The integer that a real with no fraction stands for. */
struct value arithmetic_whole(struct evaluation *evaluation, double real);

/* The C library's remainders take a turn for each bit of the quotient. */
bool arithmetic_spend_on_remainder(struct evaluation *evaluation, double a, double b);

struct value arithmetic_zero_division(struct evaluation *evaluation);

static inline uint64_t arithmetic_magnitude(int64_t integer)
{
    return integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
}
