/* Python's arithmetic, on 64-bit integers that must not overflow and on doubles. */
#include "base/expr/operator.h"

#include <inttypes.h>
#include <math.h>

struct value arithmetic_zero_division(struct evaluation *evaluation)
{
    error_format(evaluation->error, ERROR_ZERO_DIVISION, "division by zero");
    return no_value();
}

struct value arithmetic_whole(struct evaluation *evaluation, double real)
{
    int64_t integer;
    if (isnan(real))
        return evaluation_fail(evaluation, "nan cannot become an integer");
    return evaluation_need_int(evaluation, "rounding", value_real(real), &integer)
               ? value_int(integer)
               : no_value();
}

static struct value real_power(struct evaluation *evaluation, double a, double b)
{
    double power = pow(a, b);
    if (isfinite(power) || !isfinite(a) || !isfinite(b))
        return value_real(power);
    if (a == 0)
        return arithmetic_zero_division(evaluation);
    if (isnan(power))
        return evaluation_fail(evaluation, "(%g) ** %g is not a real number", a, b);
    return evaluation_fail(evaluation, "overflow: %g ** %g is too large for a real", a, b);
}

bool arithmetic_spend_on_remainder(struct evaluation *evaluation, double a, double b)
{
    double bits = logb(a) - logb(b);
    return evaluation_spend(evaluation, isfinite(bits) && bits > 0 ? (int64_t)bits : 0);
}

/* The remainder is exact, so the quotient is worked out from it and not from a rounded a / b. */
static double real_floor_divide(enum op op, double a, double b)
{
    double remainder = fmod(a, b), quotient = (a - remainder) / b;
    if (remainder != 0 && (remainder < 0) != (b < 0)) {
        remainder += b;
        quotient -= 1;
    }
    if (op == OP_MODULO)
        return remainder == 0 ? copysign(0, b) : remainder;
    if (quotient == 0)
        return copysign(0, a / b);
    return floor(quotient) + (quotient - floor(quotient) > 0.5);
}

static struct value apply_to_reals(struct evaluation *evaluation, enum op op, double a, double b)
{
    switch (op) {
    case OP_ADD:
        return value_real(a + b);
    case OP_SUBTRACT:
        return value_real(a - b);
    case OP_MULTIPLY:
        return value_real(a * b);
    case OP_POWER:
        return real_power(evaluation, a, b);
    default:
        if (b == 0)
            return arithmetic_zero_division(evaluation);
        if (op == OP_DIVIDE)
            return value_real(a / b);
        return arithmetic_spend_on_remainder(evaluation, a, b)
                   ? value_real(real_floor_divide(op, a, b))
                   : no_value();
    }
}

/* Rounded once, even where the integers are too wide for a double. */
static double exact_quotient(int64_t a, int64_t b)
{
    uint64_t top = arithmetic_magnitude(a), bottom = arithmetic_magnitude(b);
    if (top == 0 || (top | bottom) >> 53 == 0)
        return (double)a / (double)b;
    int shift = 64 + __builtin_clzll(top);
    __uint128_t scaled = (__uint128_t)top << shift;
    double quotient = ldexp((double)(scaled / bottom | (scaled % bottom != 0)), -shift);
    return (a < 0) != (b < 0) ? -quotient : quotient;
}

static bool power_overflows(int64_t base, int64_t exponent, int64_t *power)
{
    for (*power = 1; exponent; exponent /= 2) {
        if (exponent % 2 && __builtin_mul_overflow(*power, base, power))
            return true;
        if (exponent > 1 && __builtin_mul_overflow(base, base, &base))
            return true;
    }
    return false;
}

static bool floor_divide_overflows(enum op op, int64_t a, int64_t b, int64_t *result)
{
    if (b == -1)
        return __builtin_mul_overflow(a, op == OP_MODULO ? 0 : -1, result);
    bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
    *result = op == OP_MODULO ? a % b + (rounded_up ? b : 0) : a / b - rounded_up;
    return false;
}

static bool overflows(enum op op, int64_t a, int64_t b, int64_t *result)
{
    switch (op) {
    case OP_ADD:
        return __builtin_add_overflow(a, b, result);
    case OP_SUBTRACT:
        return __builtin_sub_overflow(a, b, result);
    case OP_MULTIPLY:
        return __builtin_mul_overflow(a, b, result);
    case OP_FLOOR_DIVIDE:
    case OP_MODULO:
        return floor_divide_overflows(op, a, b, result);
    case OP_POWER:
        return power_overflows(a, b, result);
    case OP_SHIFT_LEFT:
        *result = b < 64 ? (int64_t)((uint64_t)a << b) : 0;
        return *result >> (b < 64 ? b : 0) != a;
    case OP_SHIFT_RIGHT:
        *result = a >> (b < 64 ? b : 63);
        return false;
    default:
        *result = op == OP_BIT_AND ? a & b : op == OP_BIT_OR ? a | b : a ^ b;
        return false;
    }
}

static struct value apply_to_integers(struct evaluation *evaluation, enum op op, int64_t a,
                                      int64_t b)
{
    if (b == 0 && op >= OP_DIVIDE && op <= OP_MODULO)
        return arithmetic_zero_division(evaluation);
    if (op == OP_DIVIDE)
        return value_real(exact_quotient(a, b));
    if (b < 0 && op == OP_POWER)
        return real_power(evaluation, (double)a, (double)b);
    if (b < 0 && (op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT))
        return evaluation_fail(evaluation, "cannot shift by a negative count, %" PRId64, b);
    int64_t result;
    if (overflows(op, a, b, &result))
        return evaluation_fail(
            evaluation, "integer overflow: %" PRId64 " %s %" PRId64 " does not fit in 64 bits", a,
            operator_symbol(op), b);
    return value_int(result);
}

struct value arithmetic_apply(struct evaluation *evaluation, enum op op, struct value a,
                              struct value b)
{
    if (a.kind != VALUE_REAL && b.kind != VALUE_REAL) {
        struct value result = apply_to_integers(evaluation, op, a.integer, b.integer);
        if (op >= OP_BIT_AND && a.kind == VALUE_BOOL && b.kind == VALUE_BOOL)
            result.kind = VALUE_BOOL;
        return result;
    }
    if (op <= OP_POWER)
        return apply_to_reals(evaluation, op, a.kind == VALUE_REAL ? a.real : (double)a.integer,
                              b.kind == VALUE_REAL ? b.real : (double)b.integer);
    int64_t x, y;
    if (!evaluation_need_int(evaluation, "a bit operator", a, &x) ||
        !evaluation_need_int(evaluation, "a bit operator", b, &y))
        return no_value();
    return apply_to_integers(evaluation, op, x, y);
}
