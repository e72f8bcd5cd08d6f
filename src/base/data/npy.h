/* NumPy's .npy files, versions 1 to 3. */
#pragma once

#include "base/data/array.h"

enum { NPY_RANK_LIMIT = 64 };

/* One number within a record. */
struct npy_lane {
    const char *field; /* the outermost one that it is part of; NULL if the file has no fields */
    size_t offset, size;
    enum number number;
    enum complex_part part;
    bool is_big_endian;
    bool is_raw; /* bytes of no known type, as NumPy saves bfloat16; `number` is then not set */
};

/* A file is an array of records. A record is one number, maybe a complex one, unless the file has
 * fields. */
struct npy {
    const unsigned char *bytes; /* the data, inside the file */
    size_t count, record_size;
    struct npy_lane *lanes; /* at least one */
    size_t lane_count;
    size_t extents[NPY_RANK_LIMIT], rank;
    bool is_fortran;
};

bool npy_has_magic(const unsigned char *file, size_t size);
bool npy_parse(struct arena *arena, const unsigned char *file, size_t size, struct npy *npy,
               struct error *error);

/* Converts a file that holds the whole array, or just its first `items`. Fields match by name. */
bool npy_fill(const struct npy *npy, struct array *array, size_t items, struct error *error);

/* NumPy's code for a number, such as "f4", or NULL if it has no such type. */
const char *npy_code(enum number number);

/*
 * A vector's components become one more dimension. Reals that NumPy lacks are widened to float32,
 * except in structs, where their bits are written as unsigned integers.
 */
bool npy_write(const char *path, const struct array *array, const size_t *extents, size_t rank,
               struct error *error);
