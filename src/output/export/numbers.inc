/*
 * Arithmetic as in a spec: integers have 64 bits, and are told from reals. Each function sets *bad
 * where a spec's expression would fail, and then gives any finite number. No result depends on an
 * earlier *bad, so that a compiler can share the parts that formulas have in common.
 */
typedef struct {
    int is_real;
    long long integer; /* 0 for a real */
    double real;       /* for an integer too */
} ktune_number;

#define KTUNE_INT_MAX 9223372036854775807LL
#define KTUNE_INT_MIN (-KTUNE_INT_MAX - 1)

static inline ktune_number ktune_int(long long integer)
{
    ktune_number x = {0, integer, (double)integer};
    return x;
}

static inline ktune_number ktune_real(double real)
{
    ktune_number x = {1, 0, real};
    return x;
}

static inline ktune_number ktune_finite(int *bad, double real)
{
    const double rounded = ktune_rounded(real);
    if (rounded >= -KTUNE_REAL_MAX && rounded <= KTUNE_REAL_MAX)
        return ktune_real(rounded);
    *bad = 1;
    return ktune_real(0);
}

static inline ktune_number ktune_fail(int *bad)
{
    *bad = 1;
    return ktune_int(0);
}

static inline int ktune_is_in_int(double real) { return real >= -9223372036854775808.0 && real < 9223372036854775808.0; }

/* A real without a fraction becomes an integer. */
static inline ktune_number ktune_whole(ktune_number x)
{
    return x.is_real && ktune_is_in_int(x.real) && (double)(long long)x.real == x.real ? ktune_int((long long)x.real) : x;
}

static inline long long ktune_need_int(int *bad, ktune_number x)
{
    *bad |= ktune_whole(x).is_real;
    return ktune_whole(x).integer;
}

static inline int ktune_order(ktune_number a, ktune_number b)
{
    a = ktune_whole(a), b = ktune_whole(b);
    if (!a.is_real && !b.is_real)
        return (a.integer > b.integer) - (a.integer < b.integer);
    return (a.real > b.real) - (a.real < b.real);
}

static inline ktune_number ktune_min(ktune_number a, ktune_number b)
{
    if (!a.is_real && !b.is_real)
        return ktune_int(b.integer < a.integer ? b.integer : a.integer);
    return ktune_order(b, a) < 0 ? b : a;
}

static inline ktune_number ktune_max(ktune_number a, ktune_number b)
{
    if (!a.is_real && !b.is_real)
        return ktune_int(b.integer > a.integer ? b.integer : a.integer);
    return ktune_order(b, a) > 0 ? b : a;
}

static inline ktune_number ktune_add(int *bad, ktune_number a, ktune_number b)
{
    if (a.is_real || b.is_real)
        return ktune_finite(bad, a.real + b.real);
    if (b.integer > 0 ? a.integer > KTUNE_INT_MAX - b.integer : a.integer < KTUNE_INT_MIN - b.integer)
        return ktune_fail(bad);
    return ktune_int(a.integer + b.integer);
}

static inline ktune_number ktune_subtract(int *bad, ktune_number a, ktune_number b)
{
    if (a.is_real || b.is_real)
        return ktune_finite(bad, a.real - b.real);
    if (b.integer < 0 ? a.integer > KTUNE_INT_MAX + b.integer : a.integer < KTUNE_INT_MIN + b.integer)
        return ktune_fail(bad);
    return ktune_int(a.integer - b.integer);
}

static inline ktune_number ktune_multiply(int *bad, ktune_number a, ktune_number b)
{
    const long long x = a.integer, y = b.integer;
    if (a.is_real || b.is_real)
        return ktune_finite(bad, a.real * b.real);
#if defined __GNUC__ && !defined __CUDACC__
    long long product;
    *bad |= __builtin_mul_overflow(x, y, &product);
    return ktune_int(product);
#else
    if (x && y && (x > 0 ? (y > 0 ? x > KTUNE_INT_MAX / y : y < KTUNE_INT_MIN / x)
                         : (y > 0 ? x < KTUNE_INT_MIN / y : x < KTUNE_INT_MAX / y)))
        return ktune_fail(bad);
    return ktune_int(x * y);
#endif
}

