#include "device/vulkan/shader.h"

const struct shader_binding *shader_binding_at(const struct shader *shader, size_t index)
{
    for (size_t k = 0; k < shader->binding_count; k++)
        if (shader->bindings[k].index == index)
            return &shader->bindings[k];
    return NULL;
}

static bool add_binding(struct shader *shader, const uint32_t *variable, struct error *error)
{
    struct shader_binding binding;
    if (!binding_read(shader->arena, &shader->spirv, variable, &binding, error))
        return false;
    const struct shader_binding *first = shader_binding_at(shader, binding.index);
    if (first)
        return binding_add_alias(shader->arena, (struct shader_binding *)first, &binding, error);
    ARENA_PUSH(shader->arena, shader->bindings, shader->binding_count, binding);
    if (binding.index >= shader->index_count)
        shader->index_count = (size_t)binding.index + 1;
    return true;
}

static bool read_variable(struct shader *shader, const uint32_t *variable, struct error *error)
{
    switch (variable[3]) {
    case SpvStorageClassPushConstant:
        shader->push_type = spirv_variable_type(&shader->spirv, variable);
        return true;
    case SpvStorageClassUniformConstant:
    case SpvStorageClassUniform:
    case SpvStorageClassStorageBuffer:
        return add_binding(shader, variable, error);
    default:
        return true;
    }
}

/* The WorkgroupSize built-in comes after the execution modes, and overrides them. */
static void read_block(struct shader *shader, const uint32_t *instruction)
{
    SpvOp op = spirv_op(instruction);
    for (int axis = 0; axis < 3; axis++) {
        if (op == SpvOpExecutionMode && instruction[2] == SpvExecutionModeLocalSize) {
            shader->block[axis] = instruction[3 + axis];
        } else if (op == SpvOpExecutionModeId && instruction[2] == SpvExecutionModeLocalSizeId) {
            shader->block_ids[axis] = instruction[3 + axis];
            shader->has_local_size_id = true;
        } else if (op == SpvOpDecorate && instruction[2] == SpvDecorationBuiltIn &&
                   instruction[3] == SpvBuiltInWorkgroupSize) {
            shader->block_ids[axis] = spirv_definition(&shader->spirv, instruction[1])[3 + axis];
        }
    }
}

bool shader_read(struct arena *arena, struct shader *shader, const uint32_t *words, size_t count,
                 struct error *error)
{
    *shader = (struct shader){.arena = arena};
    if (!spirv_index(arena, &shader->spirv, words, count, error))
        return false;
    shader->uses_addresses =
        spirv_has_capability(&shader->spirv, SpvCapabilityPhysicalStorageBufferAddresses);
    for (SPIRV_EACH(&shader->spirv, instruction)) {
        read_block(shader, instruction);
        if (spirv_op(instruction) == SpvOpVariable && !read_variable(shader, instruction, error))
            return false;
    }
    return true;
}

/* 0 if there is no such constant. */
static uint32_t constant_type(const struct spirv *spirv, uint32_t constant_id)
{
    for (uint32_t id = 0; id < spirv->id_count; id++)
        if (spirv->ids[id].has_constant_id && spirv->ids[id].constant_id == constant_id)
            return spirv_definition(spirv, id)[1];
    return 0;
}

bool shader_specialize(const struct shader *shader, struct spirv_settings *settings, uint32_t id,
                       struct value value, struct error *error)
{
    uint32_t type = constant_type(&shader->spirv, id);
    enum number number;
    if (!spirv_number(&shader->spirv, type, &number))
        return error_set(error, ERROR_REFUSED,
                         "the shader has no specialization constant with id %u", id);
    if (spirv_find_setting(settings, id))
        return error_set(error, ERROR_REFUSED, "specialization constant %u is given twice", id);
    struct spirv_setting setting = {.id = id, .size = number_info(number)->size};
    if (!number_store(number, value, &setting.bits, error)) {
        error->kind = ERROR_REFUSED;
        return error_prefix(error, "specialization constant %u: ", id);
    }
    if (spirv_op(spirv_definition(&shader->spirv, type)) == SpvOpTypeBool)
        setting.bits = setting.bits != 0;
    ARRAY_PUSH(settings->items, settings->count, setting);
    return true;
}

