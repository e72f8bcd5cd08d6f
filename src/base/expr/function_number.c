/* The built-in functions that give a number or a boolean from numbers. */
#include "base/expr/complex_number.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The steps that a C library call and a short loop count as, where an operator counts as one. */
enum { LIBRARY_STEPS = 8, LOOP_STEPS = 256 };

bool call_integers(const struct call *call, int64_t *integers)
{
    for (size_t k = 0; k < call->count; k++)
        if (!evaluation_need_int(call->evaluation, call->function->name, call->arguments[k],
                                 &integers[k]))
            return false;
    return true;
}

bool call_reals(const struct call *call, double *reals)
{
    for (size_t k = 0; k < call->count; k++)
        if (!evaluation_need_real(call->evaluation, call->function->name, call->arguments[k],
                                  &reals[k]))
            return false;
    return true;
}

static struct value refuse_arguments(const struct call *call, bool overflow)
{
    struct strbuf text = {0};
    for (size_t k = 0; k < call->count; k++) {
        strbuf_puts(&text, k ? ", " : "");
        value_print_literal(&text, call->arguments[k]);
    }
    error_format(call->evaluation->error, ERROR_INPUT, "%s%s(%.200s) is %s",
                 overflow ? "overflow: " : "", call->function->name, strbuf_text(&text),
                 overflow ? "too large" : "not defined");
    strbuf_release(&text);
    return no_value();
}

/* As in Python, only a NaN may give a NaN, and only an infinity an infinity. */
static struct value apply_math(const struct call *call)
{
    double x[2] = {0};
    if (call->count == 1 && call->arguments[0].kind == VALUE_COMPLEX)
        return complex_call(call);
    if (!call_reals(call, x) || !evaluation_spend(call->evaluation, LIBRARY_STEPS))
        return no_value();
    double result =
        call->count == 1 ? call->function->unary(x[0]) : call->function->binary(x[0], x[1]);
    if (isnan(result) && !isnan(x[0]) && !isnan(x[1]))
        return refuse_arguments(call, false);
    if (isinf(result) && isfinite(x[0]) && isfinite(x[1]))
        return refuse_arguments(call, x[0] != 0 && fabs(x[0]) != 1);
    return value_real(result);
}

static struct value apply_log(const struct call *call)
{
    double x[2] = {0};
    if (call->count == 1)
        return apply_math(call);
    if (!call_reals(call, x) || !evaluation_spend(call->evaluation, LIBRARY_STEPS))
        return no_value();
    if (x[0] <= 0 || x[1] <= 0)
        return refuse_arguments(call, false);
    return arithmetic_apply(call->evaluation, OP_DIVIDE, value_real(log(x[0])),
                            value_real(log(x[1])));
}

static struct value apply_remainder(const struct call *call)
{
    double x[2] = {0};
    if (!call_reals(call, x) || !arithmetic_spend_on_remainder(call->evaluation, x[0], x[1]))
        return no_value();
    return apply_math(call);
}

static double to_degrees(double x)
{
    return x * (180 / M_PI);
}

static double to_radians(double x)
{
    return x * (M_PI / 180);
}

/* lgamma() writes a global, and so is not safe in threads. */
static double log_gamma(double x)
{
    int sign;
    return x <= 0 && isfinite(x) && x == floor(x) ? NAN : lgamma_r(x, &sign);
}

/* isnan(), isinf() and isfinite(). */
static struct value apply_test(const struct call *call)
{
    double x = 0;
    if (!call_reals(call, &x))
        return no_value();
    const char *true_test = isnan(x) ? "isnan" : isinf(x) ? "isinf" : "isfinite";
    return value_bool(strcmp(call->function->name, true_test) == 0);
}

static struct value apply_rounding(const struct call *call)
{
    double x = 0;
    if (!call_reals(call, &x))
        return no_value();
    if (value_is_large(call->arguments[0]))
        return call->arguments[0];
    if (call->arguments[0].kind != VALUE_REAL)
        return value_int(call->arguments[0].integer);
    return arithmetic_whole(call->evaluation, call->function->unary(x));
}

