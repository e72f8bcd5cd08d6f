/* Integers of either sign below 2^128: enough for the product of two uint64, as hashes need. */
#pragma once

#include "base/strbuf.h"

struct wide {
    __uint128_t magnitude;
    bool is_negative; /* never for zero */
};

/* These give false if the result is out of range. */
bool wide_add(struct wide a, struct wide b, struct wide *sum);
bool wide_multiply(struct wide a, struct wide b, struct wide *product);
bool wide_power(struct wide base, __uint128_t exponent, struct wide *power);
bool wide_from_real(double real, struct wide *wide); /* false for a fraction too */

/* `symbol` is '&', '|' or '^'. A negative operand counts as its two's complement. */
bool wide_combine_bits(char symbol, struct wide a, struct wide b, struct wide *result);

/* Rounds down, so that the remainder has the divisor's sign. `b` is not zero. */
void wide_divide(struct wide a, struct wide b, struct wide *quotient, struct wide *remainder);
struct wide wide_shift_right(struct wide a, __uint128_t count);
struct wide wide_negate(struct wide a);

int wide_compare(struct wide a, struct wide b); /* -1, 0 or 1 */
double wide_to_real(struct wide a);
void wide_print(struct strbuf *out, struct wide a);
