/* Matches a launch's arguments with the shader's buffers and push constants, and records it. */
#include <stdlib.h>
#include <string.h>

#include "device/vulkan/kernel.h"

/* The push-constant block as it fills. An argument takes as many fields as it has numbers. */
struct packing {
    const struct vulkan_kernel *kernel;
    size_t next;
    char *bytes;
};

static size_t field_size(const struct shader_field *field)
{
    return number_info(field->number)->size;
}

static bool refuse_extra(const struct packing *packing, const struct launch_argument *argument,
                         struct error *error)
{
    return error_set(error, ERROR_REFUSED, "the push constants of %s have no room for argument %s",
                     packing->kernel->base.name, argument->name);
}

/* Signed and unsigned fit each other. Reals must be of one type: half is as wide as bfloat16. */
static bool number_fits(enum number given, enum number declared)
{
    if (number_is_real(given) || number_is_real(declared))
        return given == declared;
    return number_info(given)->size == number_info(declared)->size;
}

static bool pack_lanes(struct packing *packing, const struct launch_argument *argument,
                       struct error *error)
{
    const struct shader_scalars *scalars = &packing->kernel->scalars;
    for (size_t k = 0; k < argument->type->lane_count; k++) {
        if (packing->next == scalars->count)
            return refuse_extra(packing, argument, error);
        const struct lane *lane = &argument->type->lanes[k];
        const struct shader_field *field = &scalars->fields[packing->next++];
        if (!number_fits(lane->number, field->number))
            return error_set(error, ERROR_REFUSED,
                             "argument %s gives %s, but push constant %s of %s takes %s",
                             argument->name, number_info(lane->number)->name, field->name,
                             packing->kernel->base.name, number_info(field->number)->name);
        memcpy(packing->bytes + field->offset, (const char *)argument->bytes + lane->offset,
               field_size(field));
    }
    return true;
}

/* Bytes of no stated type are laid out as the shader has them, and end with a field or padding. */
static bool pack_bytes(struct packing *packing, const struct launch_argument *argument,
                       struct error *error)
{
    const struct shader_scalars *scalars = &packing->kernel->scalars;
    if (packing->next == scalars->count)
        return refuse_extra(packing, argument, error);
    const struct shader_field *first = &scalars->fields[packing->next];
    size_t used = 0, widest = 0;
    for (; packing->next < scalars->count; packing->next++) {
        const struct shader_field *field = &scalars->fields[packing->next];
        size_t size = field_size(field);
        if (field->offset < first->offset || field->offset - first->offset + size > argument->size)
            break;
        used = field->offset - first->offset + size;
        widest = size > widest ? size : widest;
    }
    if (!widest || argument->size - used >= widest || argument->size % widest)
        return error_set(error, ERROR_REFUSED,
                         "argument %s has %zu bytes, which do not fit push constant %s of %s",
                         argument->name, argument->size, first->name, packing->kernel->base.name);
    memcpy(packing->bytes + first->offset, argument->bytes, used);
    return true;
}

static bool pack_scalars(struct packing *packing, const struct launch *launch, struct error *error)
{
    const struct shader_scalars *scalars = &packing->kernel->scalars;
    for (size_t k = 0; k < launch->argument_count; k++) {
        const struct launch_argument *argument = &launch->arguments[k];
        if (argument->kind == LAUNCH_SCALAR &&
            !(argument->type ? pack_lanes : pack_bytes)(packing, argument, error))
            return false;
    }
    return packing->next == scalars->count ||
           error_set(error, ERROR_REFUSED, "no scalar argument is left for push constant %s of %s",
                     scalars->fields[packing->next].name, launch->kernel->name);
}

static bool check_kinds(const struct shader *shader, const struct launch *launch,
                        struct error *error)
{
    size_t buffers = 0;
    for (size_t k = 0; k < launch->argument_count; k++) {
        const struct launch_argument *argument = &launch->arguments[k];
        if (argument->kind != LAUNCH_BUFFER && argument->kind != LAUNCH_SCALAR)
            return error_set(error, ERROR_REFUSED,
                             "argument %s is neither a buffer nor a scalar, as Vulkan needs",
                             argument->name);
        buffers += argument->kind == LAUNCH_BUFFER;
    }
    if (launch->shared_memory)
        return error_set(error, ERROR_REFUSED, "Vulkan has no dynamic shared memory");
    return buffers == shader->buffer_count ||
           error_set(error, ERROR_REFUSED, "%s takes %zu buffer argument%s, but is given %zu",
                     launch->kernel->name, shader->buffer_count,
                     shader->buffer_count == 1 ? "" : "s", buffers);
}

static const struct launch_argument *buffer_argument(const struct launch *launch, uint32_t index)
{
    const struct launch_argument *argument = launch->arguments;
    while (argument->kind != LAUNCH_BUFFER || index-- > 0)
        argument++;
    return argument;
}

