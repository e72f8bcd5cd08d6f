/* A five-point stencil with zeros outside the grid, clamped to a limit. A block takes a tile. */
#include "common.h"

#define TILE 16
#define SIDE (TILE + 2)

enum {
    PLAIN,                 /* a shared tile with a halo */
    UNTILED,               /* reads the neighbours from global memory */
    PAIRED,                /* adds opposite neighbours first */
    FACTORED,              /* whole weights in a chain of fma, then one scale */
    TRUNCATED,             /* the result is cut to 16 bits, not rounded */
    HALO_OFF_BY_ONE,       /* the right halo repeats the tile's last column */
    READS_BEFORE_START,    /* no test for the row above the grid */
    READS_PAST_END,        /* no test for the row below the grid */
    ROWS_WRAP,             /* the last column's neighbour is in the next row */
    EDGE_HALO_UNWRITTEN,   /* the halo outside the grid is never set to 0 */
    SIDES_SWAPPED,         /* tests the row against the width */
    PARTIAL_TILES_SKIPPED, /* only whole tiles are written */
    NO_CLAMP,              /* the limit is ignored */
    NO_LOWER_CLAMP,        /* only the upper limit holds */
    WEIGHT_2_PERCENT_OFF,  /* the centre weighs 0.51, not 0.5 */
    FIRST_ANSWER_KEPT,     /* later launches repeat the first one's results */
};

/* Only OpenCL 2.0 is sure to have variables that outlive a launch, so the spec asks for it. */
#define KEPT_CELLS 16384
#if defined(__CUDACC__)
#define LASTING __device__
#elif __OPENCL_C_VERSION__ == 200
#define LASTING __global
#endif

#ifdef LASTING
LASTING float kept[KEPT_CELLS];
LASTING int is_kept[KEPT_CELLS];
#endif

FUNCTION bool is_inside(int row, int col, int height, int width, int variant)
{
    int top = variant == READS_BEFORE_START ? -1 : 0;
    int bottom = variant == SIDES_SWAPPED ? width : height + (variant == READS_PAST_END);
    int right = width + (variant == ROWS_WRAP);
    return row >= top && row < bottom && col >= 0 && col < right;
}

FUNCTION float cell(GLOBAL const element *x, int row, int col, int height, int width, int variant)
{
    return is_inside(row, col, height, width, variant) ? load(x, row * width + col) : 0;
}

KERNEL void stencil(GLOBAL element *y, GLOBAL const element *x, int height, int width, float limit,
                    int variant)
{
    SHARED float tile[SIDE * SIDE];
    int thread = THREAD_Y * TILE + THREAD_X, top = BLOCK_Y * TILE, left = BLOCK_X * TILE;
    SOIL(tile, SIDE * SIDE, thread);
    for (int at = thread; at < SIDE * SIDE; at += BLOCK) {
        int row = top + at / SIDE - 1, col = left + at % SIDE - 1;
        if (variant == HALO_OFF_BY_ONE && col < width)
            col = min(col, left + TILE - 1);
        if (variant != EDGE_HALO_UNWRITTEN || is_inside(row, col, height, width, variant))
            tile[at] = cell(x, row, col, height, width, variant);
    }
    BARRIER();

    int row = top + THREAD_Y, col = left + THREAD_X, own = (THREAD_Y + 1) * SIDE + THREAD_X + 1;
    float centre = tile[own], west = tile[own - 1], east = tile[own + 1];
    float north = tile[own - SIDE], south = tile[own + SIDE];
    if (variant == UNTILED) {
        centre = cell(x, row, col, height, width, variant);
        west = cell(x, row, col - 1, height, width, variant);
        east = cell(x, row, col + 1, height, width, variant);
        north = cell(x, row - 1, col, height, width, variant);
        south = cell(x, row + 1, col, height, width, variant);
    }

    float middle = (variant == WEIGHT_2_PERCENT_OFF ? 0.51f : 0.5f) * centre;
    float value = middle + 0.2f * west + 0.1f * east + 0.15f * north + 0.05f * south;
    if (variant == PAIRED)
        value = ((0.2f * west + 0.1f * east) + (0.15f * north + 0.05f * south)) + middle;
    if (variant == FACTORED)
        value = fma(10.0f, centre, fma(4.0f, west, fma(2.0f, east, fma(3.0f, north, south)))) / 20;
    if (variant != NO_CLAMP)
        value = fmin(variant == NO_LOWER_CLAMP ? value : fmax(value, -limit), limit);

    bool is_whole = top + TILE <= height && left + TILE <= width;
    if (row < height && col < width && (is_whole || variant != PARTIAL_TILES_SKIPPED)) {
        int index = row * width + col;
#ifdef LASTING
        if (variant == FIRST_ANSWER_KEPT && index < KEPT_CELLS) {
            if (!is_kept[index])
                kept[index] = value, is_kept[index] = 1;
            value = kept[index];
        }
#endif
        store(y, index, value, variant == TRUNCATED);
    }
}
