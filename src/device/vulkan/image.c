#include "device/vulkan/image.h"

#include <inttypes.h>
#include <stdlib.h>

/* clang-format off */
#define FORMATS_OF(number, is_normalized, bits, kind, spirv, glsl)                                 \
    {number, is_normalized, 1, VK_FORMAT_R##bits##_##kind,                                         \
     SpvImageFormatR##bits##spirv, "r" #bits glsl},                                                \
    {number, is_normalized, 2, VK_FORMAT_R##bits##G##bits##_##kind,                                \
     SpvImageFormatRg##bits##spirv, "rg" #bits glsl},                                              \
    {number, is_normalized, 4, VK_FORMAT_R##bits##G##bits##B##bits##A##bits##_##kind,              \
     SpvImageFormatRgba##bits##spirv, "rgba" #bits glsl}
/* clang-format on */

static const struct vulkan_format {
    enum number number;
    bool is_normalized;
    unsigned channels;
    VkFormat vulkan;
    SpvImageFormat spirv;
    const char *name; /* in a shader's layout */
} FORMATS[] = {
    FORMATS_OF(NUMBER_FLOAT, false, 32, SFLOAT, f, "f"),
    FORMATS_OF(NUMBER_HALF, false, 16, SFLOAT, f, "f"),
    FORMATS_OF(NUMBER_INT8, false, 8, SINT, i, "i"),
    FORMATS_OF(NUMBER_INT16, false, 16, SINT, i, "i"),
    FORMATS_OF(NUMBER_INT32, false, 32, SINT, i, "i"),
    FORMATS_OF(NUMBER_UINT8, false, 8, UINT, ui, "ui"),
    FORMATS_OF(NUMBER_UINT16, false, 16, UINT, ui, "ui"),
    FORMATS_OF(NUMBER_UINT32, false, 32, UINT, ui, "ui"),
    FORMATS_OF(NUMBER_INT8, true, 8, SNORM, Snorm, "_snorm"),
    FORMATS_OF(NUMBER_INT16, true, 16, SNORM, Snorm, "_snorm"),
    FORMATS_OF(NUMBER_UINT8, true, 8, UNORM, , ""),
    FORMATS_OF(NUMBER_UINT16, true, 16, UNORM, , ""),
};

static const char ACTION[] = "create an image";
static const VkImageSubresourceRange WHOLE_IMAGE = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};

static VkFormatFeatureFlags2 read_abilities(const struct device *device, VkFormat format)
{
    const struct vulkan_physical *physical = &device->physical;
    VkFormatProperties3 more = {.sType = VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3};
    bool tells_more = physical->capabilities.version >= VK_API_VERSION_1_3 ||
                      vulkan_physical_has(physical, "VK_KHR_format_feature_flags2");
    VkFormatProperties2 all = {.sType = VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_2,
                               .pNext = tells_more ? &more : NULL};
    device->instance.api.vkGetPhysicalDeviceFormatProperties2(physical->handle, format, &all);
    if (tells_more)
        return more.optimalTilingFeatures;
    /* Here the shader's capabilities have already settled what may be done without a format. */
    return all.formatProperties.optimalTilingFeatures |
           VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT |
           VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT;
}

static VkExtent3D extent_of(const struct image *shape)
{
    return (VkExtent3D){(uint32_t)shape->extents[0], (uint32_t)shape->extents[1],
                        (uint32_t)shape->extents[2]};
}

static bool check_limits(const struct device *device, const struct vulkan_image *image,
                         const VkImageCreateInfo *info, struct error *error)
{
    const struct image *shape = &image->shape;
    VkImageFormatProperties limits;
    if (device->instance.api.vkGetPhysicalDeviceImageFormatProperties(
            device->physical.handle, info->format, info->imageType, info->tiling, info->usage, 0,
            &limits) != VK_SUCCESS)
        return error_set(error, ERROR_REFUSED, "the device has no %uD images of the format %s",
                         shape->dimensions, image->format->name);
    const uint32_t most[] = {limits.maxExtent.width, limits.maxExtent.height,
                             limits.maxExtent.depth};
    for (int axis = 0; axis < 3; axis++)
        if (shape->extents[axis] == 0 || shape->extents[axis] > most[axis])
            return error_set(error, ERROR_REFUSED,
                             "the image has %" PRIu64 " pixels in %c, and the device's limit is %u",
                             shape->extents[axis], "xyz"[axis], most[axis]);
    return true;
}

static bool create_handle(const struct device *device, struct vulkan_image *image,
                          struct error *error)
{
    const struct vulkan_api *api = &device->instance.api;
    VkImageCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .imageType = VK_IMAGE_TYPE_1D + image->shape.dimensions - 1,
                              .format = image->format->vulkan,
                              .extent = extent_of(&image->shape),
                              .mipLevels = 1,
                              .arrayLayers = 1,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .tiling = VK_IMAGE_TILING_OPTIMAL,
                              .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                       VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                       VK_IMAGE_USAGE_SAMPLED_BIT};
    if (image->abilities & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT)
        info.usage |= VK_IMAGE_USAGE_STORAGE_BIT;
    VkImage handle;
    if (!check_limits(device, image, &info, error) ||
        !vulkan_check(api->vkCreateImage(device->handle, &info, NULL, &handle), ACTION, error))
        return false;
    image->handle = handle;
    VkMemoryRequirements needs;
    api->vkGetImageMemoryRequirements(device->handle, handle, &needs);
    return vulkan_allocate_memory(device, &needs, MEMORY_DEVICE, &image->memory, error) &&
           vulkan_check(api->vkBindImageMemory(device->handle, handle, image->memory, 0), ACTION,
                        error);
}

static bool create_view(const struct device *device, struct vulkan_image *image,
                        struct error *error)
{
    VkImageViewCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                  .image = image->handle,
                                  .viewType = VK_IMAGE_VIEW_TYPE_1D + image->shape.dimensions - 1,
                                  .format = image->format->vulkan,
                                  .subresourceRange = WHOLE_IMAGE};
    VkImageView view;
    if (!vulkan_check(device->instance.api.vkCreateImageView(device->handle, &info, NULL, &view),
                      ACTION, error))
        return false;
    image->view = view;
    return true;
}

