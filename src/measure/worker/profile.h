/* What an expected output is like, which decides how closely a kernel must match it. */
#pragma once

#include "base/data/array.h"
#include "measure/worker/inspector.h"

struct field_profile {
    struct field field;
    size_t lane; /* of the type, for its first number */
    /* Magnitudes. `typical` is a median, leaving out masks such as -1e9.
     * For either part of complex numbers they are those of the whole numbers, whose rounding errors
     * both parts share. */
    double typical, largest;
    double norms[2];           /* L1 and L2 */
    struct excess sensitivity; /* see expected_find_sensitivity() */
};

struct profile {
    size_t numbers, unwritten; /* in all, and still poisoned */
    size_t nans, infinities;   /* poison is not counted */
    size_t first_nan;          /* the item, or SIZE_MAX */
    bool has_sensitivity;
    size_t field_count;
    struct field_profile fields[];
};

/* Of the first `items`. The caller frees it. */
struct profile *profile_create(const struct array *expected, size_t items);

static inline size_t profile_size(size_t field_count)
{
    return sizeof(struct profile) + field_count * sizeof(struct field_profile);
}

/* Whether some numbers are unwritten. Narrow integers may look so by chance, and do not count. */
bool profile_has_unwritten(const struct profile *profile);

/* The item that a field's number belongs to. */
size_t profile_item(const struct profile *profile, const struct type *type, size_t field,
                    size_t index);

/* What follows the item's index where a number is named, such as `.values[3]` or `.imag`. */
void profile_print_member(struct strbuf *out, const struct profile *profile,
                          const struct type *type, size_t field, size_t index);

bool is_poison(const struct type *type, enum number number, const unsigned char *bytes);