/* Aliases are how a shader reinterprets a buffer, so it is enough that one of them fits. */
static bool check_elements(const struct shader_binding *binding,
                           const struct launch_argument *argument, struct error *error)
{
    if (!argument->type || argument->is_reinterpreted)
        return true;
    struct strbuf instead = {0};
    bool fits = false;
    for (size_t k = 0; !fits && k < binding->block_count; k++) {
        strbuf_printf(&instead, "%sblock %s at binding %u ", k ? ", and " : "",
                      binding->blocks[k].name, binding->index);
        fits =
            block_takes_buffer(&binding->blocks[k], argument->type, argument->view.size, &instead);
    }
    if (!fits)
        launch_refuse_elements(argument, strbuf_text(&instead), error);
    strbuf_release(&instead);
    return fits;
}

static bool describe_range(const VkPhysicalDeviceLimits *limits,
                           const struct shader_binding *binding,
                           const struct launch_argument *argument, VkDescriptorBufferInfo *range,
                           struct error *error)
{
    struct view view = argument->view;
    uint32_t limit =
        binding->is_uniform ? limits->maxUniformBufferRange : limits->maxStorageBufferRange;
    if (view.size > limit)
        return error_set(error, ERROR_REFUSED,
                         "argument %s has %zu bytes, and the device's limit for a %s is %u",
                         argument->name, view.size,
                         binding->is_uniform ? "uniform block" : "storage buffer", limit);
    size_t size = view.size + (binding->is_measured ? 0 : view.slack);
    *range =
        (VkDescriptorBufferInfo){view.buffer->handle, view.offset, size < limit ? size : limit};
    /* A range cannot be empty. One byte holds no element of any but a byte array. */
    if (size == 0) {
        range->range = 1;
        if (view.offset == view.buffer->size)
            range->offset = 0;
    }
    return true;
}

static bool bind_buffers(const struct device *device, const struct vulkan_batch *batch,
                         const struct vulkan_kernel *kernel, const VkDescriptorBufferInfo *ranges,
                         struct error *error)
{
    const struct vulkan_api *api = &device->instance.api;
    const struct shader *shader = &kernel->module->shader;
    if (shader->binding_count == 0)
        return true;
    VkDescriptorSetAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorPool = batch->descriptors,
                                        .descriptorSetCount = 1,
                                        .pSetLayouts = &kernel->module->set_layout};
    VkDescriptorSet set;
    if (!vulkan_check(api->vkAllocateDescriptorSets(device->handle, &info, &set),
                      "bind the shader's buffers", error))
        return false;
    for (size_t k = 0; k < shader->binding_count; k++) {
        VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = set,
                                      .dstBinding = shader->bindings[k].index,
                                      .descriptorCount = 1,
                                      .descriptorType =
                                          vulkan_descriptor_type(&shader->bindings[k]),
                                      .pBufferInfo = &ranges[k]};
        api->vkUpdateDescriptorSets(device->handle, 1, &write, 0, NULL);
    }
    api->vkCmdBindDescriptorSets(batch->buffer, VK_PIPELINE_BIND_POINT_COMPUTE, kernel->layout, 0,
                                 1, &set, 0, NULL);
    return true;
}

static bool record(struct device *device, unsigned queue, const struct launch *launch,
                   const VkDescriptorBufferInfo *ranges, const void *scalars, struct error *error)
{
    const struct vulkan_api *api = &device->instance.api;
    struct vulkan_kernel *kernel = (struct vulkan_kernel *)launch->kernel;
    VkPipeline pipeline;
    if (!vulkan_kernel_pipeline(device, kernel, launch->block, &pipeline, error))
        return false;
    const struct vulkan_batch *batch =
        vulkan_commands_next(device, queue, kernel->module->shader.binding_count, error);
    if (!batch || !bind_buffers(device, batch, kernel, ranges, error))
        return false;
    api->vkCmdBindPipeline(batch->buffer, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    if (kernel->scalars.size)
        api->vkCmdPushConstants(batch->buffer, kernel->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                kernel->scalars.size, scalars);
    api->vkCmdDispatch(batch->buffer, (uint32_t)launch->grid[0], (uint32_t)launch->grid[1],
                       (uint32_t)launch->grid[2]);
    return true;
}

bool vulkan_launch(struct device *device, unsigned queue, const struct launch *launch,
                   struct error *error)
{
    const struct vulkan_kernel *kernel = (const struct vulkan_kernel *)launch->kernel;
    const struct shader *shader = &kernel->module->shader;
    struct packing packing = {.kernel = kernel, .bytes = xcalloc(kernel->scalars.size, 1)};
    VkDescriptorBufferInfo *ranges = xcalloc(shader->binding_count, sizeof *ranges);
    bool done = check_kinds(shader, launch, error) && pack_scalars(&packing, launch, error);
    for (size_t k = 0; done && k < shader->binding_count; k++) {
        const struct shader_binding *binding = &shader->bindings[k];
        const struct launch_argument *argument = buffer_argument(launch, binding->index);
        done = check_elements(binding, argument, error) &&
               describe_range(&device->physical.core.limits, binding, argument, &ranges[k], error);
    }
    done = done && record(device, queue, launch, ranges, packing.bytes, error);
    free(ranges);
    free(packing.bytes);
    return done;
}
