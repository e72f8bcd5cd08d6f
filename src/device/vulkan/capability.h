/* The optional parts of Vulkan that compute shaders use: which a device has, and a shader needs. */
#pragma once

#include "device/vulkan/instance.h"
#include "device/vulkan/registry.h"
#include "device/vulkan/spirv.h"

/* It has the layout of any of Vulkan's structs of features. */
struct vulkan_features {
    VkBaseOutStructure link;
    VkBool32 members[REGISTRY_MEMBER_LIMIT];
};

/* What a device is to be created with: all that it has of what shaders may use. It must not move.
 */
struct vulkan_capabilities {
    uint32_t version; /* the lower of the device's and ktune's */
    struct vulkan_features features[REGISTRY_STRUCT_LIMIT]; /* the first heads a chain */
    const char *extensions[REGISTRY_EXTENSION_LIMIT];
    uint32_t extension_count;
    struct registry_properties properties;
};

void vulkan_capabilities_read(struct vulkan_capabilities *capabilities,
                              const struct vulkan_api *api, VkPhysicalDevice device);

/* Whether an extension or a feature is turned on, by its name in the specification. */
bool vulkan_capabilities_have(const struct vulkan_capabilities *capabilities, const char *name);

/* Refuses a module that needs what the device lacks, and names that. */
bool vulkan_capabilities_check(const struct vulkan_capabilities *capabilities,
                               const struct spirv *spirv, struct error *error);
