/* The softmax of each row. A block takes a row. */
#include "common.h"

enum {
    PLAIN,               /* passes for the maximum, the sum and the quotients */
    ONLINE,              /* one pass for both, rescaling as the maximum grows */
    EXP2,                /* exp2 of a scaled argument */
    FAST_EXP,            /* the device's fast exponential */
    RECIPROCAL,          /* multiplies by 1 / sum */
    LOG_OF_SUM,          /* subtracts the sum's logarithm, and does not divide */
    ROUNDED_TERMS,       /* rounds each numerator to 16 bits */
    TRUNCATED,           /* the result is cut to 16 bits, not rounded */
    NO_MAXIMUM,          /* subtracts nothing, so exp overflows */
    MAXIMUM_FROM_ZERO,   /* the maximum starts at 0, so all terms can vanish */
    MAXIMUM_OF_ONE_WARP, /* only the first warp's maximum is used */
    CLAMPED_INPUT,       /* clamps to 80 either way in place of a maximum */
    ONLINE_NO_RESCALE,   /* a thread's sum stays as its maximum grows */
    SUM_LACKS_A_WARP,    /* the last warp's terms are left out */
    PADDING_IN_SUM,      /* masked loads give 0, not minus infinity */
    ROUGH_LOG2_E,        /* exp2 with 1.4 for log2(e) */
    SMALL_TERMS_SKIPPED, /* terms more than 8 below the maximum count as 0 */
    ROW_CUT_AT_1024,     /* a thread takes at most four values */
    SUM_1_PERCENT_OFF,   /* the sum is 1% too small */
};

FUNCTION float exponential(float power, int variant)
{
    if (variant == EXP2 || variant == ROUGH_LOG2_E)
        return exp2(power * (variant == EXP2 ? 1.44269504f : 1.4f));
    if (variant == CLAMPED_INPUT)
        power = fmin(fmax(power, -80.0f), 80.0f);
    if (variant == SMALL_TERMS_SKIPPED && power < -8)
        return 0;
    return variant == FAST_EXP ? native_exp(power) : exp(power);
}

KERNEL void softmax(GLOBAL element *y, GLOBAL const element *x, int cols, int variant)
{
    SHARED float scratch[SCRATCH];
    int start = BLOCK_X * cols;
    int length = variant == ROW_CUT_AT_1024 ? min(cols, 4 * BLOCK) : cols;
    bool is_online = variant == ONLINE || variant == ONLINE_NO_RESCALE;

    float own_maximum = variant == MAXIMUM_FROM_ZERO ? 0 : LOWEST, sum = 0;
    for (int col = THREAD_X; col < length; col += BLOCK) {
        float value = load(x, start + col), larger = fmax(own_maximum, value);
        if (variant == ONLINE)
            sum *= exp(own_maximum - larger);
        if (is_online)
            sum += exp(value - larger);
        own_maximum = larger;
    }
    float maximum = block_maximum(own_maximum, scratch, variant == MAXIMUM_OF_ONE_WARP ? 1 : WARPS);
    if (variant == NO_MAXIMUM || variant == CLAMPED_INPUT)
        maximum = 0;

    if (is_online) {
        sum *= exp(own_maximum - maximum);
    } else {
        int end = variant == PADDING_IN_SUM ? round_up(length, BLOCK) : length;
        for (int col = THREAD_X; col < end; col += BLOCK)
            sum += exponential((col < length ? load(x, start + col) : 0) - maximum, variant);
    }
    sum = block_sum(sum, scratch, WARPS - (variant == SUM_LACKS_A_WARP));
    if (variant == SUM_1_PERCENT_OFF)
        sum *= 0.99f;

    for (int col = THREAD_X; col < length; col += BLOCK) {
        float power = load(x, start + col) - maximum, term = exponential(power, variant);
        if (variant == ROUNDED_TERMS)
            term = rounded(term);
        float share = variant == RECIPROCAL ? term * (1 / sum) : term / sum;
        if (variant == LOG_OF_SUM)
            share = exp(power - log(sum));
        store(y, start + col, share, variant == TRUNCATED);
    }
}

KERNEL void reference(GLOBAL element *y, GLOBAL const element *x, int cols)
{
    int start = BLOCK_X * cols;
    float maximum = LOWEST, sum = 0;
    for (int col = 0; col < cols; col++)
        maximum = fmax(maximum, load(x, start + col));
    for (int col = 0; col < cols; col++)
        sum += exp(load(x, start + col) - maximum);
    for (int col = 0; col < cols; col++)
        store(y, start + col, exp(load(x, start + col) - maximum) / sum, false);
}
