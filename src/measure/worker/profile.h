/* What an expected output is like, which decides how closely a kernel must match it. */
#pragma once

#include "base/data/array.h"
#include "measure/plan/recipe.h"
#include "measure/worker/inspector.h"

struct field_profile {
    struct field field;
    /* Magnitudes. `typical` is the median of distinct ones, so a repeated marker cannot skew it. */
    double typical, largest;
    double norms[2]; /* L1 and L2 */
};

struct profile {
    size_t numbers, unwritten; /* in all, and still poisoned */
    size_t first_nan;          /* the item, or SIZE_MAX; poison is not counted */
    size_t field_count;
    struct field_profile fields[];
};

/* Of the first `items`. The caller frees it. */
struct profile *profile_create(const struct array *expected, size_t items);

struct tolerance profile_tolerance(const struct field_profile *profile, const struct check *check);

bool profile_passes_zeros(const struct profile *profile, const struct check *check);

/* The item that a field's number belongs to. */
size_t profile_item(const struct profile *profile, const struct type *type, size_t field,
                    size_t index);

bool is_poison(const struct type *type, enum number number, const unsigned char *bytes);
