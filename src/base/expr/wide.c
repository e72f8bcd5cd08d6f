#include "base/expr/wide.h"

#include <math.h>

static struct wide with_sign(__uint128_t magnitude, bool is_negative)
{
    return (struct wide){magnitude, is_negative && magnitude};
}

struct wide wide_negate(struct wide a)
{
    return with_sign(a.magnitude, !a.is_negative);
}

bool wide_add(struct wide a, struct wide b, struct wide *sum)
{
    if (a.is_negative == b.is_negative) {
        sum->is_negative = a.is_negative;
        return !__builtin_add_overflow(a.magnitude, b.magnitude, &sum->magnitude);
    }
    *sum = a.magnitude > b.magnitude ? with_sign(a.magnitude - b.magnitude, a.is_negative)
                                     : with_sign(b.magnitude - a.magnitude, b.is_negative);
    return true;
}

bool wide_multiply(struct wide a, struct wide b, struct wide *product)
{
    __uint128_t magnitude;
    bool overflow = __builtin_mul_overflow(a.magnitude, b.magnitude, &magnitude);
    *product = with_sign(magnitude, a.is_negative != b.is_negative);
    return !overflow;
}

bool wide_power(struct wide base, __uint128_t exponent, struct wide *power)
{
    for (*power = with_sign(1, false); exponent; exponent /= 2)
        if ((exponent % 2 && !wide_multiply(*power, base, power)) ||
            (exponent > 1 && !wide_multiply(base, base, &base)))
            return false;
    return true;
}

void wide_divide(struct wide a, struct wide b, struct wide *quotient, struct wide *remainder)
{
    bool differ = a.is_negative != b.is_negative;
    __uint128_t whole = a.magnitude / b.magnitude, rest = a.magnitude - whole * b.magnitude;
    *quotient = with_sign(whole + (differ && rest), differ);
    *remainder = with_sign(differ && rest ? b.magnitude - rest : rest, b.is_negative);
}

struct wide wide_shift_right(struct wide a, __uint128_t count)
{
    __uint128_t shifted = count < 128 ? (a.magnitude - a.is_negative) >> count : 0;
    return with_sign(shifted + a.is_negative, a.is_negative);
}

static __uint128_t combine(char symbol, __uint128_t a, __uint128_t b)
{
    return symbol == '&' ? a & b : symbol == '|' ? a | b : a ^ b;
}

bool wide_combine_bits(char symbol, struct wide a, struct wide b, struct wide *result)
{
    __uint128_t bits = combine(symbol, a.is_negative ? -a.magnitude : a.magnitude,
                               b.is_negative ? -b.magnitude : b.magnitude);
    bool is_negative = combine(symbol, a.is_negative, b.is_negative);
    *result = with_sign(is_negative ? -bits : bits, is_negative);
    return bits || !is_negative;
}

int wide_compare(struct wide a, struct wide b)
{
    if (a.is_negative == b.is_negative && a.magnitude == b.magnitude)
        return 0;
    bool a_decides = a.is_negative != b.is_negative || a.magnitude > b.magnitude;
    return a_decides == a.is_negative ? -1 : 1;
}

bool wide_from_real(double real, struct wide *wide)
{
    if (!(fabs(real) < 0x1p128) || real != floor(real))
        return false;
    *wide = with_sign((__uint128_t)fabs(real), real < 0);
    return true;
}

double wide_to_real(struct wide a)
{
    return a.is_negative ? -(double)a.magnitude : (double)a.magnitude;
}

void wide_print(struct strbuf *out, struct wide a)
{
    if (a.is_negative)
        strbuf_putc(out, '-');
    if (a.magnitude >= 10)
        wide_print(out, with_sign(a.magnitude / 10, false));
    strbuf_putc(out, (char)('0' + a.magnitude % 10));
}
