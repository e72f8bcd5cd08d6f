/* An open Vulkan device. */
#pragma once

#include "device/vulkan/commands.h"

struct vulkan_buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    size_t size;
};

struct vulkan_device {
    struct vulkan_instance instance;
    struct vulkan_physical physical;
    VkDevice handle;
    struct vulkan_commands commands;
    struct vulkan_buffer staging; /* made by the first transfer */
    void *staged;                 /* its bytes */
};

static inline struct vulkan_device *vulkan_device(struct device *device)
{
    return (struct vulkan_device *)device;
}

static inline const struct vulkan_buffer *vulkan_buffer(struct view view)
{
    return (const struct vulkan_buffer *)view.buffer;
}

struct device *vulkan_open_device(const struct device_info *info, struct error *error);
void vulkan_close_device(struct device *opaque);

/* Destroys what there is of a buffer. */
void vulkan_device_release(const struct vulkan_device *device, struct vulkan_buffer *buffer);
