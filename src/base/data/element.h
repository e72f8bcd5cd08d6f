/* A type as a compiler tells of it, and the rule for which buffers it may be the element of. */
#pragma once

#include "base/data/type.h"

/* Zeroed, it is unknown or void. */
struct element {
    size_t size;    /* in an array, from one element to the next */
    unsigned width; /* how many numbers it is; 0 for any other type, such as a struct */
    enum number number;
    bool is_boolean;
};

/*
 * An element as one integer, so that a compiler can compute it: its size times ELEMENT_CODE_UNIT,
 * plus the code that it would have with a size of 0.
 */
enum { ELEMENT_CODE_UNIT = 512 };
uint64_t element_to_code(struct element element);
struct element element_from_code(uint64_t code);

/* "float", "int32x4" or "a struct of 12 bytes". */
void element_print(struct strbuf *out, struct element element);

/* Whether a kernel that declares `element` can be meant to read what `lane` holds. */
bool element_takes_number(struct element element, const struct lane *lane);

/* Whether an array of `element` can be meant to lie over a buffer of `type`. */
bool element_takes_buffer(struct element element, const struct type *type);
