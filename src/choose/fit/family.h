/* The sizes of a fit that have the same texts and booleans, as tables of numbers. */
#pragma once

#include "choose/fit/fit.h"

enum { VALUE_LIMIT = 12, LAUNCH_LIMIT = 3, AXIS_COUNT = 3 };

/* A quantity with a role is one of an estimate's definitions, and has no text of its own. */
enum role { ROLE_NONE, ROLE_PARTS, ROLE_STEPS, ROLE_BLOCKS, ROLE_WAVES, ROLE_COUNT };

/* An expression of the problem, and what it gives at each of a family's points. */
struct quantity {
    const char *text;
    const double *at;
    unsigned uses; /* a bit for each of the family's `values` */
    bool is_whole;
    enum role role;
};

struct grid {
    struct quantity blocks;
    struct quantity extents[AXIS_COUNT]; /* `blocks` is their product, unless they have no text */
    struct quantity cluster; /* the blocks in one; it has no text if there are no clusters */
};

/* A candidate that has passed at one of the family's sizes, and may serve others. */
struct member {
    size_t candidate;
    const struct config *config;
    const double *costs;             /* at each size, as in struct fit_candidate */
    struct grid grids[LAUNCH_LIMIT]; /* of its launches, where a spec tells them */
    size_t launch_count;
};

/*
 * Its points are the measured sizes, in a random order, and after them made-up sizes nearby. Point
 * `p` lies near size `p % size_count`. Estimates are fitted to the measured sizes, and variants are
 * chosen on all points, so that the choice does not rest on where a few last waves happen to end.
 */
struct family {
    size_t size_count, point_count;
    size_t *sizes;          /* their positions in the input */
    const double *best;     /* the least cost at each size */
    struct config **points; /* the problem at each point */

    struct quantity values[VALUE_LIMIT]; /* the problem's numbers that vary */
    size_t value_count;
    /* 1 comes first, then each value that is always positive, then products of these. */
    struct quantity *products;
    size_t product_count, extent_count; /* the second counts the positive values */

    struct member *members;
    size_t member_count;
    unsigned launched; /* a bit for each of the `values` that a grid depends on */
    bool has_clusters;
    unsigned compute_units; /* 0 if unknown */
};

/* Some of a family's measured sizes. */
struct size_set {
    const size_t *items;
    size_t count;
};

/* They live in `arena`, but must be released too. Sizes at which nothing has passed are in none. */
struct family *families_create(struct arena *arena, const struct fit_input *input, size_t *count);
void families_release(struct family *families, size_t count);
