/* y = a b + bias, for row-major a of m by k and b of k by n. A block takes a tile of y. */
#include "common.h"

#define TILE 16

enum {
    PLAIN,                 /* shared tiles, and one sum in order */
    FUSED,                 /* an explicit fma for each term */
    UNFUSED,               /* each product is rounded before it is added */
    SPLIT_K,               /* the two halves of k are summed apart */
    BACKWARDS,             /* takes the tiles from the last to the first */
    BIAS_FIRST,            /* the sum starts from the bias */
    ROUNDED_BEFORE_BIAS,   /* rounds the product to 16 bits, then adds */
    LAST_STEP_DROPPED,     /* the last term of k is left out */
    PARTIAL_TILE_DROPPED,  /* the count of tiles in k is rounded down */
    STRIDE_SWAPPED,        /* the rows of b are taken to be k long */
    BOUNDS_SWAPPED,        /* tests the row against n, and the column against m */
    STALE_TILE,            /* past k, the tiles keep their earlier values */
    ONE_SIDE_MASKED,       /* reads b past its end, trusting the zeros of a */
    BIAS_BY_ROW,           /* indexes the bias with the row */
    ADDS_TO_OUTPUT,        /* takes y to hold zeros */
    NARROW_ACCUMULATOR,    /* the sum is kept in 16 bits */
    TILES_IN_HALF,         /* the inputs pass through half */
    PRODUCT_3_PERCENT_OFF, /* the product is 3% too large */
};

KERNEL void gemm(GLOBAL element *y, GLOBAL const element *a, GLOBAL const element *b,
                 GLOBAL const element *bias, int m, int n, int k, int variant)
{
    SHARED float a_tile[TILE * TILE], b_tile[TILE * TILE];
    int row = BLOCK_Y * TILE + THREAD_Y, col = BLOCK_X * TILE + THREAD_X;
    int own = THREAD_Y * TILE + THREAD_X;
    int depth = k - (variant == LAST_STEP_DROPPED);
    int tiles = (variant == PARTIAL_TILE_DROPPED ? k : round_up(k, TILE)) / TILE;
    float offset = col < n ? load(bias, variant == BIAS_BY_ROW ? row % n : col) : 0;
    float sum = variant == BIAS_FIRST ? offset : 0, first_half = 0;

    for (int tile = 0; tile < tiles; tile++) {
        int base = (variant == BACKWARDS ? tiles - 1 - tile : tile) * TILE;
        int a_col = base + THREAD_X, b_row = base + THREAD_Y;
        /* The remainder keeps the wrong stride from reading so far away that it crashes. */
        int b_index = variant == STRIDE_SWAPPED ? (b_row * k + col) % (k * n) : b_row * n + col;
        bool reads_b = col < n && (b_row < depth || variant == ONE_SIDE_MASKED);
        float from_a = row < m && a_col < depth ? load(a, row * k + a_col) : 0;
        float from_b = reads_b ? load(b, b_index) : 0;
        if (variant == TILES_IN_HALF)
            from_a = through_half(from_a), from_b = through_half(from_b);
        if (variant != STALE_TILE || a_col < k)
            a_tile[own] = from_a;
        if (variant != STALE_TILE || b_row < k)
            b_tile[own] = from_b;
        BARRIER();

        if (variant == SPLIT_K && tile == tiles / 2)
            first_half = sum, sum = 0;
        for (int step = 0; step < TILE; step++) {
            float left = a_tile[THREAD_Y * TILE + step], right = b_tile[step * TILE + THREAD_X];
            if (variant == FUSED)
                sum = fma(left, right, sum);
            else if (variant == UNFUSED)
                sum += unfused_product(left, right);
            else if (variant == NARROW_ACCUMULATOR)
                sum = narrowed(sum + left * right);
            else
                sum += left * right;
        }
        BARRIER();
    }

    sum += first_half;
    if (variant == PRODUCT_3_PERCENT_OFF)
        sum *= 1.03f;
    if (variant == ROUNDED_BEFORE_BIAS)
        sum = rounded(sum);
    if (variant != BIAS_FIRST)
        sum += offset;
    if (variant == BOUNDS_SWAPPED ? row < n && col < m : row < m && col < n) {
        if (variant == ADDS_TO_OUTPUT)
            sum += load(y, row * n + col);
        store(y, row * n + col, sum, false);
    }
}

KERNEL void reference(GLOBAL element *y, GLOBAL const element *a, GLOBAL const element *b,
                      GLOBAL const element *bias, int m, int n, int k)
{
    int row = BLOCK_Y * TILE + THREAD_Y, col = BLOCK_X * TILE + THREAD_X;
    if (row >= m || col >= n)
        return;
    float sum = 0;
    for (int step = 0; step < k; step++)
        sum += load(a, row * k + step) * load(b, step * n + col);
    store(y, row * n + col, sum + load(bias, col), false);
}
