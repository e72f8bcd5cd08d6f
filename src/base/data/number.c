#include "base/data/number.h"

#include <math.h>
#include <string.h>

static const struct number_info NUMBERS[NUMBER_COUNT] = {
    {"int8", 1, true, 0},     {"int16", 2, true, 0},   {"int32", 4, true, 0},
    {"int64", 8, true, 0},    {"uint8", 1, false, 0},  {"uint16", 2, false, 0},
    {"uint32", 4, false, 0},  {"uint64", 8, false, 0}, {"fp8_e4m3", 1, true, 3},
    {"fp8_e5m2", 1, true, 2}, {"half", 2, true, 10},   {"bfloat16", 2, true, 7},
    {"float", 4, true, 23},   {"double", 8, true, 52},
};

const struct number_info *number_info(enum number number)
{
    return &NUMBERS[number];
}

uint64_t number_largest_finite(enum number number)
{
    uint64_t sign = UINT64_C(1) << (8 * NUMBERS[number].size - 1);
    if (number == NUMBER_FP8_E4M3)
        return sign - 2;
    return sign - (UINT64_C(1) << NUMBERS[number].mantissa_bits) - 1;
}

/* Of a real type: what is added to its exponent when that is stored. */
static int exponent_bias(const struct number_info *info)
{
    return (1 << (8 * info->size - info->mantissa_bits - 2)) - 1;
}

/* The reals of 8 and 16 bits. All but fp8_e4m3, which has no infinity, follow IEEE 754. */
static double small_decode(enum number number, unsigned bits)
{
    const struct number_info *info = &NUMBERS[number];
    unsigned sign = 1u << (8 * info->size - 1), one = 1u << info->mantissa_bits;
    unsigned magnitude = bits & (sign - 1), largest = (unsigned)number_largest_finite(number);
    int exponent = (int)(magnitude >> info->mantissa_bits);
    double real;
    if (magnitude > largest)
        real = number != NUMBER_FP8_E4M3 && magnitude == largest + 1 ? INFINITY : NAN;
    else
        real = ldexp(magnitude % one + (exponent ? one : 0),
                     (exponent ? exponent : 1) - exponent_bias(info) - (int)info->mantissa_bits);
    return bits & sign ? -real : real;
}

static bool small_encode(enum number number, double real, uint64_t *bits)
{
    const struct number_info *info = &NUMBERS[number];
    uint64_t sign = 1u << (8 * info->size - 1), largest = number_largest_finite(number);
    *bits = signbit(real) ? sign : 0;
    if (!isfinite(real)) {
        *bits |= isnan(real) ? sign - 1 : largest + 1;
        return isnan(real) || number != NUMBER_FP8_E4M3;
    }
    int least = 1 - exponent_bias(info), mantissa_bits = (int)info->mantissa_bits;
    int exponent = real == 0 || ilogb(real) < least ? least : ilogb(real);
    /* A mantissa that rounds up carries into the exponent by plain addition. */
    uint64_t magnitude = (uint64_t)rint(ldexp(fabs(real), mantissa_bits - exponent)) +
                         ((uint64_t)(exponent - least) << mantissa_bits);
    *bits |= magnitude;
    return magnitude <= largest;
}

struct value number_load(enum number number, const void *bytes)
{
    if (number == NUMBER_FLOAT) {
        float real;
        memcpy(&real, bytes, sizeof real);
        return value_real(real);
    }
    if (number == NUMBER_DOUBLE) {
        double real;
        memcpy(&real, bytes, sizeof real);
        return value_real(real);
    }
    const struct number_info *info = &NUMBERS[number];
    uint64_t bits = 0, sign = UINT64_C(1) << (8 * info->size - 1);
    memcpy(&bits, bytes, info->size);
    if (number_is_real(number))
        return value_real(small_decode(number, (unsigned)bits));
    if (info->is_signed)
        return value_int((int64_t)((bits ^ sign) - sign));
    return value_uint(bits);
}

static bool integer_encode(const struct number_info *info, struct value value, uint64_t *bits)
{
    int64_t integer;
    if (value_as_int(value, &integer)) {
        *bits = (uint64_t)integer;
        int64_t largest =
            info->size == 8 ? INT64_MAX : (INT64_C(1) << (8 * info->size - info->is_signed)) - 1;
        return integer <= largest && integer >= (info->is_signed ? -largest - 1 : 0);
    }
    struct wide wide;
    if (info->size != 8 || info->is_signed || !value_as_wide(value, &wide))
        return false;
    *bits = (uint64_t)wide.magnitude;
    return !wide.is_negative && wide.magnitude == *bits;
}

bool number_store(enum number number, struct value value, void *bytes, struct error *error)
{
    const struct number_info *info = &NUMBERS[number];
    double real = value.real;
    if (value.kind == VALUE_COMPLEX)
        return error_set(error, ERROR_INPUT,
                         "%s cannot hold a complex number; take its .real, .imag or abs()",
                         info->name);
    if (value.kind != VALUE_REAL && !value_as_real(value, &real))
        return error_set(error, ERROR_INPUT, "%s needs a number, not %s", info->name,
                         value_kind_name(value));
    if (number == NUMBER_DOUBLE) {
        memcpy(bytes, &real, sizeof real);
        return true;
    }
    if (number == NUMBER_FLOAT && (isfinite((float)real) || !isfinite(real))) {
        memcpy(bytes, &(float){(float)real}, sizeof(float));
        return true;
    }
    uint64_t bits;
    if (number != NUMBER_FLOAT && (number_is_real(number) ? small_encode(number, real, &bits)
                                                          : integer_encode(info, value, &bits))) {
        memcpy(bytes, &bits, info->size);
        return true;
    }
    if (value.kind == VALUE_REAL)
        return error_set(error, ERROR_INPUT, "%.17g does not fit in %s", real, info->name);
    struct strbuf text = {0};
    value_print(&text, value);
    error_format(error, ERROR_INPUT, "%s does not fit in %s", strbuf_text(&text), info->name);
    strbuf_release(&text);
    return false;
}