static struct value round_integer(const struct call *call, int64_t integer, int64_t digits)
{
    __int128_t unit = 1;
    for (int64_t k = 0; k > digits && k > -20; k--)
        unit *= 10;
    __int128_t below = integer - (integer % unit + unit) % unit, twice = 2 * (integer - below);
    __int128_t nearest = twice > unit || (twice == unit && below / unit % 2) ? below + unit : below;
    return nearest == (int64_t)nearest ? value_int((int64_t)nearest) : refuse_arguments(call, true);
}

/* printf() rounds the exact value, where scaling by a power of ten would round twice. */
static struct value round_real(const struct call *call, double real, int64_t digits)
{
    enum { DIGIT_LIMIT = 324 };
    if (!isfinite(real) || digits >= DIGIT_LIMIT)
        return value_real(real);
    if (digits < -DBL_MAX_10_EXP)
        return value_real(copysign(0, real));
    if (digits < 0) {
        double nearest = copysign(real - remainder(real, pow(10, (double)-digits)), real);
        return isinf(nearest) ? refuse_arguments(call, true) : value_real(nearest);
    }
    char *text = xasprintf("%.*f", (int)digits, real);
    real = strtod(text, NULL);
    free(text);
    return value_real(real);
}

static struct value apply_round(const struct call *call)
{
    double x[2];
    int64_t digits;
    if (call->count == 1)
        return apply_rounding(call);
    if (!call_reals(call, x) || !evaluation_spend(call->evaluation, LOOP_STEPS) ||
        !evaluation_need_int(call->evaluation, "round", call->arguments[1], &digits))
        return no_value();
    struct value number = call->arguments[0];
    if (value_is_large(number))
        return digits < 0 ? refuse_arguments(call, true) : number;
    return number.kind == VALUE_REAL ? round_real(call, number.real, digits)
                                     : round_integer(call, number.integer, digits);
}

/* int() or float() of text. C's conversions read more than Python's: hexadecimal, and "nan(...)".
 */
static struct value parse_number(const struct call *call, bool whole)
{
    const char *text = call->arguments[0].text;
    if (failed(sequence_length(call->evaluation, call->arguments[0])))
        return no_value();
    char *end;
    errno = 0;
    struct value number =
        whole ? value_int(strtoll(text, &end, 10)) : value_real(strtod(text, &end));
    bool overflow = whole && errno == ERANGE;
    if (overflow || end == text || end[strspn(end, " \t\n\v\f\r")] || strpbrk(text, "xX("))
        return refuse_arguments(call, overflow);
    return number;
}

static struct value apply_int(const struct call *call)
{
    return call->arguments[0].kind == VALUE_TEXT ? parse_number(call, true) : apply_rounding(call);
}

static struct value apply_float(const struct call *call)
{
    double real = 0;
    if (call->arguments[0].kind == VALUE_TEXT)
        return parse_number(call, false);
    return call_reals(call, &real) ? value_real(real) : no_value();
}

static struct value apply_bool(const struct call *call)
{
    return value_bool(value_truth(call->arguments[0]));
}

static struct value apply_abs(const struct call *call)
{
    double x = 0;
    if (call->arguments[0].kind == VALUE_COMPLEX)
        return value_real(hypot(call->arguments[0].parts[0], call->arguments[0].parts[1]));
    if (!call_reals(call, &x))
        return no_value();
    return operator_unary(call->evaluation, signbit(x) ? OP_SUBTRACT : OP_ADD, call->arguments[0]);
}

static bool multiply_modulo(struct wide *a, struct wide b, struct wide modulus)
{
    struct wide product, quotient;
    if (!wide_multiply(*a, b, &product))
        return false;
    wide_divide(product, modulus, &quotient, a);
    return true;
}

