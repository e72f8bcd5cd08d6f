/* One Jacobi step, in-plane: a star over u, plus weights.at[7] times the source f. */
#define FIELDS 2

#include "column.h"
#include "halo.h"

FUNCTION void request(struct ring *ring, GLOBAL const realv *u, GLOBAL const realv *f,
                      struct chunk chunk, int z)
{
    copy_slice(ring, HALO, u, chunk, z);
    if (chunk_writes(chunk, z))
        ring_copy_tile(ring, 1, f, z);
    ring_commit(ring);
}

STENCIL poisson(GLOBAL realv *restrict out, GLOBAL const realv *restrict u,
                GLOBAL const realv *restrict f, struct weights weights, int planes AND_RING_MEMORY)
{
    struct chunk chunk = chunk_of_block(planes);
    struct ring ring = ring_open(ring_memory);
    KT_NO_UNROLL for (int k = 0; k < STAGES - 1; k++)
        request(&ring, u, f, chunk, chunk.first + k);
    struct column column;
    column_clear(&column);
    SWEEP(z, chunk) {
        LOCAL const realv *items = ring_take(&ring);
        BARRIER();
        request(&ring, u, f, chunk, z + STAGES - 1);
        struct tile finished = column_advance(&column, items, z, weights, EVEN);
        if (chunk_writes(chunk, z - RADIUS))
            tile_store(&finished, out, z - RADIUS);
        if (chunk_writes(chunk, z)) {
            struct tile source = tile_read(items + SLICE);
            tile_add(&column.sums[0], weights.at[7], &source);
            tile_add_cross(&column.sums[0], &column.inputs[0], items, weights);
        }
    }
}
