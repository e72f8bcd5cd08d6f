/*
 * A space is the set of valid configurations of a problem. It is never listed whole. It is
 * immutable, and any number of threads may read it.
 *
 * An axis is one parameter with its list of values. A point is a configuration in the form that
 * spaces and searchers use: a `uint32_t` for each axis, which is an index into that axis's values.
 * With BLOCK in [32, 64] and ITEMS in [1, 2, 4], the point {1, 0} is BLOCK=64 ITEMS=1. The caller
 * allocates points. In written order, the last axis varies fastest.
 *
 * A space that takes too much work to count is uncounted. Its size is an estimate, and space_at()
 * and space_index() do not work on it. The rest does, within the limits that each function states.
 */
#pragma once

#include <string.h>

#include "base/data/config.h"
#include "base/rng.h"
#include "spec/problem.h"

struct space;

struct space_size {
    double total, valid; /* may be far past 2^64 */
    bool exact;          /* if false, `valid` is sampled, and far too high under one in 10^6 */
    uint64_t count;      /* `valid` to the last digit; 0 if that is not exact or does not fit */
};

/*
 * An empty space is an ERROR_INPUT that names the constraint that empties it. The problem outlives
 * the space.
 *
 * A constraint that divides by zero rejects the point. Any other failure to evaluate one is an
 * error, unless an earlier constraint rejects that point. Such an error may be missed if a later
 * constraint rejects the point, or if the space is uncounted; the point is then simply not valid.
 */
struct space *space_build(const struct problem *problem, struct error *error);

/* The same, with another bound on the steps spent in counting one set of linked parameters. */
struct space *space_build_within(const struct problem *problem, uint64_t work, struct error *error);

/*
 * The space of exactly these `row_count` points, stored one after another in any order, perhaps
 * with repeats. No rows is an ERROR_INPUT. The axes outlive the space; the rows need not.
 */
struct space *space_from_rows(const struct axis *axes, size_t axis_count, const uint32_t *rows,
                              size_t row_count, struct error *error);

/* The points that equal the valid `point` on all axes but the `varying` ones. Same axes. */
struct space *space_slice(const struct space *space, const uint32_t *point, const bool *varying,
                          struct error *error);
void space_free(struct space *space);

size_t space_axis_count(const struct space *space);
const struct axis *space_axes(const struct space *space);
struct space_size space_size(const struct space *space);

static inline size_t space_point_size(const struct space *space) /* in bytes */
{
    return space_axis_count(space) * sizeof(uint32_t);
}

static inline void space_copy_point(const struct space *space, uint32_t *to, const uint32_t *from)
{
    memcpy(to, from, space_point_size(space));
}

bool space_contains(const struct space *space, const uint32_t *point);

/* The defaults or, if those are not valid, the first configuration in written order. */
void space_baseline(const struct space *space, uint32_t *point);

/* Walk the space in written order. space_next() is false after the last configuration. */
void space_first(const struct space *space, uint32_t *point);
bool space_next(const struct space *space, uint32_t *point);

/*
 * The same walk, for callers that must know whether it was complete. In an uncounted space it gives
 * up (WALK_LOST) after millions of invalid points in a row; space_first() then gives any valid
 * point, and space_next() is false. `point` is set only with WALK_FOUND.
 */
enum walk { WALK_FOUND, WALK_ENDED, WALK_LOST };
enum walk space_walk_first(const struct space *space, uint32_t *point);
enum walk space_walk_next(const struct space *space, uint32_t *point);

/* Convert between a point and its position in written order. The size must have a `count`. */
void space_at(const struct space *space, uint64_t index, uint32_t *point);
uint64_t space_index(const struct space *space, const uint32_t *point);

/* Uniformly at random; only roughly so in an uncounted space with under one valid in 100,000. */
void space_sample(const struct space *space, struct rng *rng, uint32_t *point);

/* Neighbours are the valid configurations that differ in one axis. Start from `{.reach = ...}`. */
struct neighbours {
    enum {
        REACH_ANY,
        REACH_ADJACENT, /* only the nearest valid value on each side, in written order */
    } reach;
    size_t axis;
    bool upwards;
    uint32_t distance;
};

/* Takes a valid `point`. False if it has no more neighbours. */
bool space_next_neighbour(const struct space *space, const uint32_t *point,
                          struct neighbours *cursor, uint32_t *neighbour);

/*
 * Moves a point, whose indices must be in range, to a valid one nearby. Only axes that are linked
 * to a broken constraint change, and just one of them if a small step in one is enough.
 */
void space_repair(const struct space *space, struct rng *rng, uint32_t *point);

struct hash space_key(const struct space *space, const uint32_t *point);
void space_values(const struct space *space, const uint32_t *point, struct value *values);

/* A new configuration with these values; and back, false if that is not in the space. */
struct config *space_to_config(const struct space *space, const uint32_t *point);
bool space_from_config(const struct space *space, const struct config *config, uint32_t *point);

/* The same for another program's JSON, which may write 2.0 as 2, or 2 as 2.0. */
bool space_from_foreign_json(const struct space *space, const json_t *json, uint32_t *point);
