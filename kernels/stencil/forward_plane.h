/*
 * One sweep of a star stencil by the forward-plane method. A thread holds 2 * RADIUS + 1 inputs of
 * each column, so a stage brings the tile from plane z and the halo from plane z - RADIUS. The
 * thread takes its items out of the stage, and puts those of the halo's plane in their place.
 */
#include "halo.h"
#include "tile.h"

FUNCTION void request(struct ring *ring, GLOBAL const realv *in, struct chunk chunk, int z)
{
    if (z < chunk.last)
        ring_copy_tile(ring, 0, in, z);
    if (chunk_writes(chunk, z - RADIUS)) {
        copy_side_strips(ring, in, z - RADIUS);
        copy_end_strips(ring, in, z - RADIUS);
    }
    ring_commit(ring);
}

STENCIL forward_plane(GLOBAL realv *restrict out, GLOBAL const realv *restrict in,
                      struct weights weights, int planes AND_RING_MEMORY)
{
    struct chunk chunk = chunk_of_block(planes);
    struct ring ring = ring_open(ring_memory);
    KT_NO_UNROLL for (int k = 0; k < STAGES - 1; k++)
        request(&ring, in, chunk, chunk.first + k);
    struct tile inputs[ORDER + 1];
    EACH(k, ORDER + 1) inputs[k] = tile_zero();
    SWEEP(z, chunk) {
        LOCAL realv *items = ring_take(&ring);
        EACH(k, ORDER) inputs[k] = inputs[k + 1];
        inputs[ORDER] = tile_of_plane(items, z);
        EACH_ITEM items[j * PITCH + i * THREADS_X] = tile_item(&inputs[RADIUS], i, j);
        BARRIER();
        request(&ring, in, chunk, z + STAGES - 1);
        if (chunk_writes(chunk, z - RADIUS)) {
            struct tile sum = tile_zero();
            EACH(k, ORDER + 1)
                if (k != RADIUS)
                    tile_add(&sum, weight_at(weights, EVEN, k - RADIUS), &inputs[k]);
            tile_add_cross(&sum, &inputs[RADIUS], items, weights);
            tile_store(&sum, out, z - RADIUS);
        }
    }
}
