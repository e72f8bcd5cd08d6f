/*
 * The z axis of the in-plane method (Tang et al., IPDPS 2013). Nothing is read ahead of the plane
 * that a block is at, so a point's sum stays open until the RADIUS planes above it have passed.
 */
#ifndef STENCIL_COLUMN_H
#define STENCIL_COLUMN_H

#include "tile.h"

/* After plane z, item k of each queue belongs to plane z - k. */
struct column {
    struct tile inputs[RADIUS], sums[RADIUS];
};

FUNCTION void column_clear(struct column *column)
{
    EACH(k, RADIUS) column->inputs[k] = column->sums[k] = tile_zero();
}

/*
 * Takes in plane z: adds it to the open sums, and opens its own from the planes below. The caller
 * adds the terms that lie in the plane to sums[0]. Gives the finished sum of plane z - RADIUS.
 */
FUNCTION struct tile column_advance(struct column *column, LOCAL const realv *items, int z,
                                    struct weights weights, const int parity)
{
    if (parity == ODD && DOWNWARDS)
        EACH(k, RADIUS + 1) weights.at[k] = -weights.at[k];
    struct tile opened = tile_zero();
    EACH(k, RADIUS) tile_add(&opened, weight_at(weights, parity, -1 - k), &column->inputs[k]);
    struct tile input = tile_of_plane(items, z);
    EACH(k, RADIUS) tile_add(&column->sums[k], weights.at[k + 1], &input);
    struct tile finished = column->sums[RADIUS - 1];
    EACH(k, RADIUS - 1) {
        column->inputs[RADIUS - 1 - k] = column->inputs[RADIUS - 2 - k];
        column->sums[RADIUS - 1 - k] = column->sums[RADIUS - 2 - k];
    }
    column->inputs[0] = input;
    column->sums[0] = opened;
    return finished;
}

#endif