/* Integers too wide for a double are divided bit by bit, so that the quotient is rounded once. */
static inline ktune_number ktune_divide(int *bad, ktune_number a, ktune_number b)
{
    unsigned long long top = a.integer < 0 ? 0 - (unsigned long long)a.integer : (unsigned long long)a.integer;
    const unsigned long long bottom = b.integer < 0 ? 0 - (unsigned long long)b.integer : (unsigned long long)b.integer;
    *bad |= b.real == 0;
    if (!top || !bottom || (top | bottom) >> 53 == 0)
        return ktune_finite(bad, b.real == 0 ? 0 : a.real / b.real);
    unsigned long long quotient = top / bottom;
    double scale = (a.integer < 0) != (b.integer < 0) ? -1 : 1;
    for (top %= bottom; quotient >> 62 == 0; scale /= 2) {
        quotient = 2 * quotient + (2 * top >= bottom);
        top = 2 * top % bottom;
    }
    return ktune_real((double)(quotient | (top != 0)) * scale);
}

static inline ktune_number ktune_abs(int *bad, ktune_number x)
{
    return x.real < 0 ? ktune_multiply(bad, ktune_int(-1), x) : x.real == 0 && x.is_real ? ktune_real(0) : x;
}

/* To an integer: down for a direction of -1, up for 1, and towards zero for 0. */
static inline ktune_number ktune_round(int *bad, ktune_number x, int direction)
{
    if (!x.is_real)
        return x;
    if (!ktune_is_in_int(x.real))
        return ktune_fail(bad);
    const long long cut = (long long)x.real;
    return ktune_int(cut + (direction > 0 && (double)cut < x.real) - (direction < 0 && (double)cut > x.real));
}

/* C's fmod(). Each subtraction is exact. */
static inline double ktune_remainder(double a, double b)
{
    const double unit = b < 0 ? -b : b;
    double rest = a < 0 ? -a : a, step = unit;
    while (step <= rest / 2)
        step *= 2;
    for (; step >= unit && rest > 0; step /= 2)
        rest -= rest >= step ? step : 0;
    return a < 0 ? -rest : rest;
}

static inline ktune_number ktune_mod(int *bad, ktune_number a, ktune_number b)
{
    if (b.real == 0)
        return ktune_fail(bad);
    if (!a.is_real && !b.is_real) {
        const long long rest = b.integer == -1 ? 0 : a.integer % b.integer;
        return ktune_int(rest && (rest < 0) != (b.integer < 0) ? rest + b.integer : rest);
    }
    const double rest = ktune_remainder(a.real, b.real);
    return ktune_finite(bad, rest == 0 ? 0 * b.real : (rest < 0) != (b.real < 0) ? rest + b.real : rest);
}

static inline ktune_number ktune_floor_div(int *bad, ktune_number a, ktune_number b)
{
    if (b.real == 0)
        return ktune_fail(bad);
    if (!a.is_real && b.integer > 0 && a.integer >= 0)
        return ktune_int(ktune_div_down(a.integer, b.integer));
    if (!a.is_real && !b.is_real)
        return b.integer == -1 ? ktune_multiply(bad, a, b)
                               : ktune_int(a.integer / b.integer - (a.integer % b.integer && (a.integer < 0) != (b.integer < 0)));
    const double rest = ktune_remainder(a.real, b.real);
    const double quotient = (a.real - rest) / b.real - (rest != 0 && (rest < 0) != (b.real < 0));
    if (quotient == 0 || !ktune_is_in_int(quotient))
        return ktune_finite(bad, quotient == 0 ? 0 * (a.real / b.real) : quotient);
    const double below = ktune_round(bad, ktune_real(quotient), -1).real;
    return ktune_real(below + (quotient - below > 0.5));
}

static inline ktune_number ktune_ceil_div(int *bad, ktune_number a, ktune_number b)
{
    if (ktune_whole(a).is_real || ktune_whole(b).is_real)
        return ktune_round(bad, ktune_divide(bad, ktune_real(a.real), b), 1);
    a = ktune_whole(a), b = ktune_whole(b);
    if (a.integer > 0 && b.integer > 0)
        return ktune_int(ktune_div_down(a.integer - 1, b.integer) + 1);
    if (b.integer == -1 || b.integer == 0)
        return ktune_floor_div(bad, a, b);
    const long long rest = a.integer % b.integer;
    return ktune_int(a.integer / b.integer + (b.integer > 0 ? rest > 0 : rest < 0));
}

