/* What the files behind space.h share. */
#pragma once

#include "search/space/lookup.h"
#include "search/space/partition.h"

/* The set that an axis belongs to, and its level in that set's diagram. */
struct position {
    size_t set, level;
};

struct space {
    struct arena arena;
    const struct axis *axes;
    size_t axis_count;
    const struct rulebook *book; /* NULL if it is made from rows */
    uint64_t work;
    struct partition partition;
    struct position *positions;
    struct lookup *lookups;
    struct space_size size;
};

struct space *space_new(const struct axis *axes, size_t axis_count);

/* Completes a space from its partition. Only `varying` axes (NULL: all) count in `size.total`. */
struct space *space_finish(struct space *space, const bool *varying);

struct space *space_slice_rows(const struct space *space, const uint32_t *point,
                               const bool *varying);

static inline const struct set *space_set_of(const struct space *space, size_t axis)
{
    return &space->partition.sets[space->positions[axis].set];
}
