/* Matches a launch's arguments with the shader's bindings and push constants, and records it. */
#include <stdlib.h>

#include "device/vulkan/image.h"
#include "device/vulkan/push.h"

/* An empty buffer has no memory, but a binding needs some. Stray writes land in all of it. */
enum { NOTHING_SIZE = 64 << 10 };

union descriptor {
    VkDescriptorBufferInfo buffer;
    VkDescriptorImageInfo image;
};

static const struct shader *shader_of(const struct launch *launch)
{
    return &((const struct vulkan_kernel *)launch->kernel)->module->shader;
}

/* Whether an argument takes the next index. A sampler that does not serves an image instead. */
static bool takes_index(const struct shader *shader, const struct launch_argument *argument,
                        size_t index)
{
    if (argument->kind != LAUNCH_SAMPLER)
        return index < shader->index_count &&
               (argument->kind == LAUNCH_BUFFER || argument->kind == LAUNCH_IMAGE);
    const struct shader_binding *binding = shader_binding_at(shader, index);
    return binding && binding->kind == BINDING_SAMPLER;
}

bool vulkan_launch_may_write(const struct launch *launch, size_t argument)
{
    const struct shader *shader = shader_of(launch);
    size_t index = 0;
    for (size_t k = 0; k < argument; k++)
        index += takes_index(shader, &launch->arguments[k], index);
    const struct shader_binding *binding = shader_binding_at(shader, index);
    return binding && binding->image.is_written;
}

static bool check_kinds(const struct shader *shader, const struct launch *launch,
                        struct error *error)
{
    size_t index = 0, unbound = 0;
    bool has_images = false;
    for (size_t k = 0; k < shader->binding_count; k++)
        has_images |= !shader->bindings[k].block_count;
    for (size_t k = 0; k < launch->argument_count; k++) {
        const struct launch_argument *argument = &launch->arguments[k];
        if (argument->kind == LAUNCH_LOCAL || argument->kind == LAUNCH_TENSOR_MAP)
            return error_set(error, ERROR_REFUSED, "argument %s is of a kind that Vulkan lacks",
                             argument->name);
        has_images |= argument->kind == LAUNCH_IMAGE;
        if (takes_index(shader, argument, index))
            index++;
        else
            unbound += argument->kind == LAUNCH_IMAGE ||
                       (argument->kind == LAUNCH_BUFFER && !shader->uses_addresses);
    }
    if (launch->shared_memory)
        return error_set(error, ERROR_REFUSED, "Vulkan has no dynamic shared memory");
    return index + unbound == shader->index_count ||
           error_set(error, ERROR_REFUSED, "%s takes %zu %s argument%s, but is given %zu",
                     launch->kernel->name, shader->index_count,
                     has_images ? "buffer, image or sampler" : "buffer",
                     shader->index_count == 1 ? "" : "s", index + unbound);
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
    bool is_uniform = binding->kind == BINDING_UNIFORM;
    uint32_t limit = is_uniform ? limits->maxUniformBufferRange : limits->maxStorageBufferRange;
    if (view.size > limit)
        return error_set(error, ERROR_REFUSED,
                         "argument %s has %zu bytes, and the device's limit for a %s is %u",
                         argument->name, view.size, is_uniform ? "uniform block" : "storage buffer",
                         limit);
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

static bool describe_nothing(struct device *device, VkDescriptorBufferInfo *range,
                             struct error *error)
{
    if (!device->nothing &&
        !(device->nothing = vulkan_allocate(device, NOTHING_SIZE, MEMORY_DEVICE, error)))
        return false;
    *range = (VkDescriptorBufferInfo){device->nothing->handle, 0, 1};
    return true;
}

static bool describe(struct device *device, const struct shader_binding *binding,
                     const struct launch_argument *argument, union descriptor *descriptor,
                     struct error *error)
{
    bool is_buffer = argument->kind == LAUNCH_BUFFER;
    if (is_buffer != (binding->block_count > 0) ||
        (argument->kind == LAUNCH_IMAGE && binding->kind == BINDING_SAMPLER))
        return error_set(error, ERROR_REFUSED, "argument %s is %s, but %s at binding %u is %s",
                         argument->name, is_buffer ? "a buffer" : "an image", binding->name,
                         binding->index, binding_kind_name(binding->kind));
    if (!is_buffer)
        return vulkan_image_describe(device, binding, argument, &descriptor->image, error);
    if (!argument->view.buffer)
        return describe_nothing(device, &descriptor->buffer, error);
    return check_elements(binding, argument, error) &&
           describe_range(&device->physical.core.limits, binding, argument, &descriptor->buffer,
                          error);
}

static bool bind_descriptors(const struct device *device, const struct vulkan_batch *batch,
                             const struct vulkan_kernel *kernel,
                             const union descriptor *descriptors, struct error *error)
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
                                          vulkan_descriptor_type(shader->bindings[k].kind),
                                      .pImageInfo = &descriptors[k].image,
                                      .pBufferInfo = &descriptors[k].buffer};
        api->vkUpdateDescriptorSets(device->handle, 1, &write, 0, NULL);
    }
    api->vkCmdBindDescriptorSets(batch->buffer, VK_PIPELINE_BIND_POINT_COMPUTE, kernel->layout, 0,
                                 1, &set, 0, NULL);
    return true;
}

static bool record(struct device *device, unsigned queue, const struct launch *launch,
                   const union descriptor *descriptors, const void *scalars, struct error *error)
{
    const struct vulkan_api *api = &device->instance.api;
    struct vulkan_kernel *kernel = (struct vulkan_kernel *)launch->kernel;
    VkPipeline pipeline;
    if (!vulkan_kernel_pipeline(device, kernel, launch->block, &pipeline, error))
        return false;
    const struct vulkan_batch *batch =
        vulkan_commands_next(device, queue, kernel->module->shader.binding_count, error);
    if (!batch || !bind_descriptors(device, batch, kernel, descriptors, error))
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
    const struct shader *shader = shader_of(launch);
    char *pushed = xcalloc(((const struct vulkan_kernel *)launch->kernel)->scalars.size, 1);
    union descriptor *descriptors = xcalloc(shader->binding_count, sizeof *descriptors);
    bool done = check_kinds(shader, launch, error);
    size_t next = 0;
    for (size_t index = 0; done && index < shader->index_count; index++, next++) {
        while (!takes_index(shader, &launch->arguments[next], index))
            next++;
        const struct shader_binding *binding = shader_binding_at(shader, index);
        done = !binding || describe(device, binding, &launch->arguments[next],
                                    &descriptors[binding - shader->bindings], error);
    }
    done = done && vulkan_push_fill(launch, next, pushed, error) &&
           record(device, queue, launch, descriptors, pushed, error);
    free(descriptors);
    free(pushed);
    return done;
}
