/*
 * The grid, and the part of it that a block sweeps. A field is NZ planes of NY rows of NX values,
 * with no padding, and counts as zero outside. VECTOR must divide NX.
 *
 * A block owns TILE_X x TILE_Y points of each plane in a chunk of planes. Along x, every place and
 * extent below counts vectors.
 */
#ifndef STENCIL_GRID_H
#define STENCIL_GRID_H

#include "../portable.h"
#include "real.h"

#ifdef __CUDACC__
#define FUNCTION static __device__ __forceinline__
#define LOCAL
#define BLOCK_Z int(blockIdx.z)
#else
#define FUNCTION static inline __attribute__((always_inline))
#define LOCAL __local
#define BLOCK_Z ((int)get_group_id(2))
#endif

#define RADIUS (ORDER / 2)
#define THREADS (THREADS_X * THREADS_Y)
#define THREAD (THREAD_Y * THREADS_X + THREAD_X)
#define STENCIL KERNEL void KT_LAUNCH_BOUNDS(THREADS, MIN_BLOCKS)

#define ROW (NX / VECTOR)
#define PLANE ((ptrdiff_t)ROW * NY)
#define TILE_X (THREADS_X * ITEMS_X)
#define TILE_Y (THREADS_Y * ITEMS_Y)
#define ORIGIN_X (BLOCK_X * TILE_X)
#define ORIGIN_Y (BLOCK_Y * TILE_Y)

/* The place in the block's tile of a thread's item. Rows are adjacent, and so share neighbours. */
#define ITEM_X(i) (THREAD_X + (i) * THREADS_X)
#define ITEM_Y(j) (THREAD_Y * ITEMS_Y + (j))

/*
 * With ZIGZAG, every other chunk is swept downwards, and counts its planes from the top. Two chunks
 * then reach the planes that they share at the same time, and one finds them in the cache.
 */
#define DOWNWARDS (ZIGZAG && BLOCK_Z % 2 == 0)

/* Whether a place, counted from the block's origin, lies in the grid. */
FUNCTION bool in_grid(int x, int y)
{
    return (uint)(ORIGIN_X + x) < ROW && (uint)(ORIGIN_Y + y) < NY;
}

/* The same for a place in the tile, at no cost where the tile divides the grid. */
FUNCTION bool item_in_grid(int i, int j)
{
    return (ROW % TILE_X == 0 && NY % TILE_Y == 0) || in_grid(ITEM_X(i), ITEM_Y(j));
}

/* The index in a field of the block's origin in plane z. */
FUNCTION ptrdiff_t origin_of(int z)
{
    return (DOWNWARDS ? NZ - 1 - z : z) * PLANE + (ORIGIN_Y * ROW + ORIGIN_X);
}

/* The block writes the planes from `begin` up to `end`, and reads from `first` up to `last`. */
struct chunk {
    int begin, end, first, last;
};

FUNCTION struct chunk chunk_of_block(int planes)
{
    int bottom = BLOCK_Z * planes, top = min(bottom + planes, NZ);
    struct chunk chunk;
    chunk.begin = DOWNWARDS ? NZ - top : bottom;
    chunk.end = DOWNWARDS ? NZ - bottom : top;
    chunk.first = max(chunk.begin - RADIUS, 0);
    chunk.last = min(chunk.end + RADIUS, NZ);
    return chunk;
}

FUNCTION bool chunk_writes(struct chunk chunk, int z)
{
    return chunk.begin <= z && z < chunk.end;
}

/*
 * Visits each plane z until z - RADIUS has left the chunk, and up to UNROLL - 1 more. Unrolled by
 * the length of a queue of registers, a shift of that queue is only a change of names.
 */
#define SWEEP(z, chunk) \
    KT_NO_UNROLL for (int lap = (chunk).first; lap < (chunk).end + RADIUS; lap += UNROLL) \
        KT_UNROLL(UNROLL) for (int turn = 0, z = lap; turn < UNROLL; turn++, z++)

#endif
