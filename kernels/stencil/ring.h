/*
 * A ring of STAGES planes in shared memory, which fill while the oldest is in use. A stage has
 * FIELDS slices, and a slice is the block's tile with a halo around it.
 *
 * For each plane, a kernel calls ring_take(), then BARRIER(), which frees the stage taken before,
 * then fills that stage by ring_copy() and ring_commit(). It starts STAGES - 1 planes ahead.
 *
 * With ASYNC, which needs CUDA and sm_80, copies run in the background. Without it they pass
 * through registers, and only other blocks hide the wait.
 */
#ifndef STENCIL_RING_H
#define STENCIL_RING_H

#include "grid.h"

#ifndef FIELDS
#define FIELDS 1
#endif

#define HALO_X ((RADIUS + VECTOR - 1) / VECTOR)
#define SLICE_X (TILE_X + 2 * HALO_X)
#define SLICE_Y (TILE_Y + 2 * RADIUS)

/*
 * The tile's rows start on lines of 128 bytes, as they do in global memory: background copies that
 * are 16 bytes out of step slow a sweep by a tenth or more. The first row's halo lies in a margin.
 */
#define LINE (128 / (int)sizeof(realv))
#define PITCH ((SLICE_X + LINE - 1) / LINE * LINE)
#define SLICE (PITCH * SLICE_Y)
#define STAGE (FIELDS * SLICE)

/* The ring's memory is a line and STAGES stages. CUDA passes it as dynamic shared memory. */
#ifdef __CUDACC__
#define AND_RING_MEMORY
extern __shared__ __align__(128) realv ring_memory[];
#else
#define AND_RING_MEMORY , __local realv *ring_memory
#endif

struct ring {
    LOCAL realv *origin; /* of the tile in the first slice */
    int filling, taking; /* stages */
};

/* Places outside the grid are zeroed here, and no copy touches them. */
FUNCTION struct ring ring_open(LOCAL realv *memory)
{
    union pack zero;
    EACH(part, VECTOR) zero.part[part] = 0;
    for (int k = THREAD; k < SLICE; k += THREADS)
        if (!in_grid(k % PITCH - HALO_X, k / PITCH - RADIUS))
            EACH(slice, STAGES * FIELDS) memory[LINE - HALO_X + slice * SLICE + k] = zero.whole;
    BARRIER();
    struct ring ring = {memory + LINE + RADIUS * PITCH, 0, 0};
    return ring;
}

/* The tile's origin in a slice of the stage that is filling. */
FUNCTION LOCAL realv *ring_slice(const struct ring *ring, int field)
{
    return ring->origin + ring->filling * STAGE + field * SLICE;
}

FUNCTION void copy_vector(LOCAL realv *to, GLOBAL const realv *from)
{
#if ASYNC
    uint address = (uint)__cvta_generic_to_shared(to);
    if (sizeof(realv) == 16) /* the only size that can bypass the L1 cache */
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from));
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(from),
                     "n"(sizeof(realv)));
#else
    *to = *from;
#endif
}

/*
 * Copies a rectangle of plane z, whose corner is at x and y from the tile's origin. The threads
 * cover whole rows, so that each one's copies lie a constant distance apart.
 */
FUNCTION void ring_copy(const struct ring *ring, int field, GLOBAL const realv *values, int z,
                        const int x, const int y, const int width, const int height)
{
    const int across = width < THREADS ? width : THREADS, down = THREADS / across;
    int column = (uint)THREAD % across, row = (uint)THREAD / across;
    LOCAL realv *to = ring_slice(ring, field) + ((y + row) * PITCH + x + column);
    GLOBAL const realv *from = values + origin_of(z) + ((y + row) * ROW + x + column);
    EACH(j, (height + down - 1) / down) EACH(i, (width + across - 1) / across)
        if (row < min(down, height - j * down) && column + i * across < width &&
            in_grid(x + column + i * across, y + row + j * down))
            copy_vector(to + j * down * PITCH + i * across, from + j * down * ROW + i * across);
}

/* Copies the tile. Each thread copies its own items, so it needs no barrier to read them. */
FUNCTION void ring_copy_tile(const struct ring *ring, int field, GLOBAL const realv *values, int z)
{
    LOCAL realv *to = ring_slice(ring, field) + ITEM_Y(0) * PITCH + ITEM_X(0);
    GLOBAL const realv *from = values + origin_of(z) + (ITEM_Y(0) * ROW + ITEM_X(0));
    EACH(j, ITEMS_Y) EACH(i, ITEMS_X)
        if (item_in_grid(i, j))
            copy_vector(to + j * PITCH + i * THREADS_X, from + j * ROW + i * THREADS_X);
}

FUNCTION void ring_commit(struct ring *ring)
{
#if ASYNC
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
    ring->filling = ring->filling == STAGES - 1 ? 0 : ring->filling + 1;
}

/* Waits for the thread's copies to the oldest stage. Gives its first item in the first slice. */
FUNCTION LOCAL realv *ring_take(struct ring *ring)
{
#if ASYNC
    asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
#endif
    LOCAL realv *items = ring->origin + ring->taking * STAGE + ITEM_Y(0) * PITCH + ITEM_X(0);
    ring->taking = ring->taking == STAGES - 1 ? 0 : ring->taking + 1;
    return items;
}

#endif
