#include "device/vulkan/block.h"

#include <sys/param.h>

struct reading {
    struct arena *arena;
    const struct spirv *spirv;
    struct block block;
    bool is_open; /* an array's length is not fixed, or a part of it may go unused */
};

/* Where a part of the block lies, and how the matrices in it are laid out. */
struct position {
    const char *name;
    size_t offset;
    size_t stride; /* of the array that it is an item of, or 0 */
    uint32_t matrix_stride;
    bool is_row_major;
};

/* Bytes from a part's start to the end of its last number, and its alignment in std430. */
struct reach {
    size_t end, alignment;
};

static struct reach read_part(struct reading *reading, uint32_t type, struct position at);

static bool is_array(const uint32_t *definition)
{
    return spirv_op(definition) == SpvOpTypeArray || spirv_op(definition) == SpvOpTypeRuntimeArray;
}

static struct reach add_member(struct reading *reading, uint32_t number_type, unsigned width,
                               struct position at)
{
    struct block_member member = {at.name, at.offset, {.width = width}, at.stride != 0};
    /* Such as a buffer reference, or an encoding that SPIR-V has gained since. */
    if (!spirv_number(reading->spirv, number_type, &member.element.number)) {
        reading->is_open = true;
        return (struct reach){0, 1};
    }
    size_t size = number_info(member.element.number)->size;
    member.element.size = at.stride ? at.stride : size * width;
    ARENA_PUSH(reading->arena, reading->block.members, reading->block.member_count, member);
    return (struct reach){size * width, size * (width == 3 ? 4 : width)};
}

static struct reach read_matrix(struct reading *reading, const uint32_t *matrix, struct position at)
{
    const uint32_t *column = spirv_definition(reading->spirv, matrix[2]);
    unsigned vectors = at.is_row_major ? column[3] : matrix[3];
    at.stride = at.matrix_stride;
    struct reach reach =
        add_member(reading, column[2], at.is_row_major ? matrix[3] : column[3], at);
    reach.end += (vectors - 1) * at.stride;
    return reach;
}

static struct reach read_array(struct reading *reading, uint32_t type, struct position at)
{
    const struct spirv *spirv = reading->spirv;
    const uint32_t *array = spirv_definition(spirv, type);
    const uint32_t *length =
        spirv_definition(spirv, spirv_op(array) == SpvOpTypeArray ? array[3] : 0);
    bool holds_structs = spirv_op(spirv_definition(spirv, array[2])) == SpvOpTypeStruct;
    bool is_fixed = spirv_op(length) == SpvOpConstant;
    at.stride = spirv->ids[type].array_stride;
    struct reach reach = read_part(reading, array[2], at);
    /* The outermost array of structs ends last, and so is the one that stays. */
    if (holds_structs && reading->block.is_array) {
        reading->block.stride = at.stride;
        reading->block.has_gaps = at.stride >= reach.end + reach.alignment;
    }
    reading->is_open |= holds_structs || !is_fixed;
    reach.end += is_fixed ? (length[3] - 1) * at.stride : 0;
    return reach;
}

static struct reach read_struct(struct reading *reading, uint32_t type, size_t start)
{
    const struct spirv *spirv = reading->spirv;
    const uint32_t *definition = spirv_definition(spirv, type);
    struct reach whole = {0, 1};
    for (uint32_t k = 0; k + 2 < spirv_length(definition); k++) {
        const uint32_t *offset = spirv_member_decoration(spirv, type, k, SpvDecorationOffset);
        const uint32_t *stride = spirv_member_decoration(spirv, type, k, SpvDecorationMatrixStride);
        struct position at = {.name = spirv_member_name(spirv, type, k),
                              .offset = start + (offset ? offset[4] : 0),
                              .matrix_stride = stride ? stride[4] : 0,
                              .is_row_major = stride && spirv_member_decoration(
                                                            spirv, type, k, SpvDecorationRowMajor)};
        struct reach part = read_part(reading, definition[2 + k], at);
        whole.end = MAX(whole.end, at.offset - start + part.end);
        whole.alignment = MAX(whole.alignment, part.alignment);
    }
    return whole;
}