static inline ktune_number ktune_round_up(int *bad, ktune_number a, ktune_number b)
{
    return ktune_multiply(bad, ktune_ceil_div(bad, a, b), ktune_whole(b));
}

/* The exponent must be whole. */
static inline ktune_number ktune_pow(int *bad, ktune_number a, ktune_number b)
{
    const long long exponent = ktune_need_int(bad, b);
    ktune_number exact = ktune_int(1);
    long double power = 1;
    const int is_real = a.is_real || b.is_real || exponent < 0;
    if (exponent > 1100 || exponent < -1100 || (exponent < 0 && a.real == 0))
        return ktune_fail(bad);
    for (long long k = 0; k < (exponent < 0 ? -exponent : exponent); k++)
        if (is_real)
            power *= a.real;
        else
            exact = ktune_multiply(bad, exact, a);
    return is_real ? ktune_finite(bad, (double)(exponent < 0 ? 1 / power : power)) : exact;
}

static inline ktune_number ktune_shift(int *bad, ktune_number a, ktune_number b, int is_left)
{
    const long long count = ktune_need_int(bad, b);
    ktune_number x = ktune_int(ktune_need_int(bad, a));
    *bad |= count < 0;
    for (long long k = 0; k < count && k < 64; k++)
        x = (is_left ? ktune_multiply : ktune_floor_div)(bad, x, ktune_int(2));
    return x;
}

static inline int ktune_divides(int *bad, ktune_number item, ktune_number of)
{
    const long long divisor = ktune_whole(item).integer, number = ktune_need_int(bad, of);
    *bad |= number < 1;
    return divisor > 0 && number % divisor == 0;
}

static inline int ktune_in_range(int *bad, ktune_number item, ktune_number start, ktune_number end, ktune_number step)
{
    const long long from = ktune_need_int(bad, start), to = ktune_need_int(bad, end), by = ktune_need_int(bad, step);
    item = ktune_whole(item);
    return !item.is_real && (by > 0 ? from <= item.integer && item.integer < to : to < item.integer && item.integer <= from) &&
           ktune_mod(bad, ktune_subtract(bad, item, ktune_int(from)), ktune_int(by)).integer == 0;
}

/* An integer within these bounds, as a size or an argument of an integer type must be. */
static inline ktune_number ktune_within(int *bad, ktune_number x, long long least, long long most)
{
    const long long integer = ktune_need_int(bad, x);
    *bad |= integer < least || integer > most;
    return ktune_int(integer);
}

/* As an argument of a real type holds it. A problem's own integer stays one if that loses nothing. */
static inline ktune_number ktune_as_real(int *bad, ktune_number x, int is_float, int keeps_integer)
{
    if (is_float && !(x.real > -3.4028235677973366e38 && x.real < 3.4028235677973366e38))
        return ktune_fail(bad);
    const ktune_number held = ktune_real(is_float ? (double)(float)x.real : x.real);
    return keeps_integer && !x.is_real && ktune_order(x, held) == 0 ? x : held;
}

/* A real takes the fewest digits that read back the same, and always a point or an exponent. */
static inline void ktune_print(char text[40], ktune_number x)
{
    char digits[40];
    int decimals = 0, exponent = 0;
    size_t length = 0;
    if (!x.is_real) {
        unsigned long long rest = x.integer < 0 ? 0 - (unsigned long long)x.integer : (unsigned long long)x.integer;
        do
            digits[length++] = (char)('0' + rest % 10);
        while ((rest /= 10) != 0);
        if (x.integer < 0)
            *text++ = '-';
        while (length)
            *text++ = digits[--length];
        *text = 0;
        return;
    }
    for (double back = 0; decimals <= 16; decimals++)
        if (snprintf(digits, sizeof digits, "%.*e", decimals, x.real) > 0 && sscanf(digits, "%lf", &back) == 1 && back == x.real)
            break;
    if (sscanf(digits + strcspn(digits, "e"), "e%d", &exponent) == 1 && exponent >= -4 && exponent < 16 &&
        snprintf(digits, sizeof digits, "%.*f", decimals > exponent ? decimals - exponent : 1, x.real) < 0)
        *digits = 0;
    /* The locale may have put something else in the point's place. */
    for (const char *at = digits; *at; at++)
        if (strchr("0123456789e+-", *at))
            text[length++] = *at;
        else if (length && text[length - 1] != '.')
            text[length++] = '.';
    text[length] = 0;
}
