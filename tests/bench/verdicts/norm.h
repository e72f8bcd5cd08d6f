/* Layer normalisation of each row, with a weight and a bias. A block takes a row. */
#include "common.h"

enum {
    PLAIN,                 /* one pass for the mean, and one for the variance */
    WELFORD,               /* Welford's update in each thread, then a merge */
    ONE_PASS,              /* both moments at once, about the row's first value */
    RSQRT,                 /* multiplies by rsqrt */
    RECIPROCAL_COUNT,      /* multiplies the sums by 1 / cols */
    FOLDED_WEIGHT,         /* scales the weight first, and ends with an fma */
    ROUNDED_ONCE,          /* rounds to 16 bits before the weight */
    ROUNDED_TWICE,         /* rounds to 16 bits before the weight and the bias */
    VARIANCE_LACKS_A_WARP, /* the last warp's squares are left out */
    MEAN_LACKS_A_WARP,     /* the last warp's values are left out */
    NO_EPSILON,            /* divides by the bare deviation */
    WRONG_EPSILON,         /* 1e-6 is written in, and the argument ignored */
    EPSILON_OUTSIDE_ROOT,  /* adds epsilon to the deviation */
    EPSILON_AS_FLOOR,      /* takes the larger of variance and epsilon */
    SAMPLE_VARIANCE,       /* divides by n - 1 */
    UNCENTRED_VARIANCE,    /* takes the mean square for the variance */
    PADDING_IN_VARIANCE,   /* masked loads give 0, whose distance counts */
    PADDED_COUNT,          /* divides by the length in whole blocks */
    SQUARES_IN_HALF,       /* the squares overflow in half */
    SCALE_2_PERCENT_OFF,   /* the normalised value is 2% too large */
};

KERNEL void layer_norm(GLOBAL element *y, GLOBAL const element *x, GLOBAL const element *weight,
                       GLOBAL const element *bias, int cols, float epsilon, int variant)
{
    SHARED float scratch[SCRATCH];
    int start = BLOCK_X * cols;
    float count = variant == PADDED_COUNT ? round_up(cols, BLOCK) : cols;

    /* Without a shift, one pass would lose the variance of values that lie close together. */
    float shift = variant == ONE_PASS ? load(x, start) : 0;
    float sum = 0, squares = 0, own_mean = 0, own_count = 0;
    for (int col = THREAD_X; col < cols; col += BLOCK) {
        float value = load(x, start + col) - shift;
        if (variant == WELFORD) {
            float distance = value - own_mean;
            own_count += 1;
            own_mean += distance / own_count;
            squares += distance * (value - own_mean);
            sum = own_mean * own_count;
        } else {
            sum += value;
            squares += value * value;
        }
    }
    sum = block_sum(sum, scratch, WARPS - (variant == MEAN_LACKS_A_WARP));
    float mean = variant == RECIPROCAL_COUNT ? sum * (1 / count) : sum / count;

    if (variant == WELFORD) {
        squares += own_count * (own_mean - mean) * (own_mean - mean);
    } else if (variant != ONE_PASS && variant != UNCENTRED_VARIANCE) {
        int end = variant == PADDING_IN_VARIANCE ? round_up(cols, BLOCK) : cols;
        squares = 0;
        for (int col = THREAD_X; col < end; col += BLOCK) {
            float distance = (col < cols ? load(x, start + col) : 0) - mean;
            float square = distance * distance;
            squares += variant == SQUARES_IN_HALF ? through_half(square) : square;
        }
    }
    squares = block_sum(squares, scratch, WARPS - (variant == VARIANCE_LACKS_A_WARP));
    float variance = variant == RECIPROCAL_COUNT ? squares * (1 / count)
                                                 : squares / (count - (variant == SAMPLE_VARIANCE));
    if (variant == ONE_PASS)
        variance = fmax(variance - mean * mean, 0.0f);

    float deviation = sqrt(variance + epsilon);
    if (variant == NO_EPSILON)
        deviation = sqrt(variance);
    if (variant == WRONG_EPSILON)
        deviation = sqrt(variance + 1e-6f);
    if (variant == EPSILON_OUTSIDE_ROOT)
        deviation = sqrt(variance) + epsilon;
    if (variant == EPSILON_AS_FLOOR)
        deviation = sqrt(fmax(variance, epsilon));

    for (int col = THREAD_X; col < cols; col += BLOCK) {
        float distance = load(x, start + col) - shift - mean;
        float value =
            variant == RSQRT ? distance * rsqrt(variance + epsilon) : distance / deviation;
        if (variant == SCALE_2_PERCENT_OFF)
            value *= 1.02f;
        if (variant == ROUNDED_ONCE || variant == ROUNDED_TWICE)
            value = rounded(value);
        value *= load(weight, col);
        value = (variant == ROUNDED_TWICE ? rounded(value) : value) + load(bias, col);
        if (variant == FOLDED_WEIGHT)
            value = fma(distance, load(weight, col) / deviation, load(bias, col));
        store(y, start + col, value, false);
    }
}
