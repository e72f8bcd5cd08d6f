#include "device/vulkan/spirv.h"

enum { HEADER_WORDS = 5, ID_LIMIT = 1 << 22 };

static void note_decoration(struct spirv_id *id, const uint32_t *instruction)
{
    uint32_t value = spirv_length(instruction) > 3 ? instruction[3] : 0;
    switch (instruction[2]) {
    case SpvDecorationDescriptorSet:
        id->set = value;
        break;
    case SpvDecorationBinding:
        id->binding = value;
        break;
    case SpvDecorationArrayStride:
        id->array_stride = value;
        break;
    case SpvDecorationSpecId:
        id->has_constant_id = true;
        id->constant_id = value;
        break;
    case SpvDecorationBlock:
        id->is_block = true;
        break;
    case SpvDecorationBufferBlock:
        id->is_buffer_block = true;
        break;
    case SpvDecorationNonWritable:
        id->is_read_only = true;
        break;
    case SpvDecorationNonReadable:
        id->is_write_only = true;
        break;
    default:
        break;
    }
}

/* Which word of an instruction holds the id that it describes; 0 if the index does not need it. */
static uint32_t subject_word(SpvOp op)
{
    if (op == SpvOpName || op == SpvOpDecorate || (op >= SpvOpTypeVoid && op <= SpvOpTypePointer))
        return 1;
    if (op == SpvOpVariable || op == SpvOpLoad || op == SpvOpSampledImage ||
        (op >= SpvOpConstantTrue && op <= SpvOpSpecConstantOp))
        return 2;
    return op == SpvOpArrayLength ? 3 : 0;
}

static bool note_instruction(struct spirv *spirv, const uint32_t *instruction)
{
    uint32_t length = spirv_length(instruction);
    SpvOp op = spirv_op(instruction);
    uint32_t word = subject_word(op);
    if (length <= word || length > (size_t)(spirv->end - instruction))
        return false;
    if (!word)
        return true;
    if (instruction[word] >= spirv->id_count)
        return false;
    struct spirv_id *id = &spirv->ids[instruction[word]];
    if (op == SpvOpName)
        id->name = (const char *)&instruction[2];
    else if (op == SpvOpDecorate)
        note_decoration(id, instruction);
    else if (op == SpvOpArrayLength)
        id->is_measured = true;
    else
        id->definition = instruction;
    return true;
}

bool spirv_index(struct arena *arena, struct spirv *spirv, const uint32_t *words, size_t count,
                 struct error *error)
{
    if (count <= HEADER_WORDS || words[0] != SpvMagicNumber || words[3] > ID_LIMIT)
        return error_set(error, ERROR_REFUSED, "the binary is not SPIR-V");
    *spirv = (struct spirv){.first = words + HEADER_WORDS,
                            .end = words + count,
                            .version = words[1],
                            .ids = arena_alloc(arena, words[3], sizeof(struct spirv_id)),
                            .id_count = words[3]};
    for (SPIRV_EACH(spirv, instruction))
        if (!note_instruction(spirv, instruction))
            return error_set(error, ERROR_REFUSED, "the SPIR-V binary is damaged");
    return true;
}

const uint32_t *spirv_definition(const struct spirv *spirv, uint32_t id)
{
    static const uint32_t NOTHING[9] = {SpvOpNop};
    return id < spirv->id_count && spirv->ids[id].definition ? spirv->ids[id].definition : NOTHING;
}

bool spirv_has_capability(const struct spirv *spirv, uint32_t capability)
{
    for (SPIRV_EACH(spirv, instruction))
        if (spirv_op(instruction) == SpvOpCapability && instruction[1] == capability)
            return true;
    return false;
}

const uint32_t *spirv_member_decoration(const struct spirv *spirv, uint32_t type, uint32_t member,
                                        SpvDecoration decoration)
{
    for (SPIRV_EACH(spirv, instruction))
        if (spirv_op(instruction) == SpvOpMemberDecorate && instruction[1] == type &&
            instruction[2] == member && instruction[3] == (uint32_t)decoration)
            return instruction;
    return NULL;
}

const char *spirv_member_name(const struct spirv *spirv, uint32_t type, uint32_t member)
{
    for (SPIRV_EACH(spirv, instruction))
        if (spirv_op(instruction) == SpvOpMemberName && instruction[1] == type &&
            instruction[2] == member)
            return (const char *)&instruction[3];
    return "?";
}

bool spirv_number(const struct spirv *spirv, uint32_t type, enum number *number)
{
    const uint32_t *definition = spirv_definition(spirv, type);
    switch (spirv_op(definition)) {
    case SpvOpTypeBool:
        *number = NUMBER_UINT32;
        return true;
    case SpvOpTypeInt:
        *number = (definition[3] ? NUMBER_INT8 : NUMBER_UINT8) + __builtin_ctz(definition[2] / 8);
        return true;
    case SpvOpTypeFloat:
        *number = definition[2] == 64   ? NUMBER_DOUBLE
                  : definition[2] == 32 ? NUMBER_FLOAT
                                        : NUMBER_HALF;
        /* A fourth word names an encoding other than IEEE's. */
        return spirv_length(definition) == 3;
    default:
        return false;
    }
}
