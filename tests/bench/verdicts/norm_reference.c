/* Layer normalisation in double. C has no portable 16-bit reals, so it converts them itself. */
#include <math.h>
#include <stdint.h>

/* A type is known by the bits of its fraction. */
enum { FLOAT_FRACTION = 23 };

static int exponent_bias(int fraction)
{
    return (1 << (14 - fraction)) - 1;
}

static double load(const void *buffer, int index, int fraction)
{
    if (fraction == FLOAT_FRACTION)
        return ((const float *)buffer)[index];
    int bits = ((const uint16_t *)buffer)[index], bias = exponent_bias(fraction);
    int field = (bits & 0x7fff) >> fraction, digits = bits & ((1 << fraction) - 1);
    double size = field > 2 * bias ? (digits ? NAN : INFINITY)
                  : field          ? ldexp(digits + (1 << fraction), field - bias - fraction)
                                   : ldexp(digits, 1 - bias - fraction);
    return bits >> 15 ? -size : size;
}

static void store(void *buffer, int index, double value, int fraction)
{
    if (fraction == FLOAT_FRACTION) {
        ((float *)buffer)[index] = (float)value;
        return;
    }
    int bias = exponent_bias(fraction), infinity = (2 * bias + 1) << fraction;
    double bits = isnan(value) ? 0x7fff : infinity;
    if (isfinite(value)) {
        int exponent = fabs(value) < ldexp(1, 1 - bias) ? 1 - bias : ilogb(value);
        /* The leading digit adds the missing 1 to the exponent's field, as does a carry. */
        double digits = rint(ldexp(fabs(value), fraction - exponent));
        bits = fmin(ldexp(exponent + bias - 1, fraction) + digits, infinity);
    }
    ((uint16_t *)buffer)[index] = (uint16_t)((signbit(value) ? 0x8000 : 0) | (int)bits);
}

void layer_norm(void *y, const void *x, const void *weight, const void *bias, int rows, int cols,
                float epsilon, int fraction)
{
    for (int start = 0; start < rows * cols; start += cols) {
        double sum = 0, squares = 0;
        for (int col = 0; col < cols; col++)
            sum += load(x, start + col, fraction);
        double mean = sum / cols;
        for (int col = 0; col < cols; col++)
            squares += pow(load(x, start + col, fraction) - mean, 2);
        double deviation = sqrt(squares / cols + epsilon);
        for (int col = 0; col < cols; col++) {
            double value = (load(x, start + col, fraction) - mean) / deviation;
            value = value * load(weight, col, fraction) + load(bias, col, fraction);
            store(y, start + col, value, fraction);
        }
    }
}