static struct value apply_pow(const struct call *call)
{
    if (call->count == 2)
        return operator_binary(call->evaluation, OP_POWER, call->arguments[0], call->arguments[1]);
    struct wide n[3] = {0}, power = {.magnitude = 1};
    int64_t ignored[3];
    for (size_t k = 0; k < call->count; k++)
        if (!value_as_wide(call->arguments[k], &n[k]) && !call_integers(call, ignored))
            return no_value();
    if (!evaluation_spend(call->evaluation, LOOP_STEPS))
        return no_value();
    if (n[1].is_negative || n[2].magnitude == 0)
        return refuse_arguments(call, false);
    bool fits = multiply_modulo(&n[0], power, n[2]) && multiply_modulo(&power, power, n[2]);
    for (__uint128_t exponent = n[1].magnitude; fits && exponent; exponent /= 2)
        fits = (exponent % 2 == 0 || multiply_modulo(&power, n[0], n[2])) &&
               multiply_modulo(&n[0], n[0], n[2]);
    struct value result = fits ? arithmetic_narrowest(call->evaluation, power) : no_value();
    return failed(result) ? refuse_arguments(call, true) : result;
}

static struct value apply_ceil_div(const struct call *call)
{
    int64_t a, b;
    double x[2] = {0};
    if (value_as_int(call->arguments[0], &a) && value_as_int(call->arguments[1], &b) && b != 0) {
        if (b == -1)
            return operator_unary(call->evaluation, OP_SUBTRACT, value_int(a));
        return value_int(a / b + (a % b != 0 && (a < 0) == (b < 0)));
    }
    if (!call_reals(call, x))
        return no_value();
    if (x[1] == 0)
        return arithmetic_zero_division(call->evaluation);
    struct wide top, bottom, quotient, remainder;
    if (value_as_wide(call->arguments[0], &top) && value_as_wide(call->arguments[1], &bottom)) {
        wide_divide(wide_negate(top), bottom, &quotient, &remainder);
        struct value exact = arithmetic_narrowest(call->evaluation, wide_negate(quotient));
        return failed(exact) ? refuse_arguments(call, true) : exact;
    }
    return arithmetic_whole(call->evaluation, ceil(x[0] / x[1]));
}

static struct value apply_round_up(const struct call *call)
{
    struct value multiples = apply_ceil_div(call), unit = call->arguments[1];
    int64_t whole;
    if (failed(multiples))
        return multiples;
    return arithmetic_apply(call->evaluation, OP_MULTIPLY, multiples,
                            value_as_int(unit, &whole) ? value_int(whole) : unit);
}

static struct value apply_isqrt(const struct call *call)
{
    int64_t n = 0;
    if (!call_integers(call, &n))
        return no_value();
    if (n < 0)
        return refuse_arguments(call, false);
    uint64_t root = (uint64_t)sqrt((double)n);
    return value_int((int64_t)(root - (root * root > (uint64_t)n)));
}

