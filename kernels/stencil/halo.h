/*
 * The ways to copy a tile with its halo. A star needs no corners, but whole rows coalesce best.
 *
 *   SEPARATE     VERTICAL     HORIZONTAL   FULL
 *   . b b .      . a a .      . b b .      a a a a
 *   d a a e      b a a c      a a a a      a a a a
 *   . c c .      . a a .      . c c .      a a a a
 */
#ifndef STENCIL_HALO_H
#define STENCIL_HALO_H

#include "ring.h"

#define SEPARATE 1
#define VERTICAL 2
#define HORIZONTAL 3
#define FULL 4

FUNCTION void copy_side_strips(struct ring *ring, GLOBAL const realv *values, int z)
{
    ring_copy(ring, 0, values, z, -HALO_X, 0, HALO_X, TILE_Y);
    ring_copy(ring, 0, values, z, TILE_X, 0, HALO_X, TILE_Y);
}

FUNCTION void copy_end_strips(struct ring *ring, GLOBAL const realv *values, int z)
{
    ring_copy(ring, 0, values, z, 0, -RADIUS, TILE_X, RADIUS);
    ring_copy(ring, 0, values, z, 0, TILE_Y, TILE_X, RADIUS);
}

FUNCTION void copy_tall_tile(struct ring *ring, int field, GLOBAL const realv *values, int z)
{
    ring_copy(ring, field, values, z, 0, -RADIUS, TILE_X, SLICE_Y);
}

FUNCTION void copy_wide_tile(struct ring *ring, int field, GLOBAL const realv *values, int z)
{
    ring_copy(ring, field, values, z, -HALO_X, 0, SLICE_X, TILE_Y);
}

/* Fills the first slice from plane z. Beyond the chunk, it leaves out the strips. */
FUNCTION void copy_slice(struct ring *ring, const int way, GLOBAL const realv *values,
                         struct chunk chunk, int z)
{
    if (z >= chunk.last)
        return;
    if (way == SEPARATE)
        ring_copy_tile(ring, 0, values, z);
    else if (way == VERTICAL)
        copy_tall_tile(ring, 0, values, z);
    else if (way == HORIZONTAL)
        copy_wide_tile(ring, 0, values, z);
    else
        ring_copy(ring, 0, values, z, -HALO_X, -RADIUS, SLICE_X, SLICE_Y);
    if (!chunk_writes(chunk, z))
        return;
    if (way == SEPARATE || way == VERTICAL)
        copy_side_strips(ring, values, z);
    if (way == SEPARATE || way == HORIZONTAL)
        copy_end_strips(ring, values, z);
}

#endif
