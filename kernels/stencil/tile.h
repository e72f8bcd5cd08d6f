/*
 * A thread's register tile: ITEMS_Y rows of ITEMS_X vectors. `items` always points at the thread's
 * first item in a slice. Each neighbour is read from there once, for all the points that need it.
 */
#ifndef STENCIL_TILE_H
#define STENCIL_TILE_H

#include "ring.h"

struct tile {
    real at[ITEMS_Y][ITEMS_X][VECTOR];
};

#define EACH_ITEM EACH(j, ITEMS_Y) EACH(i, ITEMS_X)
#define EACH_POINT EACH_ITEM EACH(part, VECTOR)
#define POINT(tile) (tile).at[j][i][part]

/* The points behind weigh the same as those ahead, or, in a first derivative, the opposite. */
#define EVEN 1
#define ODD (-1)

FUNCTION real weight_at(struct weights weights, const int parity, const int offset)
{
    return offset < 0 ? parity * weights.at[-offset] : weights.at[offset];
}

FUNCTION struct tile tile_zero(void)
{
    struct tile tile;
    EACH_POINT POINT(tile) = 0;
    return tile;
}

FUNCTION realv tile_item(const struct tile *tile, const int i, const int j)
{
    union pack pack;
    EACH(part, VECTOR) pack.part[part] = POINT(*tile);
    return pack.whole;
}

FUNCTION struct tile tile_read(LOCAL const realv *items)
{
    struct tile tile;
    EACH_ITEM {
        union pack pack = {items[j * PITCH + i * THREADS_X]};
        EACH(part, VECTOR) POINT(tile) = pack.part[part];
    }
    return tile;
}

/* Planes beyond the last are never copied, and count as zero. */
FUNCTION struct tile tile_of_plane(LOCAL const realv *items, int z)
{
    struct tile tile = tile_zero();
    if (z < NZ)
        tile = tile_read(items);
    return tile;
}

/* STREAMING marks the output as the first to leave the cache, which keeps halos there for longer. */
FUNCTION void tile_store(const struct tile *tile, GLOBAL realv *field, int z)
{
    GLOBAL realv *to = field + origin_of(z) + (ITEM_Y(0) * ROW + ITEM_X(0));
    EACH_ITEM
        if (item_in_grid(i, j))
#if STREAMING && defined(__CUDACC__)
            __stcs(to + j * ROW + i * THREADS_X, tile_item(tile, i, j));
#else
            to[j * ROW + i * THREADS_X] = tile_item(tile, i, j);
#endif
}

FUNCTION void tile_add(struct tile *sum, real weight, const struct tile *tile)
{
    EACH_POINT POINT(*sum) += weight * POINT(*tile);
}

FUNCTION bool is_neighbour(const int offset)
{
    return offset != 0 && -RADIUS <= offset && offset <= RADIUS;
}

/* Adds each point's weighted neighbours along x. `centre` holds what tile_read(items) gives. */
FUNCTION void tile_add_along_x(struct tile *sum, const struct tile *centre,
                               LOCAL const realv *items, struct weights weights, const int parity)
{
    EACH_ITEM EACH(k, 2 * HALO_X + 1) {
        const int x = k - HALO_X;
        union pack near = {x == 0 ? tile_item(centre, i, j)
                                  : items[j * PITCH + i * THREADS_X + x]};
        EACH(other, VECTOR) EACH(part, VECTOR) {
            const int offset = x * VECTOR + other - part;
            if (is_neighbour(offset))
                POINT(*sum) += weight_at(weights, parity, offset) * near.part[other];
        }
    }
}

FUNCTION void tile_add_along_y(struct tile *sum, const struct tile *centre,
                               LOCAL const realv *items, struct weights weights, const int parity)
{
    EACH(i, ITEMS_X) EACH(k, ITEMS_Y + 2 * RADIUS) {
        const int y = k - RADIUS;
        union pack near = {0 <= y && y < ITEMS_Y ? tile_item(centre, i, y)
                                                 : items[y * PITCH + i * THREADS_X]};
        EACH(j, ITEMS_Y) EACH(part, VECTOR)
            if (is_neighbour(y - j))
                POINT(*sum) += weight_at(weights, parity, y - j) * near.part[part];
    }
}

/* Adds all of a star that lies in its own plane. */
FUNCTION void tile_add_cross(struct tile *sum, const struct tile *centre, LOCAL const realv *items,
                             struct weights weights)
{
    tile_add(sum, weights.at[0], centre);
    tile_add_along_y(sum, centre, items, weights, EVEN);
    tile_add_along_x(sum, centre, items, weights, EVEN);
}

#endif
