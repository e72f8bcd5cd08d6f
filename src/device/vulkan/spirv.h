/*
 * An index of a SPIR-V module that glslang made, and the values of its constants.
 *
 * SPIRV-Cross (tried at SDK 1.3.239) cannot replace this. A launch must know its shared memory for
 * given specialization constants. That library's C interface lists no shared variables, and neither
 * sets nor evaluates a constant. Its C++ evaluator throws on an array length as common as
 * `gl_WorkGroupSize.x * N`, and its parser aborts the process on a length with vector arithmetic.
 */
#pragma once

#include <spirv/unified1/spirv.h>

#include "base/arena.h"
#include "base/data/number.h"

/* What the module says of one id. */
struct spirv_id {
    const uint32_t *definition; /* of a type, constant, variable, load or sampled image; or NULL */
    const char *name;           /* or NULL */
    uint32_t set, binding, constant_id, array_stride;
    bool has_constant_id, is_block, is_buffer_block, is_read_only, is_write_only;
    bool is_measured; /* the shader asks for the length of this block's last array */
};

/* It points into the words that it was made from. */
struct spirv {
    const uint32_t *first, *end; /* instructions */
    uint32_t version;
    struct spirv_id *ids;
    uint32_t id_count;
};

bool spirv_index(struct arena *arena, struct spirv *spirv, const uint32_t *words, size_t count,
                 struct error *error);

static inline SpvOp spirv_op(const uint32_t *instruction)
{
    return (SpvOp)(instruction[0] & SpvOpCodeMask);
}

static inline uint32_t spirv_length(const uint32_t *instruction)
{
    return instruction[0] >> SpvWordCountShift;
}

/* What goes between the brackets of a `for` over the instructions. */
#define SPIRV_EACH(spirv, instruction)                                                             \
    const uint32_t *(instruction) = (spirv)->first;                                                \
    (instruction) < (spirv)->end;                                                                  \
    (instruction) += spirv_length(instruction)

/* OpNop and zeros for an id whose definition is not kept. */
const uint32_t *spirv_definition(const struct spirv *spirv, uint32_t id) NEVER_NULL;

/* The type of what a variable holds, from the instruction that declares it. */
static inline uint32_t spirv_variable_type(const struct spirv *spirv, const uint32_t *variable)
{
    return spirv_definition(spirv, variable[1])[3];
}

bool spirv_has_capability(const struct spirv *spirv, uint32_t capability);

/* The decoration's instruction, whose value is word 4, or NULL. */
const uint32_t *spirv_member_decoration(const struct spirv *spirv, uint32_t type, uint32_t member,
                                        SpvDecoration decoration);
const char *spirv_member_name(const struct spirv *spirv, uint32_t type, uint32_t member);

/* False unless the type is an integer, a real or a boolean, which counts as a uint32. */
bool spirv_number(const struct spirv *spirv, uint32_t type, enum number *number);

/* Specialization constants that differ from their defaults. */
struct spirv_settings {
    struct spirv_setting {
        uint64_t bits; /* as the shader's type holds it, from the first byte */
        uint32_t id, size;
    } * items;
    size_t count;
};

const struct spirv_setting *spirv_find_setting(const struct spirv_settings *settings, uint32_t id);

/* An integer or boolean constant, extended by its sign. False if it cannot be worked out. */
bool spirv_evaluate(const struct spirv *spirv, const struct spirv_settings *settings, uint32_t id,
                    int64_t *value);
