/* NumPy's .npy files, versions 1 to 3. */
#pragma once

#include "base/data/array.h"

struct npy {
    const unsigned char *bytes; /* the data, inside the file */
    size_t size;
    bool opaque; /* structs or raw bytes; the members below are then not set */
    enum number number;
    bool big_endian;
    size_t count;
};

bool npy_has_magic(const unsigned char *file, size_t size);
bool npy_parse(const unsigned char *file, size_t size, struct npy *npy, struct error *error);
struct value npy_number(const struct npy *npy, size_t index);

/*
 * A vector's components become one more dimension. Reals that NumPy lacks are widened to float32,
 * except in structs, where their bits are written as unsigned integers.
 */
bool npy_write(const char *path, const struct array *array, const size_t *extents, size_t rank,
               struct error *error);
