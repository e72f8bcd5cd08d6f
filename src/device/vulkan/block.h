/* How a shader lays out a buffer or uniform block, and whether a buffer's type agrees with that. */
#pragma once

#include "base/data/element.h"
#include "device/vulkan/spirv.h"

/* A number or a vector in a block. Of an array or a matrix, only the first is listed. */
struct block_member {
    const char *name;
    size_t offset;
    struct element element; /* in an array or a matrix, its size is the stride */
    bool repeats;
};

struct block {
    const char *name;
    struct block_member *members;
    size_t member_count;
    bool is_array; /* it has nothing but one array */
    size_t stride; /* of that array, if it holds structs; else 0 */
    bool has_gaps; /* between those structs, which std430 would not have */
    size_t size;   /* to the end of its last number; 0 if an array leaves that open */
};

struct block block_describe(struct arena *arena, const struct spirv *spirv, uint32_t type,
                            const char *name);

/* If a buffer of `size` bytes of `type` does not fit, appends what the block has instead. */
bool block_takes_buffer(const struct block *block, const struct type *type, size_t size,
                        struct strbuf *instead);
