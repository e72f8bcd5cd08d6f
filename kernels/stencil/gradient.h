/* The gradient of u, in-plane. `out` is three fields: the derivatives along x, y and z. */
#include "column.h"
#include "halo.h"

FUNCTION void request(struct ring *ring, GLOBAL const realv *u, struct chunk chunk, int z)
{
    copy_slice(ring, HALO, u, chunk, z);
    ring_commit(ring);
}

STENCIL gradient(GLOBAL realv *restrict out, GLOBAL const realv *restrict u, struct weights weights,
                 int planes AND_RING_MEMORY)
{
    struct chunk chunk = chunk_of_block(planes);
    struct ring ring = ring_open(ring_memory);
    KT_NO_UNROLL for (int k = 0; k < STAGES - 1; k++)
        request(&ring, u, chunk, chunk.first + k);
    struct column column;
    column_clear(&column);
    SWEEP(z, chunk) {
        LOCAL const realv *items = ring_take(&ring);
        BARRIER();
        request(&ring, u, chunk, z + STAGES - 1);
        struct tile along_z = column_advance(&column, items, z, weights, ODD);
        if (chunk_writes(chunk, z - RADIUS))
            tile_store(&along_z, out + 2 * NZ * PLANE, z - RADIUS);
        if (chunk_writes(chunk, z)) {
            struct tile along_x = tile_zero(), along_y = tile_zero();
            tile_add_along_x(&along_x, &column.inputs[0], items, weights, ODD);
            tile_store(&along_x, out, z);
            tile_add_along_y(&along_y, &column.inputs[0], items, weights, ODD);
            tile_store(&along_y, out + NZ * PLANE, z);
        }
    }
}
