/* One sweep of a star stencil by the in-plane method: tile and halo come from the same plane. */
#include "column.h"
#include "halo.h"

FUNCTION void request(struct ring *ring, GLOBAL const realv *in, struct chunk chunk, int z)
{
    copy_slice(ring, HALO, in, chunk, z);
    ring_commit(ring);
}

STENCIL in_plane(GLOBAL realv *restrict out, GLOBAL const realv *restrict in,
                 struct weights weights, int planes AND_RING_MEMORY)
{
    struct chunk chunk = chunk_of_block(planes);
    struct ring ring = ring_open(ring_memory);
    KT_NO_UNROLL for (int k = 0; k < STAGES - 1; k++)
        request(&ring, in, chunk, chunk.first + k);
    struct column column;
    column_clear(&column);
    SWEEP(z, chunk) {
        LOCAL const realv *items = ring_take(&ring);
        BARRIER();
        request(&ring, in, chunk, z + STAGES - 1);
        struct tile finished = column_advance(&column, items, z, weights, EVEN);
        if (chunk_writes(chunk, z - RADIUS))
            tile_store(&finished, out, z - RADIUS);
        if (chunk_writes(chunk, z))
            tile_add_cross(&column.sums[0], &column.inputs[0], items, weights);
    }
}
