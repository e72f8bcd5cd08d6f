/* The type of a buffer's elements or of a scalar: a number, a complex number, a vector, or a struct
 * of those and of arrays of them. */
#pragma once

#include "base/data/number.h"

/*
 * Where languages differ. CUDA packs float3 into 12 bytes, and aligns nothing past 16. OpenCL pads
 * it to 16. So does GLSL's std430, but there a struct's next field may lie in the padding.
 * Host code is as CUDA, but aligns a complex number like one of its parts, and not like a vector.
 */
enum layout { LAYOUT_CUDA, LAYOUT_PADDED, LAYOUT_GLSL, LAYOUT_HOST };

enum { ARRAY_RANK_LIMIT = 4, STRUCT_NUMBER_LIMIT = 1 << 16 };

/* Of a struct's field that is an array. Its items are numbers, complex numbers or vectors. */
struct field_shape {
    size_t extents[ARRAY_RANK_LIMIT], rank;
    size_t items, item_lanes, item_size;
};

/* A complex number is two lanes, the real part first. */
enum complex_part { PART_WHOLE, PART_REAL, PART_IMAGINARY };

/* One number within an element. */
struct lane {
    enum number number;
    size_t offset;
    const char *field; /* in a struct, the field that it is part of; else NULL */
    bool is_boolean;   /* a uint8 that was declared as bool, and so should hold 0 or 1 */
    enum complex_part part;
    const struct field_shape *shape; /* NULL outside an array */
};

struct type {
    const char *name; /* canonical: "int32", "float4", "uint8x4", "complex64" or "struct" */
    size_t size, alignment;
    size_t size_as_field;
    const struct lane *lanes;
    size_t lane_count;
    bool is_struct;
};

/* Takes any spelling of a number or vector type. The error for an unknown one suggests a name. */
bool type_from_name(struct arena *arena, const char *name, enum layout layout, struct type *type,
                    struct error *error);
bool type_name_is_known(const char *name);

/* As type_from_name(), and also takes an array, such as "int8[32]" or "float[4][4]". */
bool type_of_field(struct arena *arena, const char *name, enum layout layout, struct type *type,
                   struct error *error);

static inline bool type_is_complex(const struct type *type)
{
    return !type->is_struct && type->lanes[0].part != PART_WHOLE;
}

/* The lane after the last one of the struct's field that starts at the lane `first`. */
size_t type_field_end(const struct type *type, size_t first);

/* The canonical name of a number, or of a vector of them. */
void type_print_name(struct strbuf *out, enum number number, size_t width);

/* Lays the fields out as C does. None is a struct, and there is at least one. */
struct type type_struct(struct arena *arena, const char *const *names, const struct type *fields,
                        size_t count);

void type_hash(struct hash *hash, const struct type *type);

/*
 * Expressions index a buffer by items. In a buffer of numbers or vectors, an item is one number, so
 * a float4 element has four. A complex number is one item. In a buffer of structs it is one struct,
 * read as a list with names.
 */
size_t type_items_per_element(const struct type *type);
struct value type_load_item(const struct type *type, const void *elements, size_t index,
                            struct arena *scratch);
bool type_store_item(const struct type *type, struct value value, void *elements, size_t index,
                     struct error *error);

/*
 * Stores one element. `value` is one number for all of it, or a (nested) list with one for each of
 * its numbers, or for a struct a list with such a value for each field. Two reals may stand for a
 * complex number.
 */
bool type_store(const struct type *type, struct value value, void *element, struct error *error);
