/* A buffer's contents in host memory, and the ways to make them. */
#pragma once

#include "base/data/type.h"
#include "base/expr/expr.h"

struct array {
    struct value_array as_value; /* indexed by items, not elements; see type.h */
    const struct type *type;
    size_t elements, size;
    unsigned char *bytes;
    const size_t *extents; /* optional: the size as written, which a .npy file must agree with */
    size_t rank;
};

/* Zeroed. The type outlives the array. A zeroed `struct array` may be released. */
bool array_create(struct array *array, const struct type *type, size_t elements,
                  struct error *error);
void array_release(struct array *array);

/* The array as a value that expressions can index. */
struct value array_value(const struct array *array);

/* The byte that fills an unwritten buffer: it gives NaN in every real type, and a rare integer. */
unsigned char array_poison(const struct type *type);

struct distribution {
    enum { DISTRIBUTION_DEFAULT, DISTRIBUTION_UNIFORM, DISTRIBUTION_NORMAL } kind;
    double first, second; /* uniform: the range [first, second); normal: mean and deviation */
    uint64_t seed;
    const struct value *bounds; /* optional: the two of a range, which reals may not hold exactly */
    /* Optional. The thread that has drawn the elements from `begin` to `end` may change them. */
    void (*adjust)(struct array *array, size_t begin, size_t end, const void *context);
    const void *context;
};

/*
 * Element k gets the same value in an array of any size. The default distribution is uniform in
 * [-1, 1), or in [0, 100) for integers. A boolean is 0 or 1: it is 1 for any other number drawn.
 */
bool array_fill_random(struct array *array, const struct distribution *distribution,
                       struct error *error);

/* Evaluates `expr` for each of the first `items` items, with its index in `index_slot`. */
bool array_fill_computed(struct array *array, size_t items, const struct expr *expr,
                         const struct value *slots, size_t slot_count, size_t index_slot,
                         struct error *error);

/* From a list with a value for each item, or for each element. */
bool array_fill_listed(struct array *array, struct value list, struct error *error);

/* Refuses a file's data unless `size` bytes are the whole array, or its first `items`. */
bool array_check_size(const struct array *array, size_t items, size_t size, struct error *error);

/* From a .npy or raw file that holds the whole array, or just its first `items`. */
bool array_fill_from_file(struct array *array, size_t items, const char *path, struct error *error);
