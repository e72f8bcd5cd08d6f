/* Python's arithmetic, on integers that must not overflow and on doubles. */
#include "base/expr/operator.h"

#include <math.h>

struct value arithmetic_zero_division(struct evaluation *evaluation)
{
    error_format(evaluation->error, ERROR_ZERO_DIVISION, "division by zero");
    return no_value();
}

struct value arithmetic_narrowest(struct evaluation *evaluation, struct wide wide)
{
    struct value value = value_wide(&wide);
    if (value_is_large(value) && !evaluation->is_wide)
        return no_value();
    return value_copy(evaluation_scratch(evaluation), value);
}

struct value arithmetic_whole(struct evaluation *evaluation, double real)
{
    int64_t integer;
    if (isnan(real))
        return evaluation_fail(evaluation, "nan cannot become an integer");
    struct wide wide;
    if (evaluation->is_wide && wide_from_real(real, &wide))
        return arithmetic_narrowest(evaluation, wide);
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

static bool wide_fits(enum op op, struct wide a, struct wide b, struct wide *result)
{
    struct wide other;
    switch (op) {
    case OP_ADD:
    case OP_SUBTRACT:
        return wide_add(a, op == OP_ADD ? b : wide_negate(b), result);
    case OP_MULTIPLY:
        return wide_multiply(a, b, result);
    case OP_FLOOR_DIVIDE:
        wide_divide(a, b, result, &other);
        return true;
    case OP_MODULO:
        wide_divide(a, b, &other, result);
        return true;
    case OP_POWER:
        return wide_power(a, b.magnitude, result);
    case OP_SHIFT_LEFT:
        return wide_power((struct wide){.magnitude = 2}, a.magnitude ? b.magnitude : 0, &other) &&
               wide_multiply(a, other, result);
    case OP_SHIFT_RIGHT:
        *result = wide_shift_right(a, b.magnitude);
        return true;
    default:
        return wide_combine_bits(*operator_symbol(op), a, b, result);
    }
}

/* `cause` ends the message, after the operation. */
static struct value refuse_integers(struct evaluation *evaluation, const char *start, enum op op,
                                    struct wide a, struct wide b, const char *cause)
{
    struct strbuf text = {0};
    wide_print(&text, a);
    strbuf_printf(&text, " %s ", operator_symbol(op));
    wide_print(&text, b);
    error_format(evaluation->error, ERROR_INPUT, "%s: %s%s", start, strbuf_text(&text), cause);
    strbuf_release(&text);
    return no_value();
}

/* Any case of two integers, and all their errors. */
static struct value apply_to_wide(struct evaluation *evaluation, enum op op, struct wide a,
                                  struct wide b)
{
    if (b.magnitude == 0 && op >= OP_DIVIDE && op <= OP_MODULO)
        return arithmetic_zero_division(evaluation);
    if (op == OP_DIVIDE || (b.is_negative && op == OP_POWER))
        return apply_to_reals(evaluation, op, wide_to_real(a), wide_to_real(b));
    if (b.is_negative && (op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT))
        return refuse_integers(evaluation, "cannot shift by a negative count", op, a, b, "");
    struct wide wide;
    struct value result =
        wide_fits(op, a, b, &wide) ? arithmetic_narrowest(evaluation, wide) : no_value();
    if (failed(result))
        return refuse_integers(evaluation, "integer overflow", op, a, b,
                               evaluation->is_wide ? " does not fit in 128 bits"
                                                   : " does not fit in 64 bits with a sign");
    return result;
}

/* The usual case. Unset for any that apply_to_wide() must handle. */
static struct value apply_to_small(enum op op, int64_t a, int64_t b)
{
    if ((b == 0 && op >= OP_DIVIDE && op <= OP_MODULO) ||
        (b < 0 && op >= OP_POWER && op <= OP_SHIFT_RIGHT))
        return no_value();
    if (op == OP_DIVIDE)
        return value_real(exact_quotient(a, b));
    int64_t result;
    return overflows(op, a, b, &result) ? no_value() : value_int(result);
}

/* Only a bit operator gets here with a real, which must be whole. */
static bool need_wide(struct evaluation *evaluation, struct value number, struct wide *wide)
{
    int64_t integer;
    return (number.kind != VALUE_REAL ||
            evaluation_need_int(evaluation, "a bit operator", number, &integer)) &&
           value_as_wide(number, wide);
}

struct value arithmetic_apply(struct evaluation *evaluation, enum op op, struct value a,
                              struct value b)
{
    if (a.kind <= VALUE_INT && b.kind <= VALUE_INT) {
        struct value result = apply_to_small(op, a.integer, b.integer);
        if (op >= OP_BIT_AND && a.kind == VALUE_BOOL && b.kind == VALUE_BOOL)
            result.kind = VALUE_BOOL;
        if (!failed(result))
            return result;
    }
    double x, y;
    if ((a.kind == VALUE_REAL || b.kind == VALUE_REAL) && op <= OP_POWER && value_as_real(a, &x) &&
        value_as_real(b, &y))
        return apply_to_reals(evaluation, op, x, y);
    struct wide left, right;
    if (!need_wide(evaluation, a, &left) || !need_wide(evaluation, b, &right))
        return no_value();
    return apply_to_wide(evaluation, op, left, right);
}
