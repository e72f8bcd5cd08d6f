#include "device/vulkan/binding.h"

const char *binding_kind_name(enum binding_kind kind)
{
    static const char *const NAMES[] = {[BINDING_BUFFER] = "a buffer",
                                        [BINDING_UNIFORM] = "a uniform block",
                                        [BINDING_SAMPLED_IMAGE] = "a texture",
                                        [BINDING_COMBINED_IMAGE] = "an image with a sampler",
                                        [BINDING_STORAGE_IMAGE] = "a storage image",
                                        [BINDING_SAMPLER] = "a sampler"};
    return NAMES[kind];
}

/* The words of OpTypeImage. */
enum { CHANNEL_TYPE = 2, DIMENSION, IS_DEPTH, IS_ARRAYED, IS_MULTISAMPLED, USE, FORMAT };
enum { USE_AS_STORAGE = 2 };

/* A load through a function's parameter may be of any variable of that type. */
static bool may_load(const struct spirv *spirv, uint32_t id, const uint32_t *variable)
{
    const uint32_t *load = spirv_definition(spirv, id);
    if (spirv_op(load) != SpvOpLoad || load[1] != spirv_variable_type(spirv, variable))
        return false;
    return load[3] == variable[2] || spirv_op(spirv_definition(spirv, load[3])) != SpvOpVariable;
}

static bool is_plain_sampling(const uint32_t *instruction)
{
    const uint32_t offsets = SpvImageOperandsConstOffsetMask | SpvImageOperandsOffsetMask |
                             SpvImageOperandsConstOffsetsMask;
    SpvOp op = spirv_op(instruction);
    uint32_t operands = op == SpvOpImageGather ? 6 : 5;
    return (op == SpvOpImageSampleExplicitLod || op == SpvOpImageGather) &&
           (spirv_length(instruction) <= operands || !(instruction[operands] & offsets));
}

static void note_sampling(const struct spirv *spirv, const uint32_t *variable,
                          struct shader_image *image)
{
    for (SPIRV_EACH(spirv, instruction)) {
        SpvOp op = spirv_op(instruction);
        if (op < SpvOpImageSampleImplicitLod || op > SpvOpImageDrefGather || op == SpvOpImageFetch)
            continue;
        const uint32_t *source = spirv_definition(spirv, instruction[3]);
        if (spirv_op(source) == SpvOpSampledImage
                ? !may_load(spirv, source[3], variable) && !may_load(spirv, source[4], variable)
                : !may_load(spirv, instruction[3], variable))
            continue;
        const uint32_t *type = spirv_definition(spirv, spirv_definition(spirv, source[1])[2]);
        image->is_sampled = true;
        image->samples_integers |=
            spirv_op(spirv_definition(spirv, type[CHANNEL_TYPE])) == SpvOpTypeInt;
        image->needs_normalized |= type[DIMENSION] == SpvDim3D || !is_plain_sampling(instruction);
    }
}

static bool read_image(const struct spirv *spirv, const uint32_t *variable, const uint32_t *type,
                       struct shader_binding *binding, struct error *error)
{
    const struct spirv_id *about = &spirv->ids[variable[2]];
    struct shader_image *image = &binding->image;
    if (spirv_op(type) == SpvOpTypeSampledImage) {
        binding->kind = BINDING_COMBINED_IMAGE;
        type = spirv_definition(spirv, type[2]);
    } else {
        binding->kind = type[USE] == USE_AS_STORAGE ? BINDING_STORAGE_IMAGE : BINDING_SAMPLED_IMAGE;
    }
    if (type[DIMENSION] > SpvDim3D || type[IS_DEPTH] == 1 || type[IS_ARRAYED] ||
        type[IS_MULTISAMPLED] || !spirv_number(spirv, type[CHANNEL_TYPE], &image->number))
        return error_set(error, ERROR_REFUSED,
                         "no argument can be bound to %s, which is not a plain 1D, 2D or 3D image",
                         binding->name);
    image->dimensions = type[DIMENSION] - SpvDim1D + 1;
    image->format = (SpvImageFormat)type[FORMAT];
    image->is_read = binding->kind == BINDING_STORAGE_IMAGE && !about->is_write_only;
    image->is_written = binding->kind == BINDING_STORAGE_IMAGE && !about->is_read_only;
    note_sampling(spirv, variable, image);
    return true;
}

bool binding_read(struct arena *arena, const struct spirv *spirv, const uint32_t *variable,
                  struct shader_binding *binding, struct error *error)
{
    uint32_t type_id = spirv_variable_type(spirv, variable);
    const struct spirv_id *about = &spirv->ids[variable[2]], *type = &spirv->ids[type_id];
    /* A block may have no name of its own, only its type's. */
    const char *name = about->name && *about->name ? about->name : type->name;
    *binding = (struct shader_binding){about->binding, .name = name ? name : "a variable",
                                       .is_measured = about->is_measured};
    if (about->set != 0)
        return error_set(error, ERROR_REFUSED, "%s is in set %u, but arguments are bound in set 0",
                         binding->name, about->set);
    const uint32_t *definition = spirv_definition(spirv, type_id);
    if (spirv_op(definition) == SpvOpTypeImage || spirv_op(definition) == SpvOpTypeSampledImage)
        return read_image(spirv, variable, definition, binding, error);
    if (spirv_op(definition) == SpvOpTypeSampler) {
        binding->kind = BINDING_SAMPLER;
        note_sampling(spirv, variable, &binding->image);
        return true;
    }
    if (!type->is_block && !type->is_buffer_block)
        return error_set(error, ERROR_REFUSED,
                         "no argument can be bound to %s, which is not a single buffer, uniform "
                         "block, image or sampler",
                         binding->name);
    binding->kind =
        variable[3] == SpvStorageClassUniform && type->is_block ? BINDING_UNIFORM : BINDING_BUFFER;
    ARENA_PUSH(arena, binding->blocks, binding->block_count,
               block_describe(arena, spirv, type_id, binding->name));
    return true;
}

bool binding_add_alias(struct arena *arena, struct shader_binding *binding,
                       const struct shader_binding *alias, struct error *error)
{
    if (alias->kind != binding->kind)
        return error_set(error, ERROR_REFUSED,
                         "binding %u is both %s and %s, so no argument fits it", binding->index,
                         binding_kind_name(binding->kind), binding_kind_name(alias->kind));
    if (!alias->block_count)
        return error_set(error, ERROR_REFUSED,
                         "%s and %s share binding %u, which only blocks may do", binding->name,
                         alias->name, binding->index);
    binding->is_measured |= alias->is_measured;
    ARENA_PUSH(arena, binding->blocks, binding->block_count, alias->blocks[0]);
    return true;
}
