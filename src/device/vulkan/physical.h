/* Physical devices: those with Vulkan 1.2 and a compute queue that can time its commands. */
#pragma once

#include "device/vulkan/capability.h"

/* It must not move. */
struct vulkan_physical {
    VkPhysicalDevice handle;
    struct device_info info;
    struct vulkan_capabilities capabilities;
    VkPhysicalDeviceProperties core;
    VkPhysicalDeviceSubgroupSizeControlPropertiesEXT size_control;
    VkPhysicalDeviceMemoryProperties memory;
    uint64_t max_allocation;
    uint32_t queue_family, timestamp_bits;
};

static inline bool vulkan_physical_has(const struct vulkan_physical *physical, const char *name)
{
    return vulkan_capabilities_have(&physical->capabilities, name);
}

/* Finds again a device that was listed, maybe by another process. */
bool vulkan_physical_find(struct vulkan_physical *physical, const struct vulkan_instance *instance,
                          const struct device_info *info, struct error *error);

/* The best of the memory types in the mask `allowed`. False if none is of that kind. */
bool vulkan_physical_memory_type(const struct vulkan_physical *physical, enum memory memory,
                                 uint32_t allowed, uint32_t *type);
