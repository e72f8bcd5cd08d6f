/* What the files behind space.h share. */
#pragma once

#include "search/space/lookup.h"
#include "search/space/set.h"

/* The set that an axis belongs to, and its level in that set's diagram. */
struct position {
    size_t set, level;
};

struct space {
    struct arena arena;
    const struct axis *axes;
    size_t axis_count;
    struct rulebook *book; /* NULL if it is made from rows */
    uint64_t work;         /* the most steps to spend in counting one set */
    struct set *sets;
    size_t set_count;
    struct position *positions;
    struct lookup *lookups;
    struct space_size size;
};

struct space *space_new(const struct axis *axes, size_t axis_count);

/*
 * Divides the axes into sets by the book's first `rule_count` rules, and builds each set. Returns
 * WALK_ENDED if no point obeys the rules, and WALK_LOST if it gave up looking for one. `erred` is
 * as in `struct rule_tester`.
 */
enum walk space_partition(struct space *space, size_t rule_count, bool *erred);

/* Completes a space from its sets. Only `varying` axes (NULL: all) count in `size.total`. */
struct space *space_finish(struct space *space, const bool *varying);

struct space *space_slice_rows(const struct space *space, const uint32_t *point,
                               const bool *varying);

static inline const struct set *space_set_of(const struct space *space, size_t axis)
{
    return &space->sets[space->positions[axis].set];
}
