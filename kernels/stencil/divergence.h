/*
 * The divergence of v, in-plane. v is three fields: the components along x, y and z. Each needs its
 * neighbours along its own axis only.
 */
#define FIELDS 3

#include "column.h"
#include "halo.h"

FUNCTION void request(struct ring *ring, GLOBAL const realv *v, struct chunk chunk, int z)
{
    if (chunk_writes(chunk, z)) {
        copy_wide_tile(ring, 0, v, z);
        copy_tall_tile(ring, 1, v + NZ * PLANE, z);
    }
    if (z < chunk.last)
        ring_copy_tile(ring, 2, v + 2 * NZ * PLANE, z);
    ring_commit(ring);
}

STENCIL divergence(GLOBAL realv *restrict out, GLOBAL const realv *restrict v,
                   struct weights weights, int planes AND_RING_MEMORY)
{
    struct chunk chunk = chunk_of_block(planes);
    struct ring ring = ring_open(ring_memory);
    KT_NO_UNROLL for (int k = 0; k < STAGES - 1; k++)
        request(&ring, v, chunk, chunk.first + k);
    struct column column;
    column_clear(&column);
    SWEEP(z, chunk) {
        LOCAL const realv *items = ring_take(&ring);
        BARRIER();
        request(&ring, v, chunk, z + STAGES - 1);
        struct tile finished = column_advance(&column, items + 2 * SLICE, z, weights, ODD);
        if (chunk_writes(chunk, z - RADIUS))
            tile_store(&finished, out, z - RADIUS);
        if (chunk_writes(chunk, z)) {
            struct tile v_x = tile_read(items), v_y = tile_read(items + SLICE);
            tile_add_along_x(&column.sums[0], &v_x, items, weights, ODD);
            tile_add_along_y(&column.sums[0], &v_y, items + SLICE, weights, ODD);
        }
    }
}
