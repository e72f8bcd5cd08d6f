/*
 * A ring of STAGES planes in shared memory, which fill while the oldest is in use. A stage has
 * FIELDS slices, and a slice is the block's tile with a halo around it.
 *
 * For each plane, a kernel calls ring_take(), then BARRIER(), which frees the stage taken before,
 * then fills that stage by ring_copy() and ring_commit(). It starts STAGES - 1 planes ahead.
 *
 *   COPY    how values reach shared memory
 *   PLAIN   through registers, so that only other blocks hide the wait
 *   ASYNC   by cp.async, a vector at a time (sm_80 and later)
 *   BULK    by the copy engine, a row at a time (sm_90 and later, with vectors of 16 bytes)
 */
#ifndef STENCIL_RING_H
#define STENCIL_RING_H

#include "grid.h"

#define PLAIN 1
#define ASYNC 2
#define BULK 3

#ifndef FIELDS
#define FIELDS 1
#endif

#define HALO_X ((RADIUS + VECTOR - 1) / VECTOR)
#define SLICE_X (TILE_X + 2 * HALO_X)
#define SLICE_Y (TILE_Y + 2 * RADIUS)
#define SLICE (SLICE_X * SLICE_Y)
#define STAGE (FIELDS * SLICE)
#define WARPS (THREADS / 32)

/* The ring's memory is a kernel's last argument, which CUDA passes as dynamic shared memory. */
#ifdef __CUDACC__
#define AND_RING_MEMORY
extern __shared__ __align__(128) realv ring_memory[];
#else
#define AND_RING_MEMORY , __local realv *ring_memory
#endif

struct ring {
    LOCAL realv *origin; /* of the tile in the first slice */
    int filling, taking; /* stages */
    uint lap, bytes;     /* for BULK: the parity of `taking`, and what this warp has asked for */
};

#if COPY != PLAIN
FUNCTION uint shared_address(const void *pointer)
{
    return (uint)__cvta_generic_to_shared(pointer);
}
#endif

#if COPY == BULK
/* Each stage has a barrier, which opens when every warp has committed and its bytes have come. */
FUNCTION uint arrival(int stage)
{
    __shared__ unsigned long long arrivals[STAGES];
    return shared_address(&arrivals[stage]);
}
#endif

/* Places outside the grid are zeroed here, and no copy touches them. */
FUNCTION struct ring ring_open(LOCAL realv *memory)
{
    struct ring ring = {memory + RADIUS * SLICE_X + HALO_X, 0, 0, 0, 0};
    union pack zero;
    EACH(part, VECTOR) zero.part[part] = 0;
    for (int k = THREAD; k < SLICE; k += THREADS)
        if (!in_grid(k % SLICE_X - HALO_X, k / SLICE_X - RADIUS))
            EACH(slice, STAGES * FIELDS) memory[slice * SLICE + k] = zero.whole;
#if COPY == BULK
    if (THREAD < STAGES)
        asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(arrival(THREAD)), "n"(WARPS));
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
    BARRIER();
    return ring;
}

/* The tile's origin in a slice of the stage that is filling. */
FUNCTION LOCAL realv *ring_slice(const struct ring *ring, int field)
{
    return ring->origin + ring->filling * STAGE + field * SLICE;
}

FUNCTION void copy_vector(LOCAL realv *to, GLOBAL const realv *from)
{
#if COPY == ASYNC
    if (sizeof(realv) == 16)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)),
                     "l"(from));
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(shared_address(to)),
                     "l"(from), "n"(sizeof(realv)));
#else
    *to = *from;
#endif
}

/* Copies a rectangle of plane z, whose corner is at x and y from the tile's origin. */
FUNCTION void ring_copy(struct ring *ring, int field, GLOBAL const realv *values, int z,
                        const int x, const int y, const int width, const int height)
{
    LOCAL realv *to = ring_slice(ring, field);
    GLOBAL const realv *from = values + origin_of(z);
#if COPY == BULK
    int left = max(x, -ORIGIN_X), top = max(y, -ORIGIN_Y), bottom = min(y + height, NY - ORIGIN_Y);
    int bytes = (min(x + width, ROW - ORIGIN_X) - left) * (int)sizeof(realv);
    int warp = __shfl_sync(~0u, THREAD / 32, 0); /* shows the compiler that a warp agrees on it */
    if (THREAD % 32 == 0 && bytes > 0)
        KT_NO_UNROLL for (int row = top + warp; row < bottom; row += WARPS) {
            asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
                         "[%0], [%1], %2, [%3];" ::"r"(shared_address(to + row * SLICE_X + left)),
                         "l"(from + row * ROW + left), "r"(bytes), "r"(arrival(ring->filling))
                         : "memory");
            ring->bytes += bytes;
        }
#else
    /* The threads cover whole rows, so that each one's copies lie a constant distance apart. */
    const int across = width < THREADS ? width : THREADS, down = THREADS / across;
    int column = (uint)THREAD % across, row = (uint)THREAD / across;
    to += (y + row) * SLICE_X + x + column;
    from += (y + row) * ROW + x + column;
    EACH(j, (height + down - 1) / down) EACH(i, (width + across - 1) / across)
        if (row < min(down, height - j * down) && column + i * across < width &&
            in_grid(x + column + i * across, y + row + j * down))
            copy_vector(to + j * down * SLICE_X + i * across, from + j * down * ROW + i * across);
#endif
}

/* Copies the tile of plane z. A thread can read its own items after ring_take(), with no barrier. */
FUNCTION void ring_copy_tile(struct ring *ring, int field, GLOBAL const realv *values, int z)
{
#if COPY == BULK
    ring_copy(ring, field, values, z, 0, 0, TILE_X, TILE_Y);
#else
    LOCAL realv *to = ring_slice(ring, field) + ITEM_Y(0) * SLICE_X + ITEM_X(0);
    GLOBAL const realv *from = values + origin_of(z) + (ITEM_Y(0) * ROW + ITEM_X(0));
    EACH(j, ITEMS_Y) EACH(i, ITEMS_X)
        if (item_in_grid(i, j))
            copy_vector(to + j * SLICE_X + i * THREADS_X, from + j * ROW + i * THREADS_X);
#endif
}

FUNCTION void ring_commit(struct ring *ring)
{
#if COPY == ASYNC
    asm volatile("cp.async.commit_group;" ::: "memory");
#elif COPY == BULK
    if (THREAD % 32 == 0)
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(
                         arrival(ring->filling)), "r"(ring->bytes) : "memory");
    ring->bytes = 0;
#endif
    ring->filling = ring->filling == STAGES - 1 ? 0 : ring->filling + 1;
}

/* Waits for the oldest stage. Gives the thread's first item in its first slice. */
FUNCTION LOCAL realv *ring_take(struct ring *ring)
{
#if COPY == ASYNC
    asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
#elif COPY == BULK
    for (uint open = 0; !open;)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2;"
                     "selp.u32 %0, 1, 0, p; }"
                     : "=r"(open) : "r"(arrival(ring->taking)), "r"(ring->lap) : "memory");
    ring->lap ^= ring->taking == STAGES - 1;
#endif
    LOCAL realv *items = ring->origin + ring->taking * STAGE + ITEM_Y(0) * SLICE_X + ITEM_X(0);
    ring->taking = ring->taking == STAGES - 1 ? 0 : ring->taking + 1;
    return items;
}

/* Follows a thread's own writes to a stage, which the copy engine must not overtake. */
FUNCTION void ring_written(void)
{
#if COPY == BULK
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

#endif
