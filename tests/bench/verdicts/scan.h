/* Exclusive prefix sums: one kernel sums each tile, and another scans it and adds the carry. */
#include "common.h"

enum {
    PLAIN,                /* Hillis and Steele's scan of the shifted tile */
    SKLANSKY,             /* Sklansky's scan, which adds half as often */
    SEQUENTIAL,           /* each thread sums the values before its own */
    OWN_VALUE_SUBTRACTED, /* an inclusive scan, less the thread's own value */
    CARRY_FIRST,          /* the carry enters as the tile's first value */
    CARRY_FROM_INPUT,     /* sums the earlier values, not their tiles' totals */
    INCLUSIVE,            /* each sum includes its own value */
    CARRY_LOST,           /* each tile starts from 0 */
    CARRY_OF_ONE_TILE,    /* only the tile just before is carried */
    CARRY_OF_ONE_WARP,    /* only the first 32 totals are carried */
    LAST_ROUND_MISSING,   /* the doubling stops one round early */
    READS_BEFORE_START,   /* the shifted load takes x[-1] */
    PADDING_UNWRITTEN,    /* the zeros in front of the tile are never written */
    PARTIAL_TILE_SKIPPED, /* only whole tiles are written */
    WRITES_PAST_END,      /* the last tile is written whole */
    NARROW_RUNNING_SUM,   /* sums in order, in 16 bits, from the carry */
    CARRY_3_PERCENT_OFF,  /* the carry is 3% too small */
};

KERNEL void tile_totals(GLOBAL float *totals, GLOBAL const element *x, int n)
{
    SHARED float scratch[SCRATCH];
    int index = BLOCK_X * BLOCK + THREAD_X;
    float total = block_sum(index < n ? load(x, index) : 0, scratch, WARPS);
    if (THREAD_X == 0)
        totals[BLOCK_X] = total;
}

KERNEL void scan(GLOBAL element *y, GLOBAL const element *x, GLOBAL const float *totals, int n,
                 int variant)
{
    /* Zeros in front of the tile spare each round a test. */
    SHARED float scratch[SCRATCH], padded[2 * BLOCK];
    SOIL(padded, 2 * BLOCK, THREAD_X);
    LOCAL float *tile = padded + BLOCK;
    int start = BLOCK_X * BLOCK, index = start + THREAD_X;

    float carry = 0;
    if (variant == CARRY_FROM_INPUT) {
        for (int at = THREAD_X; at < start; at += BLOCK)
            carry += load(x, at);
    } else if (variant != CARRY_LOST) {
        int first = variant == CARRY_OF_ONE_TILE ? max(BLOCK_X - 1, 0) : 0;
        for (int at = first + THREAD_X; at < BLOCK_X; at += BLOCK)
            carry += totals[at];
    }
    carry = block_sum(carry, scratch, variant == CARRY_OF_ONE_WARP ? 1 : WARPS);
    if (variant == CARRY_3_PERCENT_OFF)
        carry *= 0.97f;

    bool is_shifted = variant != INCLUSIVE && variant != OWN_VALUE_SUBTRACTED;
    int source = index - is_shifted, lowest = variant == READS_BEFORE_START && !start ? -1 : start;
    float own = source >= lowest && source < n ? load(x, source) : 0;
    if (variant == CARRY_FIRST)
        own += THREAD_X == 0 ? carry : 0, carry = 0;
    if (variant != PADDING_UNWRITTEN)
        padded[THREAD_X] = 0;
    tile[THREAD_X] = own;
    BARRIER();

    float in_order = carry;
    if (variant == SEQUENTIAL || variant == NARROW_RUNNING_SUM)
        for (int at = 0; at <= THREAD_X; at++)
            in_order = variant == SEQUENTIAL ? in_order + tile[at] : narrowed(in_order + tile[at]);

    for (int reach = 1; reach < BLOCK; reach *= 2) {
        float earlier = tile[THREAD_X - reach];
        if (variant == SKLANSKY)
            earlier = THREAD_X & reach ? tile[(THREAD_X & -reach) - 1] : 0;
        if (variant == LAST_ROUND_MISSING && reach == BLOCK / 2)
            earlier = 0;
        BARRIER();
        tile[THREAD_X] += earlier;
        BARRIER();
    }

    float sum = carry + (tile[THREAD_X] - (variant == OWN_VALUE_SUBTRACTED ? own : 0));
    if (variant == SEQUENTIAL || variant == NARROW_RUNNING_SUM)
        sum = in_order;
    int end = variant == PARTIAL_TILE_SKIPPED ? n / BLOCK * BLOCK : n;
    if (index < end || variant == WRITES_PAST_END)
        store(y, index, sum, false);
}
