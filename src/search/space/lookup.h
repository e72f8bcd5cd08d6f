/* From a stored value back to its index in an axis, without allocating. */
#pragma once

#include "spec/problem.h"

struct lookup {
    const struct axis *axis;
    const uint32_t *ascending; /* the indices in the order of their values; NULL if they are so */
};

struct lookup lookup_make(struct arena *arena, const struct axis *axis);

/* Matches as value_same() does. */
bool lookup_find(const struct lookup *lookup, struct value value, uint32_t *index);

/* The same or, failing that, as value_equal() does. */
bool lookup_find_equal(const struct lookup *lookup, struct value value, uint32_t *index);
