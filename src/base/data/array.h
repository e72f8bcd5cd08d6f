/* A buffer's contents in host memory, and the ways to make them. */
#pragma once

#include "base/data/type.h"
#include "base/expr/expr.h"

struct array {
    struct value_array as_value; /* its count is that of the items; see type.h */
    const struct type *type;
    size_t elements, size;
    unsigned char *bytes;
};

/* Zeroed. The type outlives the array. A zeroed `struct array` may be released. */
bool array_create(struct array *array, const struct type *type, size_t elements,
                  struct error *error);
void array_release(struct array *array);

/* For a slot, so that expressions can read it. */
struct value array_value(const struct array *array);

/* What a buffer holds before anything writes it: NaN in every real format, else a rare integer. */
unsigned char array_poison(const struct type *type);

struct distribution {
    enum { DISTRIBUTION_DEFAULT, DISTRIBUTION_UNIFORM, DISTRIBUTION_NORMAL } kind;
    double first, second; /* the ends, the second left out; or the mean and deviation */
    uint64_t seed;
};

/* Element k is the same whatever the size. The default is [-1, 1), or [0, 100) for integers. */
bool array_fill_random(struct array *array, const struct distribution *distribution,
                       struct error *error);

/* Sets the first `items` to `expr`, with each one's index in `index_slot` of a copy of `slots`. */
bool array_fill_computed(struct array *array, size_t items, const struct expr *expr,
                         const struct value *slots, size_t slot_count, size_t index_slot,
                         struct error *error);

/* From a list with a value for each item, or for each element. */
bool array_fill_listed(struct array *array, struct value list, struct error *error);

/* From a .npy or raw file that holds the whole array, or just its first `items`. */
bool array_fill_from_file(struct array *array, size_t items, const char *path, struct error *error);
