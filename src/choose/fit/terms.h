/* The terms that a member's estimate may add up. */
#pragma once

#include "choose/fit/family.h"

enum { CUT_LIMIT = 8, SMALL_CLUSTER = 2, LARGE_CLUSTER = 8 };

/* One of the family's products, divided into tiles. Product 0 stands for the tile itself. */
struct cut {
    size_t product;
    double tile;
};

/* The product of the counts of tiles. */
struct cuts {
    struct cut items[CUT_LIMIT];
    size_t count;
};

/* How a member divides its work, as far as no spec tells that. */
struct division {
    struct cuts blocks; /* of one more launch, unless there are none */
    struct cuts steps;  /* that one block takes */
    /* 0, or 1 + the position among its grids' extents of one along which blocks share the steps. */
    unsigned split;
    double compute_units;
    /* Of those, by the blocks in a cluster. None are idle up to SMALL_CLUSTER. */
    double idle_units[LARGE_CLUSTER + 1];
};

#define TERM_STEPS SIZE_MAX
#define TERM_IS_SPLIT (SIZE_MAX - 1) /* 1 where several blocks share the steps, and else 0 */

/* A count of a launch, times the steps or one of the family's products. */
struct term {
    enum term_count {
        COUNT_NONE,
        COUNT_BLOCKS,
        COUNT_WAVES,          /* in which each compute unit runs `depth` blocks at once */
        COUNT_WAVES_AT_LEAST, /* of one block each, but fewer than `depth` are no faster */
    } count;
    unsigned launch, depth;
    size_t times; /* a product, TERM_STEPS or TERM_IS_SPLIT */
    double coefficient;
};

/* A member's terms at some of the family's points. */
struct terms {
    const struct family *family;
    const struct member *member;
    const struct division *division;
    struct term *items; /* those of one count stand together */
    size_t count;
};

/* Either all, or only the few that show whether a division is right. They live in `arena`. */
struct terms terms_list(struct arena *arena, const struct family *family,
                        const struct member *member, const struct division *division, bool all);

/*
 * A matrix in `arena`, with a column for each term and a row for each of `points`. Each row is
 * multiplied by its item of `scales`. Coefficients do not count.
 */
double *terms_evaluate(struct arena *arena, const struct terms *terms, struct size_set points,
                       const double *scales);

/* The extent that `split` stands for; NULL if the member has none. */
const struct quantity *terms_parts(const struct terms *terms);

/* The size of a launch's clusters; NULL if they leave no units idle. */
const struct quantity *terms_cluster(const struct terms *terms, unsigned launch);

/* Its place in `idle_units`. */
static inline size_t cluster_place(double blocks)
{
    return blocks < 1 ? 0 : blocks < LARGE_CLUSTER ? (size_t)blocks : LARGE_CLUSTER;
}

/* The parts, the steps, and the first launch's blocks and waves, as far as the member has them. */
size_t terms_quantities(struct arena *arena, const struct terms *terms,
                        struct quantity quantities[ROLE_COUNT]);