static void change_layout(const struct device *device, const struct vulkan_batch *batch,
                          VkImage handle, VkImageLayout from, VkImageLayout to)
{
    const VkPipelineStageFlags stages =
        VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
    const VkAccessFlags writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
    VkImageMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    .srcAccessMask = writes,
                                    .dstAccessMask = writes | VK_ACCESS_SHADER_READ_BIT |
                                                     VK_ACCESS_TRANSFER_READ_BIT,
                                    .oldLayout = from,
                                    .newLayout = to,
                                    .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                    .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                    .image = handle,
                                    .subresourceRange = WHOLE_IMAGE};
    device->instance.api.vkCmdPipelineBarrier(batch->buffer, stages, stages, 0, 0, NULL, 0, NULL, 1,
                                              &barrier);
}

static bool enter_general_layout(struct device *device, VkImage handle, struct error *error)
{
    const struct vulkan_batch *batch = vulkan_commands_next(device, 0, 0, error);
    if (!batch)
        return false;
    change_layout(device, batch, handle, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
    return vulkan_commands_drain(device, error);
}

static bool create(struct device *device, struct buffer *buffer, const struct image *shape,
                   struct error *error)
{
    const struct vulkan_format *format = NULL;
    for (size_t k = 0; k < COUNT_OF(FORMATS); k++)
        if (FORMATS[k].number == shape->number && FORMATS[k].channels == shape->channels &&
            FORMATS[k].is_normalized == shape->is_normalized)
            format = &FORMATS[k];
    if (!format)
        return error_set(error, ERROR_REFUSED, "Vulkan has no images with %u channels of %s",
                         shape->channels, number_info(shape->number)->name);
    struct vulkan_image *image = xmalloc(sizeof *image);
    *image =
        (struct vulkan_image){*shape, format, .abilities = read_abilities(device, format->vulkan)};
    if (!create_handle(device, image, error) || !create_view(device, image, error) ||
        !enter_general_layout(device, image->handle, error)) {
        vulkan_image_free(device, image);
        return false;
    }
    buffer->image = image;
    return true;
}

void vulkan_image_free(const struct device *device, struct vulkan_image *image)
{
    if (!image)
        return;
    device->instance.api.vkDestroyImageView(device->handle, image->view, NULL);
    device->instance.api.vkDestroyImage(device->handle, image->handle, NULL);
    device->instance.api.vkFreeMemory(device->handle, image->memory, NULL);
    free(image);
}

static bool copy(struct device *device, unsigned queue, struct view pixels, bool to_image,
                 struct error *error)
{
    const struct vulkan_api *api = &device->instance.api;
    const struct vulkan_image *image = pixels.buffer->image;
    const struct vulkan_batch *batch = vulkan_commands_next(device, queue, 0, error);
    if (!batch)
        return false;
    VkBufferImageCopy region = {.bufferOffset = pixels.offset,
                                .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                .imageExtent = extent_of(&image->shape)};
    VkImageLayout layout =
        to_image ? VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL : VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
    change_layout(device, batch, image->handle, VK_IMAGE_LAYOUT_GENERAL, layout);
    if (to_image)
        api->vkCmdCopyBufferToImage(batch->buffer, pixels.buffer->handle, image->handle, layout, 1,
                                    &region);
    else
        api->vkCmdCopyImageToBuffer(batch->buffer, image->handle, layout, pixels.buffer->handle, 1,
                                    &region);
    change_layout(device, batch, image->handle, layout, VK_IMAGE_LAYOUT_GENERAL);
    return true;
}

const struct imaging vulkan_imaging = {create, copy, vulkan_launch_may_write};

struct image vulkan_image_suggest(const struct shader_image *declared)
{
    for (const struct vulkan_format *format = FORMATS; format < FORMATS + COUNT_OF(FORMATS);
         format++)
        if (format->spirv == declared->format)
            return (struct image){format->number, format->channels, declared->dimensions,
                                  .is_normalized = format->is_normalized};
    return (struct image){declared->number, 4, .dimensions = declared->dimensions};
}

/* The type in which a shader sees the channels. */
static enum number seen_as(const struct image *shape)
{
    if (image_gives_reals(shape))
        return NUMBER_FLOAT;
    return number_info(shape->number)->is_signed ? NUMBER_INT32 : NUMBER_UINT32;
}

static bool check_storage(const struct shader_binding *binding, const char *name,
                          const struct vulkan_image *image, struct error *error)
{
    const struct shader_image *declared = &binding->image;
    if (declared->format != SpvImageFormatUnknown && declared->format != image->format->spirv)
        return error_set(error, ERROR_REFUSED,
                         "argument %s has the format %s, but the layout of %s names another", name,
                         image->format->name, binding->name);
    VkFormatFeatureFlags2 needed = VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT;
    if (declared->format == SpvImageFormatUnknown && declared->is_read)
        needed |= VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT;
    if (declared->format == SpvImageFormatUnknown && declared->is_written)
        needed |= VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT;
    return !(needed & ~image->abilities) ||
           error_set(error, ERROR_REFUSED,
                     "the device cannot use argument %s, of the format %s, as the storage image "
                     "%s%s",
                     name, image->format->name, binding->name,
                     declared->format == SpvImageFormatUnknown ? ", whose layout names none" : "");
}

static bool check_image(const struct shader_binding *binding,
                        const struct launch_argument *argument, struct error *error)
{
    const struct shader_image *declared = &binding->image;
    const struct vulkan_image *image = argument->view.buffer->image;
    if (declared->dimensions != image->shape.dimensions)
        return error_set(error, ERROR_REFUSED, "argument %s is an image in %uD, but %s is in %uD",
                         argument->name, image->shape.dimensions, binding->name,
                         declared->dimensions);
    if (declared->number != seen_as(&image->shape))
        return error_set(error, ERROR_REFUSED, "the pixels of argument %s give %s, but %s takes %s",
                         argument->name, number_info(seen_as(&image->shape))->name, binding->name,
                         number_info(declared->number)->name);
    if (binding->kind == BINDING_STORAGE_IMAGE)
        return check_storage(binding, argument->name, image, error);
    return argument->sampler->filter != FILTER_LINEAR || !declared->is_sampled ||
           (image->abilities & VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT) ||
           error_set(error, ERROR_REFUSED, "the device cannot filter argument %s, of the format %s",
                     argument->name, image->format->name);
}

static bool find_sampler(struct device *device, struct sampler sampler, bool gives_integers,
                         VkSampler *handle, struct error *error)
{
    static const VkSamplerAddressMode MODES[] = {
        [ADDRESS_CLAMP] = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
        [ADDRESS_BORDER] = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
        [ADDRESS_REPEAT] = VK_SAMPLER_ADDRESS_MODE_REPEAT,
        [ADDRESS_MIRROR] = VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT};
    _Static_assert(COUNT_OF(MODES) * 8 == VULKAN_SAMPLER_KINDS, "one for each combination");
    bool is_linear = sampler.filter == FILTER_LINEAR;
    VkSampler *kept = &device->samplers[sampler.address * 8 + is_linear * 4 +
                                        sampler.is_normalized * 2 + gives_integers];
    if ((*handle = *kept))
        return true;
    VkFilter filter = is_linear ? VK_FILTER_LINEAR : VK_FILTER_NEAREST;
    VkSamplerCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                .magFilter = filter,
                                .minFilter = filter,
                                .addressModeU = MODES[sampler.address],
                                .addressModeV = MODES[sampler.address],
                                .addressModeW = MODES[sampler.address],
                                .borderColor = gives_integers
                                                   ? VK_BORDER_COLOR_INT_TRANSPARENT_BLACK
                                                   : VK_BORDER_COLOR_FLOAT_TRANSPARENT_BLACK,
                                .unnormalizedCoordinates = !sampler.is_normalized};
    if (!vulkan_check(device->instance.api.vkCreateSampler(device->handle, &info, NULL, handle),
                      "create a sampler", error))
        return false;
    *kept = *handle;
    return true;
}

bool vulkan_image_describe(struct device *device, const struct shader_binding *binding,
                           const struct launch_argument *argument,
                           VkDescriptorImageInfo *descriptor, struct error *error)
{
    const struct shader_image *declared = &binding->image;
    *descriptor = (VkDescriptorImageInfo){.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    if (binding->kind != BINDING_SAMPLER) {
        if (!check_image(binding, argument, error))
            return false;
        descriptor->imageView = argument->view.buffer->image->view;
    }
    if (binding->kind != BINDING_SAMPLER && binding->kind != BINDING_COMBINED_IMAGE)
        return true;
    /* Fetches ignore the sampler, but Vulkan still wants one that suits the image. */
    struct sampler sampler =
        declared->is_sampled ? *argument->sampler : (struct sampler){.is_normalized = true};
    if (declared->needs_normalized && !sampler.is_normalized)
        return error_set(error, ERROR_REFUSED,
                         "%s samples in 3D, with an offset or with a projection, for which Vulkan "
                         "needs a sampler with 'normalized: true'",
                         binding->name);
    return find_sampler(device, sampler, declared->samples_integers, &descriptor->sampler, error);
}
