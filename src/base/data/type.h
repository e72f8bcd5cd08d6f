/* The type of a buffer's elements or of a scalar: a number, a vector, or a struct of those. */
#pragma once

#include "base/data/number.h"

/*
 * Where languages differ. CUDA packs float3 into 12 bytes, and aligns nothing past 16. OpenCL pads
 * it to 16. So does GLSL's std430, but there a struct's next field may lie in the padding.
 */
enum layout { LAYOUT_CUDA, LAYOUT_PADDED, LAYOUT_GLSL };

/* One number within an element. */
struct lane {
    enum number number;
    size_t offset;
    const char *field; /* in a struct, the field that it is part of; else NULL */
    bool is_boolean;   /* a uint8 that was declared as bool, and so should hold 0 or 1 */
};

struct type {
    const char *name; /* canonical: "int32", "float4", "uint8x4" or "struct" */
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

/* The canonical name of a number, or of a vector of them. */
void type_print_name(struct strbuf *out, enum number number, size_t width);

/* Lays the fields out as C does. They are numbers or vectors, and there is at least one. */
struct type type_struct(struct arena *arena, const char *const *names, const struct type *fields,
                        size_t count);

void type_hash(struct hash *hash, const struct type *type);

/*
 * Expressions index a buffer by items. In a buffer of numbers or vectors, an item is one number, so
 * a float4 element has four. In a buffer of structs it is one struct, read as a list with names.
 */
size_t type_items_per_element(const struct type *type);
struct value type_load_item(const struct type *type, const void *elements, size_t index,
                            struct arena *scratch);
bool type_store_item(const struct type *type, struct value value, void *elements, size_t index,
                     struct error *error);

/* Stores one element. `value` is a number for all lanes, or a (nested) list with one for each. */
bool type_store(const struct type *type, struct value value, void *element, struct error *error);
