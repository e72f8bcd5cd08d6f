/* The optional parts of Vulkan that compute shaders use: which a device has, and a shader needs. */
#pragma once

#include "device/vulkan/instance.h"
#include "device/vulkan/spirv.h"

enum { VULKAN_EXTENSION_LIMIT = 32 };

/* `core` heads a chain of the rest, so this must not move. */
struct vulkan_features {
    VkPhysicalDeviceFeatures2 core;
    VkPhysicalDeviceVulkan11Features v11;
    VkPhysicalDeviceVulkan12Features v12;
    VkPhysicalDeviceSubgroupSizeControlFeaturesEXT size_control;
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics;
    VkPhysicalDeviceMaintenance4FeaturesKHR maintenance4;
    VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomic_float;
    VkPhysicalDeviceShaderAtomicFloat2FeaturesEXT atomic_float2;
    VkPhysicalDeviceShaderClockFeaturesKHR clock;
    VkPhysicalDeviceShaderIntegerDotProductFeaturesKHR dot_product;
    VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR shared_layout;
    VkPhysicalDeviceZeroInitializeWorkgroupMemoryFeaturesKHR shared_zeros;
    VkPhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR uniform_flow;
    VkPhysicalDeviceShaderSMBuiltinsFeaturesNV sm_builtins;
    VkPhysicalDeviceCooperativeMatrixFeaturesNV nv_matrix;
#ifdef VK_KHR_cooperative_matrix
    VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrix;
#endif
};

/* What a device is to be created with: all that it has of what shaders may use, and no more. */
struct vulkan_capabilities {
    struct vulkan_features features;
    const char *extensions[VULKAN_EXTENSION_LIMIT];
    uint32_t extension_count;
};

void vulkan_capabilities_read(struct vulkan_capabilities *capabilities,
                              const struct vulkan_api *api, VkPhysicalDevice device);
bool vulkan_capabilities_have(const struct vulkan_capabilities *capabilities,
                              const char *extension);

/* Refuses a module that needs what the device lacks, and names that. */
bool vulkan_capabilities_check(const struct vulkan_capabilities *capabilities,
                               VkSubgroupFeatureFlags subgroup_operations,
                               const struct spirv *spirv, struct error *error);