/* perm() and comb(): n (n - 1) ... with k factors, which comb() divides by k!. */
static struct value apply_choices(const struct call *call)
{
    bool ordered = call->function->op != OP_DIVIDE;
    int64_t n[2] = {0};
    if (!call_integers(call, n) || !evaluation_spend(call->evaluation, LOOP_STEPS))
        return no_value();
    int64_t factors = n[call->count - 1];
    if (n[0] < 0 || factors < 0)
        return refuse_arguments(call, false);
    if (factors > n[0])
        return value_int(0);
    if (!ordered && factors > n[0] - factors)
        factors = n[0] - factors;
    __int128_t choices = 1;
    for (int64_t k = 0; k < factors && choices <= INT64_MAX; k++)
        choices = choices * (n[0] - k) / (ordered ? 1 : k + 1);
    return choices <= INT64_MAX ? value_int((int64_t)choices) : refuse_arguments(call, true);
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* gcd() and lcm(). */
static struct value eval_common(const struct expr *node, struct evaluation *evaluation)
{
    bool multiple = node->function->op == OP_MULTIPLY, overflow = false;
    uint64_t result = multiple;
    for (size_t k = 0; k < node->count && !overflow; k++) {
        struct value argument = eval_node(node->operands[k], evaluation);
        int64_t integer;
        if (failed(argument) || !evaluation_spend(evaluation, LIBRARY_STEPS) ||
            !evaluation_need_int(evaluation, node->function->name, argument, &integer))
            return no_value();
        uint64_t next = arithmetic_magnitude(integer), divisor = common_divisor(result, next);
        if (multiple && divisor)
            overflow = __builtin_mul_overflow(result / divisor, next, &result);
        else
            result = divisor;
    }
    if (overflow || result > INT64_MAX)
        return evaluation_fail(evaluation, "integer overflow: the %s does not fit in 64 bits",
                               node->function->name);
    return value_int((int64_t)result);
}

const struct function NUMBER_FUNCTIONS[] = {
    {"abs", 1, 1, .apply = apply_abs},
    {"bool", 1, 1, .apply = apply_bool},
    {"float", 1, 1, .apply = apply_float},
    {"int", 1, 1, apply_int, .unary = trunc},
    {"round", 1, 2, apply_round, .unary = rint},
    {"floor", 1, 1, apply_rounding, .unary = floor},
    {"ceil", 1, 1, apply_rounding, .unary = ceil},
    {"trunc", 1, 1, apply_rounding, .unary = trunc},
    {"ceil_div", 2, 2, .apply = apply_ceil_div},
    {"round_up", 2, 2, .apply = apply_round_up},
    {"pow", 2, 3, .apply = apply_pow},
    {"isqrt", 1, 1, .apply = apply_isqrt},
    {"factorial", 1, 1, .apply = apply_choices, .op = OP_MULTIPLY},
    {"perm", 1, 2, .apply = apply_choices, .op = OP_MULTIPLY},
    {"comb", 2, 2, .apply = apply_choices, .op = OP_DIVIDE},
    {"gcd", 1, FUNCTION_ANY_COUNT, .evaluate = eval_common, .op = OP_DIVIDE},
    {"lcm", 1, FUNCTION_ANY_COUNT, .evaluate = eval_common, .op = OP_MULTIPLY},
    {"isnan", 1, 1, .apply = apply_test},
    {"isinf", 1, 1, .apply = apply_test},
    {"isfinite", 1, 1, .apply = apply_test},
    {"log", 1, 2, apply_log, .unary = log},
    {"log2", 1, 1, apply_math, .unary = log2},
    {"log10", 1, 1, apply_math, .unary = log10},
    {"log1p", 1, 1, apply_math, .unary = log1p},
    {"exp", 1, 1, apply_math, .unary = exp},
    {"exp2", 1, 1, apply_math, .unary = exp2},
    {"expm1", 1, 1, apply_math, .unary = expm1},
    {"sqrt", 1, 1, apply_math, .unary = sqrt},
    {"cbrt", 1, 1, apply_math, .unary = cbrt},
    {"fabs", 1, 1, apply_math, .unary = fabs},
    {"sin", 1, 1, apply_math, .unary = sin},
    {"cos", 1, 1, apply_math, .unary = cos},
    {"tan", 1, 1, apply_math, .unary = tan},
    {"asin", 1, 1, apply_math, .unary = asin},
    {"acos", 1, 1, apply_math, .unary = acos},
    {"atan", 1, 1, apply_math, .unary = atan},
    {"sinh", 1, 1, apply_math, .unary = sinh},
    {"cosh", 1, 1, apply_math, .unary = cosh},
    {"tanh", 1, 1, apply_math, .unary = tanh},
    {"asinh", 1, 1, apply_math, .unary = asinh},
    {"acosh", 1, 1, apply_math, .unary = acosh},
    {"atanh", 1, 1, apply_math, .unary = atanh},
    {"erf", 1, 1, apply_math, .unary = erf},
    {"erfc", 1, 1, apply_math, .unary = erfc},
    {"gamma", 1, 1, apply_math, .unary = tgamma},
    {"lgamma", 1, 1, apply_math, .unary = log_gamma},
    {"degrees", 1, 1, apply_math, .unary = to_degrees},
    {"radians", 1, 1, apply_math, .unary = to_radians},
    {"atan2", 2, 2, apply_math, .binary = atan2},
    {"hypot", 2, 2, apply_math, .binary = hypot},
    {"fmod", 2, 2, apply_remainder, .binary = fmod},
    {"remainder", 2, 2, apply_remainder, .binary = remainder},
    {"copysign", 2, 2, apply_math, .binary = copysign},
    {"math.pow", 2, 2, apply_math, .binary = pow},
    {0},
};