static struct reach read_part(struct reading *reading, uint32_t type, struct position at)
{
    const uint32_t *definition = spirv_definition(reading->spirv, type);
    if (is_array(definition))
        return read_array(reading, type, at);
    switch (spirv_op(definition)) {
    case SpvOpTypeStruct:
        return read_struct(reading, type, at.offset);
    case SpvOpTypeMatrix:
        return read_matrix(reading, definition, at);
    case SpvOpTypeVector:
        return add_member(reading, definition[2], definition[3], at);
    default:
        return add_member(reading, type, 1, at);
    }
}

struct block block_describe(struct arena *arena, const struct spirv *spirv, uint32_t type,
                            const char *name)
{
    const uint32_t *definition = spirv_definition(spirv, type);
    struct reading reading = {arena, spirv, .block.name = name};
    reading.block.is_array =
        spirv_length(definition) == 3 && is_array(spirv_definition(spirv, definition[2]));
    size_t end = read_struct(&reading, type, 0).end;
    reading.block.size = reading.is_open ? 0 : end;
    return reading.block;
}

static size_t dense_size(struct element element)
{
    return (size_t)element.width * number_info(element.number)->size;
}

static const char *stride_cause(struct element element)
{
    if (element.width != 3)
        return element.size == dense_size(element) ? "" : ", as the std140 layout has it";
    return element.size == dense_size(element) ? ", as the scalar layout has it"
                                               : ", as the std430 and std140 layouts have it";
}

static bool refuse_member(const struct block_member *member, struct strbuf *instead)
{
    strbuf_printf(instead, "has %s, %s", member->name,
                  member->repeats ? "an array of " : "of type ");
    element_print(instead, member->element);
    if (member->repeats)
        strbuf_printf(instead, " with a stride of %zu bytes%s", member->element.size,
                      stride_cause(member->element));
    else
        strbuf_printf(instead, ", at byte %zu", member->offset);
    return false;
}

static bool refuse_stride(const struct block *block, struct strbuf *instead)
{
    strbuf_printf(instead, "has structs with a stride of %zu bytes in its layout%s", block->stride,
                  block->has_gaps ? ", std140" : "");
    return false;
}

/* Either side may spell out padding that the other leaves implied, so only overlaps count. */
static bool takes_structs(const struct block *block, const struct type *type, size_t size,
                          struct strbuf *instead)
{
    if (block->stride && block->stride != type->size)
        return refuse_stride(block, instead);
    if (!block->stride && size < block->size) {
        strbuf_printf(instead, "takes %zu bytes in its layout", block->size);
        return false;
    }
    for (size_t k = 0; (block->stride || block->size) && k < block->member_count; k++) {
        const struct block_member *member = &block->members[k];
        size_t start = member->offset % type->size;
        size_t end = start + MAX(dense_size(member->element), member->element.size);
        for (const struct lane *lane = type->lanes; lane < type->lanes + type->lane_count; lane++)
            if (lane->offset >= start && lane->offset < end &&
                !element_takes_number(member->element, lane))
                return refuse_member(member, instead);
    }
    return true;
}

/* One buffer of numbers may serve a block of several types, such as a count and its items. */
static bool takes_numbers(const struct block *block, const struct type *type,
                          struct strbuf *instead)
{
    if (type->size == 1 && !number_is_real(type->lanes[0].number))
        return true;
    if (block->has_gaps && block->stride != type->size)
        return refuse_stride(block, instead);
    bool some_fit = false;
    for (size_t k = 0; k < block->member_count; k++) {
        struct element element = block->members[k].element;
        if (element.size != dense_size(element) && element.size != type->size)
            return refuse_member(&block->members[k], instead);
        some_fit |= element_takes_number(element, &type->lanes[0]);
    }
    return some_fit || refuse_member(&block->members[0], instead);
}

bool block_takes_buffer(const struct block *block, const struct type *type, size_t size,
                        struct strbuf *instead)
{
    if (block->member_count == 0)
        return true;
    if (block->is_array && !block->stride)
        return element_takes_buffer(block->members[0].element, type) ||
               refuse_member(&block->members[0], instead);
    return type->is_struct ? takes_structs(block, type, size, instead)
                           : takes_numbers(block, type, instead);
}