bool shader_block_is_free(const struct shader *shader, const struct spirv_settings *settings,
                          int axis, uint32_t *id)
{
    const struct spirv_id *about = &shader->spirv.ids[shader->block_ids[axis]];
    *id = about->constant_id;
    return about->has_constant_id && !spirv_find_setting(settings, *id);
}

int64_t shader_block(const struct shader *shader, const struct spirv_settings *settings, int axis)
{
    int64_t extent;
    if (!shader->block_ids[axis])
        return shader->block[axis];
    return spirv_evaluate(&shader->spirv, settings, shader->block_ids[axis], &extent) ? extent : 0;
}

/* Far past any device's limit, and too small for a product with an array's length to overflow. */
static const uint64_t SIZE_CEILING = INT32_MAX;

struct extent {
    uint64_t size, alignment;
};

static uint64_t round_up(uint64_t size, uint64_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

/* 0 unless it can be worked out, and is positive. */
static uint64_t array_length(const struct spirv *spirv, const struct spirv_settings *settings,
                             const uint32_t *array)
{
    int64_t length;
    if (!spirv_evaluate(spirv, settings, array[3], &length) || length <= 0)
        return 0;
    return (uint64_t)length < SIZE_CEILING ? (uint64_t)length : SIZE_CEILING;
}

static void extent_append(struct extent *whole, struct extent part)
{
    whole->size = round_up(whole->size, part.alignment) + part.size;
    if (part.alignment > whole->alignment)
        whole->alignment = part.alignment;
}

static struct extent extent_repeat(struct extent element, uint64_t count)
{
    uint64_t size = round_up(element.size, element.alignment) * count;
    return (struct extent){size < SIZE_CEILING ? size : SIZE_CEILING, element.alignment};
}

/* By the std430 rules, which bound what a driver may spend on shared variables. */
static struct extent type_extent(const struct spirv *spirv, const struct spirv_settings *settings,
                                 uint32_t type)
{
    const uint32_t *definition = spirv_definition(spirv, type);
    struct extent extent = {0, 1};
    enum number number;
    switch (spirv_op(definition)) {
    case SpvOpTypeVector:
        extent = type_extent(spirv, settings, definition[2]);
        return (struct extent){extent.size * definition[3],
                               extent.size * round_up(definition[3], 2)};
    case SpvOpTypeMatrix:
        return extent_repeat(type_extent(spirv, settings, definition[2]), definition[3]);
    case SpvOpTypeArray:
        extent = type_extent(spirv, settings, definition[2]);
        if (spirv->ids[type].array_stride)
            extent = (struct extent){spirv->ids[type].array_stride, 1};
        return extent_repeat(extent, array_length(spirv, settings, definition));
    case SpvOpTypeStruct:
        for (uint32_t word = 2; word < spirv_length(definition); word++)
            extent_append(&extent, type_extent(spirv, settings, definition[word]));
        return extent_repeat(extent, 1);
    default:
        extent.size = spirv_number(spirv, type, &number) ? number_info(number)->size : 8;
        return (struct extent){extent.size, extent.size};
    }
}

bool shader_shared_memory(const struct shader *shader, const struct spirv_settings *settings,
                          uint64_t *bytes, struct error *error)
{
    const struct spirv *spirv = &shader->spirv;
    struct extent total = {0, 1};
    for (SPIRV_EACH(spirv, instruction)) {
        SpvOp op = spirv_op(instruction);
        if (op == SpvOpTypeArray && !array_length(spirv, settings, instruction))
            return error_set(error, ERROR_REFUSED,
                             "the specialization constants give an array no positive length");
        if (op != SpvOpVariable || instruction[3] != SpvStorageClassWorkgroup)
            continue;
        uint32_t type = spirv_variable_type(spirv, instruction);
        struct extent extent = type_extent(spirv, settings, type);
        /* Shared blocks all start at the same address. */
        if (!spirv->ids[type].is_block)
            extent_append(&total, extent);
        else if (extent.size > total.size)
            total = extent;
    }
    *bytes = total.size;
    return true;
}

struct flattening {
    struct arena *arena;
    const struct spirv *spirv;
    const struct spirv_settings *settings;
    uint32_t size_limit;
    struct shader_scalars *scalars;
    struct error *error;
};

/* Where a part of the push-constant block lies, and how the matrices in it are laid out. */
struct place {
    const char *name;
    uint64_t offset;
    uint32_t matrix_stride;
    bool row_major;
};

static bool flatten(const struct flattening *flat, uint32_t type, struct place place);

static bool take_room(const struct flattening *flat, struct place place, size_t size)
{
    uint64_t end = round_up(place.offset + size, 4);
    if (end > flat->size_limit)
        return error_set(flat->error, ERROR_REFUSED,
                         "push constant %s ends past the device's limit of %u bytes for scalar "
                         "arguments",
                         place.name, flat->size_limit);
    if (end > flat->scalars->size)
        flat->scalars->size = (uint32_t)end;
    return true;
}

static bool flatten_number(const struct flattening *flat, uint32_t type, struct place place)
{
    struct shader_field field = {.name = place.name, .offset = (uint32_t)place.offset};
    if (!spirv_number(flat->spirv, type, &field.number))
        return error_set(flat->error, ERROR_REFUSED,
                         "push constant %s has a type that no argument can give", place.name);
    ARENA_PUSH(flat->arena, flat->scalars->fields, flat->scalars->count, field);
    return take_room(flat, place, number_info(field.number)->size);
}

static bool flatten_pointer(const struct flattening *flat, uint32_t target, struct place place)
{
    const char *name = flat->spirv->ids[target].name;
    struct shader_pointer pointer = {
        place.name, (uint32_t)place.offset,
        block_describe(flat->arena, flat->spirv, target, name ? name : "?")};
    ARENA_PUSH(flat->arena, flat->scalars->pointers, flat->scalars->pointer_count, pointer);
    return take_room(flat, place, sizeof(uint64_t));
}

static bool flatten_items(const struct flattening *flat, uint32_t type, uint64_t count,
                          uint64_t stride, struct place place)
{
    for (uint64_t k = 0; k < count; k++, place.offset += stride)
        if (!flatten(flat, type, place))
            return false;
    return true;
}

static bool flatten_members(const struct flattening *flat, uint32_t type, struct place place)
{
    const struct spirv *spirv = flat->spirv;
    const uint32_t *definition = spirv_definition(spirv, type);
    for (uint32_t member = 0; member + 2 < spirv_length(definition); member++) {
        const uint32_t *offset = spirv_member_decoration(spirv, type, member, SpvDecorationOffset);
        const uint32_t *stride =
            spirv_member_decoration(spirv, type, member, SpvDecorationMatrixStride);
        struct place inner = {
            .name = place.name ? place.name : spirv_member_name(spirv, type, member),
            .offset = place.offset + (offset ? offset[4] : 0),
            .matrix_stride = stride ? stride[4] : 0,
            .row_major =
                stride && spirv_member_decoration(spirv, type, member, SpvDecorationRowMajor)};
        if (!flatten(flat, definition[2 + member], inner))
            return false;
    }
    return true;
}

static bool flatten(const struct flattening *flat, uint32_t type, struct place place)
{
    const struct spirv *spirv = flat->spirv;
    const uint32_t *definition = spirv_definition(spirv, type);
    uint64_t stride = place.matrix_stride;
    switch (spirv_op(definition)) {
    case SpvOpTypeStruct:
        return flatten_members(flat, type, place);
    case SpvOpTypeArray:
        return flatten_items(flat, definition[2], array_length(spirv, flat->settings, definition),
                             spirv->ids[type].array_stride, place);
    case SpvOpTypeMatrix:
        if (place.row_major)
            stride =
                type_extent(spirv, flat->settings, spirv_definition(spirv, definition[2])[2]).size;
        return flatten_items(flat, definition[2], definition[3], stride, place);
    case SpvOpTypeVector:
        if (!place.row_major)
            stride = type_extent(spirv, flat->settings, definition[2]).size;
        return flatten_items(flat, definition[2], definition[3], stride, place);
    case SpvOpTypePointer:
        return flatten_pointer(flat, definition[3], place);
    default:
        return flatten_number(flat, type, place);
    }
}

bool shader_scalars(const struct shader *shader, const struct spirv_settings *settings,
                    uint32_t size_limit, struct shader_scalars *scalars, struct error *error)
{
    *scalars = (struct shader_scalars){0};
    struct flattening flat = {shader->arena, &shader->spirv, settings, size_limit, scalars, error};
    return !shader->push_type || flatten_members(&flat, shader->push_type, (struct place){0});
}
