#include "device/vulkan/interface.h"

#include <stdlib.h>

#include "device/vulkan/image.h"

static json_t *describe(enum parameter_kind kind, const char *name, struct element element)
{
    return json_pack("{s:i, s:s?, s:I}", "kind", (int)kind, "name", name, "element",
                     (json_int_t)element_to_code(element));
}

static json_t *describe_block(const struct shader *shader, const struct block *block)
{
    if (!block->member_count)
        return describe(PARAMETER_BUFFER, block->name, (struct element){0});
    const struct block_member *last = &block->members[block->member_count - 1];
    bool is_single = block->size && !block->is_array;
    bool has_members = is_single || block->stride;
    struct element element = {.size = is_single ? block->size : block->stride};
    /* The source calls a block by its instance's name. Without one, it names the block's array. */
    const char *name = block->name;
    for (uint32_t id = 0; !is_single && id < shader->spirv.id_count; id++)
        if (shader->spirv.ids[id].name == block->name && shader->spirv.ids[id].definition &&
            spirv_op(shader->spirv.ids[id].definition) == SpvOpTypeStruct)
            name = spirv_member_name(&shader->spirv, id,
                                     spirv_length(shader->spirv.ids[id].definition) - 3);
    json_t *json = describe(PARAMETER_BUFFER, name, has_members ? element : last->element);
    json_t *members = json_array();
    for (size_t k = 0; has_members && k < block->member_count; k++)
        json_array_append_new(
            members, describe(PARAMETER_SCALAR, block->members[k].name, block->members[k].element));
    json_object_set_new(json, "members", members);
    json_object_set_new(json, "is_single", json_boolean(is_single));
    return json;
}

static json_t *describe_image(const struct shader_binding *binding)
{
    struct image shape = vulkan_image_suggest(&binding->image);
    struct element pixel = {
        .size = image_pixel_size(&shape), .width = shape.channels, .number = shape.number};
    json_t *json = describe(PARAMETER_IMAGE, binding->name, pixel);
    json_object_set_new(json, "dimensions", json_integer(shape.dimensions));
    json_object_set_new(json, "is_normalized", json_boolean(shape.is_normalized));
    json_object_set_new(json, "is_read_only", json_boolean(!binding->image.is_written));
    return json;
}

static json_t *describe_binding(const struct shader *shader, size_t index)
{
    const struct shader_binding *binding = shader_binding_at(shader, index);
    if (!binding)
        return json_null();
    if (binding->kind == BINDING_SAMPLER)
        return describe(PARAMETER_SAMPLER, binding->name, (struct element){0});
    return binding->block_count ? describe_block(shader, binding->blocks) : describe_image(binding);
}

static json_t *list_arguments(const struct shader *shader, const struct shader_scalars *scalars)
{
    json_t *list = json_array();
    for (size_t k = 0; k < shader->index_count; k++)
        json_array_append_new(list, describe_binding(shader, k));
    for (size_t k = 0; k < scalars->pointer_count; k++) {
        json_t *json = describe_block(shader, &scalars->pointers[k].target);
        json_object_set_new(json, "name", json_string(scalars->pointers[k].name));
        json_array_append_new(list, json);
    }
    for (size_t k = 0; k < scalars->count; k++) {
        enum number number = scalars->fields[k].number;
        struct element element = {.size = number_info(number)->size, .width = 1, .number = number};
        json_array_append_new(list, describe(PARAMETER_SCALAR, scalars->fields[k].name, element));
    }
    return list;
}

static json_t *list_constants(const struct shader *shader)
{
    const struct spirv *spirv = &shader->spirv;
    json_t *list = json_array();
    for (uint32_t id = 0; id < spirv->id_count; id++) {
        int64_t value;
        if (!spirv->ids[id].has_constant_id ||
            !spirv_evaluate(spirv, &(struct spirv_settings){0}, id, &value))
            continue;
        int axis = 2;
        while (axis >= 0 && shader->block_ids[axis] != id)
            axis--;
        const uint32_t *type = spirv_definition(spirv, spirv_definition(spirv, id)[1]);
        json_array_append_new(list, json_pack("{s:I, s:s?, s:I, s:b, s:i}", "id",
                                              (json_int_t)spirv->ids[id].constant_id, "name",
                                              spirv->ids[id].name, "value", (json_int_t)value,
                                              "is_boolean", spirv_op(type) == SpvOpTypeBool, "axis",
                                              axis));
    }
    return list;
}

bool interface_write(const struct strbuf *code, struct strbuf *out, struct error *error)
{
    enum { SCALAR_BYTES = 4096 }; /* more than any device takes */
    struct arena arena = {0};
    struct shader shader;
    struct shader_scalars scalars = {0};
    const struct spirv_settings defaults = {0};
    const uint32_t *words = arena_copy(&arena, code->data, code->length);
    bool ok = shader_read(&arena, &shader, words + 1, words[0], error) &&
              shader_scalars(&shader, &defaults, SCALAR_BYTES, &scalars, error);
    if (ok) {
        json_t *json = json_pack(
            "{s:o, s:o, s:[III]}", "arguments", list_arguments(&shader, &scalars), "constants",
            list_constants(&shader), "block", (json_int_t)shader_block(&shader, &defaults, 0),
            (json_int_t)shader_block(&shader, &defaults, 1),
            (json_int_t)shader_block(&shader, &defaults, 2));
        char *text = json_dumps(json, JSON_COMPACT);
        strbuf_puts(out, text ? text : "");
        free(text);
        json_decref(json);
    }
    arena_release(&arena);
    return ok;
}
