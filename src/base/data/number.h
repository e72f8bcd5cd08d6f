/* The numbers that a buffer can hold, and their conversion to and from values. */
#pragma once

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/expr/value.h"

enum number {
    NUMBER_INT8,
    NUMBER_INT16,
    NUMBER_INT32,
    NUMBER_INT64,
    NUMBER_UINT8,
    NUMBER_UINT16,
    NUMBER_UINT32,
    NUMBER_UINT64,
    NUMBER_FP8_E4M3,
    NUMBER_FP8_E5M2,
    NUMBER_HALF,
    NUMBER_BFLOAT16,
    NUMBER_FLOAT,
    NUMBER_DOUBLE,
};

enum { NUMBER_COUNT = NUMBER_DOUBLE + 1 };

struct number_info {
    const char *name;
    unsigned size;
    bool is_signed;
    unsigned mantissa_bits; /* 0 for an integer */
};

const struct number_info *number_info(enum number number);

static inline bool number_is_real(enum number number)
{
    return number >= NUMBER_FP8_E4M3;
}

/* The bits of a real type's largest finite number. */
uint64_t number_largest_finite(enum number number);

/* `bytes` need not be aligned. */
struct value number_load(enum number number, const void *bytes);

/* A real type rounds to nearest. Fails if out of range, or on a fraction for an integer type. */
bool number_store(enum number number, struct value value, void *bytes, struct error *error);

/* As the two above, for loops over a real type. They are inline for float, the most common. */
static inline double number_load_real(enum number number, const void *bytes)
{
    float real;
    if (number != NUMBER_FLOAT)
        return number_load(number, bytes).real;
    memcpy(&real, bytes, sizeof real);
    return real;
}

static inline bool number_store_real(enum number number, double real, void *bytes,
                                     struct error *error)
{
    if (number != NUMBER_FLOAT || !(fabs(real) <= FLT_MAX))
        return number_store(number, value_real(real), bytes, error);
    memcpy(bytes, &(float){(float)real}, sizeof(float));
    return true;
}
