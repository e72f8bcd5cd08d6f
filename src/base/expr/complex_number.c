#include "base/expr/complex_number.h"

#include <complex.h>
#include <math.h>
#include <string.h>

/* The steps that a C library call counts as, where an operator counts as one. */
enum { LIBRARY_STEPS = 32 };

/* Up to this, a whole power is found by multiplying, which is exact where the products are. */
enum { SMALL_POWER = 100 };

static double complex from_parts(const double parts[2])
{
    double complex number;
    memcpy(&number, parts, sizeof number);
    return number;
}

static bool is_finite(double complex number)
{
    return isfinite(creal(number)) && isfinite(cimag(number));
}

static struct value to_value(struct evaluation *evaluation, double complex number)
{
    return value_complex(evaluation_scratch(evaluation), creal(number), cimag(number));
}

static double complex whole_power(double complex base, int exponent)
{
    double complex power = 1;
    for (int rest = exponent; rest; rest /= 2) {
        if (rest % 2)
            power *= base;
        base *= base;
    }
    return exponent < 0 ? 1 / power : power;
}

static struct value raise_to(struct evaluation *evaluation, double complex base,
                             double complex exponent)
{
    double real = creal(exponent);
    if (base == 0 && (real < 0 || cimag(exponent) != 0))
        return arithmetic_zero_division(evaluation);
    if (!evaluation_spend(evaluation, LIBRARY_STEPS))
        return no_value();
    bool is_small = cimag(exponent) == 0 && fabs(real) <= SMALL_POWER && real == floor(real);
    double complex power = is_small ? whole_power(base, (int)real) : cpow(base, exponent);
    if (!is_finite(power) && is_finite(base) && is_finite(exponent))
        return evaluation_fail(evaluation, "overflow: a complex power is too large");
    return to_value(evaluation, power);
}

struct value complex_apply(struct evaluation *evaluation, enum op op, const double a[2],
                           const double b[2])
{
    double complex x = from_parts(a), y = from_parts(b);
    switch (op) {
    case OP_ADD:
        return to_value(evaluation, x + y);
    case OP_SUBTRACT:
        return to_value(evaluation, x - y);
    case OP_MULTIPLY:
        return to_value(evaluation, x * y);
    case OP_DIVIDE:
        return y == 0 ? arithmetic_zero_division(evaluation) : to_value(evaluation, x / y);
    default:
        return raise_to(evaluation, x, y);
    }
}

struct value complex_call(const struct call *call)
{
    static const struct {
        const char *name;
        double complex (*apply)(double complex);
    } FUNCTIONS[] = {{"exp", cexp}, {"log", clog},   {"sqrt", csqrt}, {"sin", csin},  {"cos", ccos},
                     {"tan", ctan}, {"sinh", csinh}, {"cosh", ccosh}, {"tanh", ctanh}};
    const char *name = call->function->name;
    double complex number = from_parts(call->arguments[0].parts);
    for (size_t k = 0; k < COUNT_OF(FUNCTIONS); k++) {
        if (strcmp(FUNCTIONS[k].name, name) != 0)
            continue;
        double complex result = FUNCTIONS[k].apply(number);
        if (!is_finite(result) && is_finite(number))
            return evaluation_fail(call->evaluation, "%s(%g%+gj) is not finite", name,
                                   creal(number), cimag(number));
        return evaluation_spend(call->evaluation, LIBRARY_STEPS)
                   ? to_value(call->evaluation, result)
                   : no_value();
    }
    return evaluation_fail(call->evaluation, "%s needs a real, not a complex number", name);
}

static struct value apply_complex(const struct call *call)
{
    double parts[2] = {0};
    if (call->count == 1 && call->arguments[0].kind == VALUE_COMPLEX)
        return call->arguments[0];
    return call_reals(call, parts) ? to_value(call->evaluation, from_parts(parts)) : no_value();
}

/* The only argument, which may be any number. */
static bool call_parts(const struct call *call, double parts[2])
{
    return value_as_complex(call->arguments[0], parts) || call_reals(call, parts);
}

static struct value apply_conj(const struct call *call)
{
    double parts[2] = {0};
    if (!call_parts(call, parts))
        return no_value();
    return call->arguments[0].kind == VALUE_COMPLEX
               ? to_value(call->evaluation, conj(from_parts(parts)))
               : call->arguments[0];
}

static struct value apply_phase(const struct call *call)
{
    double parts[2] = {0};
    return call_parts(call, parts) && evaluation_spend(call->evaluation, LIBRARY_STEPS)
               ? value_real(atan2(parts[1], parts[0]))
               : no_value();
}

const struct function COMPLEX_FUNCTIONS[] = {
    {"complex", 1, 2, .apply = apply_complex},
    {"conj", 1, 1, .apply = apply_conj},
    {"phase", 1, 1, .apply = apply_phase},
    {0},
};
