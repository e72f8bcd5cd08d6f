/* Works out specialization constants as a driver would, since they size arrays and blocks. */
#include "device/vulkan/spirv.h"

struct evaluation {
    const struct spirv *spirv;
    const struct spirv_settings *settings;
    bool failed;
};

/* A constant as unsigned and as signed. In SPIR-V the operation picks one, and not the type. */
struct integer {
    uint64_t bits;
    int64_t value;
};

static struct integer evaluate(struct evaluation *evaluation, uint32_t id, uint32_t component);

const struct spirv_setting *spirv_find_setting(const struct spirv_settings *settings, uint32_t id)
{
    for (size_t k = 0; k < settings->count; k++)
        if (settings->items[k].id == id)
            return &settings->items[k];
    return NULL;
}

static uint64_t fail(struct evaluation *evaluation)
{
    evaluation->failed = true;
    return 0;
}

static uint64_t divide(struct evaluation *evaluation, SpvOp op, struct integer a, struct integer b)
{
    if (b.bits == 0 || (a.value == INT64_MIN && b.value == -1))
        return fail(evaluation);
    if (op == SpvOpUDiv || op == SpvOpUMod)
        return op == SpvOpUDiv ? a.bits / b.bits : a.bits % b.bits;
    if (op == SpvOpSDiv)
        return (uint64_t)(a.value / b.value);
    int64_t remainder = a.value % b.value;
    if (op == SpvOpSMod && remainder && (remainder < 0) != (b.value < 0))
        remainder += b.value;
    return (uint64_t)remainder;
}

static uint64_t combine(struct evaluation *evaluation, SpvOp op, struct integer a, struct integer b)
{
    switch (op) {
    case SpvOpIAdd:
        return a.bits + b.bits;
    case SpvOpISub:
        return a.bits - b.bits;
    case SpvOpIMul:
        return a.bits * b.bits;
    case SpvOpUDiv:
    case SpvOpSDiv:
    case SpvOpUMod:
    case SpvOpSRem:
    case SpvOpSMod:
        return divide(evaluation, op, a, b);
    case SpvOpShiftLeftLogical:
        return a.bits << b.bits % 64;
    case SpvOpShiftRightLogical:
        return a.bits >> b.bits % 64;
    case SpvOpShiftRightArithmetic:
        return (uint64_t)(a.value >> b.bits % 64);
    case SpvOpBitwiseOr:
    case SpvOpLogicalOr:
        return a.bits | b.bits;
    case SpvOpBitwiseAnd:
    case SpvOpLogicalAnd:
        return a.bits & b.bits;
    case SpvOpBitwiseXor:
        return a.bits ^ b.bits;
    case SpvOpIEqual:
    case SpvOpLogicalEqual:
        return a.bits == b.bits;
    case SpvOpINotEqual:
    case SpvOpLogicalNotEqual:
        return a.bits != b.bits;
    case SpvOpULessThan:
        return a.bits < b.bits;
    case SpvOpSLessThan:
        return a.value < b.value;
    case SpvOpUGreaterThan:
        return a.bits > b.bits;
    case SpvOpSGreaterThan:
        return a.value > b.value;
    case SpvOpULessThanEqual:
        return a.bits <= b.bits;
    case SpvOpSLessThanEqual:
        return a.value <= b.value;
    case SpvOpUGreaterThanEqual:
        return a.bits >= b.bits;
    case SpvOpSGreaterThanEqual:
        return a.value >= b.value;
    default:
        return fail(evaluation);
    }
}

static uint64_t shuffle(struct evaluation *evaluation, const uint32_t *operands, uint32_t component)
{
    const struct spirv *spirv = evaluation->spirv;
    uint32_t first_count = spirv_definition(spirv, spirv_definition(spirv, operands[0])[1])[3];
    uint32_t chosen = operands[2 + component];
    return chosen < first_count ? evaluate(evaluation, operands[0], chosen).bits
                                : evaluate(evaluation, operands[1], chosen - first_count).bits;
}

static uint64_t operate(struct evaluation *evaluation, const uint32_t *instruction,
                        uint32_t component)
{
    SpvOp op = (SpvOp)instruction[3];
    const uint32_t *operands = &instruction[4];
    uint32_t operand_count = spirv_length(instruction) - 4;
    if (op == SpvOpVectorShuffle)
        return shuffle(evaluation, operands, component);
    if (op == SpvOpCompositeExtract)
        return operand_count == 2 ? evaluate(evaluation, operands[0], operands[1]).bits
                                  : fail(evaluation);
    struct integer a = evaluate(evaluation, operands[0], component);
    switch (op) {
    case SpvOpSConvert:
        return (uint64_t)a.value;
    case SpvOpUConvert:
        return a.bits;
    case SpvOpSNegate:
        return -a.bits;
    case SpvOpNot:
        return ~a.bits;
    case SpvOpLogicalNot:
        return !a.bits;
    case SpvOpSelect:
        return evaluate(evaluation, operands[a.bits ? 1 : 2], component).bits;
    default:
        return operand_count == 2
                   ? combine(evaluation, op, a, evaluate(evaluation, operands[1], component))
                   : fail(evaluation);
    }
}

static uint64_t evaluate_bits(struct evaluation *evaluation, uint32_t id, uint32_t component)
{
    const struct spirv_id *about = &evaluation->spirv->ids[id];
    const struct spirv_setting *setting =
        about->has_constant_id ? spirv_find_setting(evaluation->settings, about->constant_id)
                               : NULL;
    if (setting)
        return setting->bits;
    const uint32_t *instruction = spirv_definition(evaluation->spirv, id);
    uint32_t length = spirv_length(instruction);
    switch (spirv_op(instruction)) {
    case SpvOpConstantTrue:
    case SpvOpSpecConstantTrue:
        return 1;
    case SpvOpConstantFalse:
    case SpvOpSpecConstantFalse:
    case SpvOpConstantNull:
        return 0;
    case SpvOpConstant:
    case SpvOpSpecConstant:
        return instruction[3] | (length > 4 ? (uint64_t)instruction[4] << 32 : 0);
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
        return component < length - 3 ? evaluate(evaluation, instruction[3 + component], 0).bits
                                      : fail(evaluation);
    case SpvOpSpecConstantOp:
        return operate(evaluation, instruction, component);
    default:
        return fail(evaluation);
    }
}

/* The type of a constant, or of its components. */
static bool component_number(const struct spirv *spirv, uint32_t id, uint32_t component,
                             enum number *number)
{
    uint32_t type = spirv_definition(spirv, id)[1];
    const uint32_t *definition = spirv_definition(spirv, type);
    if (spirv_op(definition) == SpvOpTypeVector || spirv_op(definition) == SpvOpTypeArray)
        type = definition[2];
    else if (spirv_op(definition) == SpvOpTypeStruct)
        type = definition[2 + component];
    return spirv_number(spirv, type, number) && !number_is_real(*number);
}

static struct integer evaluate(struct evaluation *evaluation, uint32_t id, uint32_t component)
{
    enum number number;
    if (!component_number(evaluation->spirv, id, component, &number))
        return (struct integer){fail(evaluation), 0};
    unsigned unused = 64 - 8 * number_info(number)->size;
    uint64_t high = evaluate_bits(evaluation, id, component) << unused;
    return (struct integer){high >> unused, (int64_t)high >> unused};
}

bool spirv_evaluate(const struct spirv *spirv, const struct spirv_settings *settings, uint32_t id,
                    int64_t *value)
{
    struct evaluation evaluation = {spirv, settings, false};
    *value = evaluate(&evaluation, id, 0).value;
    return !evaluation.failed;
}
