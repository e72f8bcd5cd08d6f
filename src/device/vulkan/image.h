/* Images and samplers. Between commands, an image is in the general layout, which suits every use.
 */
#pragma once

#include "device/vulkan/device.h"
#include "device/vulkan/shader.h"

struct vulkan_image {
    struct image shape;
    const struct vulkan_format *format;
    VkFormatFeatureFlags2 abilities;
    VkImage handle;
    VkDeviceMemory memory;
    VkImageView view;
};

extern const struct imaging vulkan_imaging;

void vulkan_image_free(const struct device *device, struct vulkan_image *image);

/* An image that suits the declaration, but for its extents. */
struct image vulkan_image_suggest(const struct shader_image *declared);

/* Refuses an image or a sampler that does not suit the way in which the shader uses its binding. */
bool vulkan_image_describe(struct device *device, const struct shader_binding *binding,
                           const struct launch_argument *argument,
                           VkDescriptorImageInfo *descriptor, struct error *error);

/* The `may_write` of vulkan_imaging. */
bool vulkan_launch_may_write(const struct launch *launch, size_t argument);
