/*
 * The transpose of a row-major matrix of ROWS x COLUMNS floats. VECTOR must divide both sizes.
 *
 * A block turns a tile in shared memory, so that it both reads and writes global memory along rows.
 */
#include "portable.h"

#define ITEMS (TILE_ROWS * TILE_COLUMNS / VECTOR / BLOCK)

/* The block sweeps a tile of some width. These give the place of a thread's vector in sweep i. */
#define LINE(i, width) (THREAD_X * VECTOR / (width) + (i) * (BLOCK * VECTOR / (width)))
#define OFFSET(width) (THREAD_X * VECTOR % (width))
#define IN_MATRIX(row, column)                                                                     \
    (INSIDE(top + (row), ROWS, TILE_ROWS) && INSIDE(left + (column), COLUMNS, TILE_COLUMNS))

/* The padding spreads a column of the tile over the banks. */
#ifdef VULKAN
layout(local_size_x = BLOCK) in;
layout(binding = 0) restrict writeonly buffer Transposed { floatv transposed[]; };
layout(binding = 1) restrict readonly buffer Matrix { floatv matrix[]; };
shared float tile[TILE_ROWS][TILE_COLUMNS + 1];
void main()
{
#else
KERNEL void KT_LAUNCH_BOUNDS(BLOCK, 1)
transpose(GLOBAL floatv *restrict transposed, GLOBAL const floatv *restrict matrix)
{
    SHARED float tile[TILE_ROWS][TILE_COLUMNS + 1];
#endif
    /* Blocks that run together share either rows of the matrix or rows of its transpose. */
    const int top = (DOWNWARDS == 1 ? BLOCK_X : BLOCK_Y) * TILE_ROWS;
    const int left = (DOWNWARDS == 1 ? BLOCK_Y : BLOCK_X) * TILE_COLUMNS;

    EACH(i, ITEMS) {
        const int row = LINE(i, TILE_COLUMNS), column = OFFSET(TILE_COLUMNS);
        if (IN_MATRIX(row, column)) {
            floatv loaded = matrix[(top + row) * (COLUMNS / VECTOR) + (left + column) / VECTOR];
            EACH(j, VECTOR) tile[row][column + j] = PART(loaded, j);
        }
    }
    BARRIER();
    EACH(i, ITEMS) {
        const int column = LINE(i, TILE_ROWS), row = OFFSET(TILE_ROWS);
        if (IN_MATRIX(row, column)) {
            floatv turned;
            EACH(j, VECTOR) PART(turned, j) = tile[row + j][column];
            transposed[(left + column) * (ROWS / VECTOR) + (top + row) / VECTOR] = turned;
        }
    }
}
