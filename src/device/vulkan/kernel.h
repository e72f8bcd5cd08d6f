/*
 * Modules, their kernels and those kernels' pipelines. Vulkan leaves a broken limit undefined, so
 * each is checked here before the driver sees it.
 */
#pragma once

#include "device/vulkan/device.h"
#include "device/vulkan/shader.h"

struct module {
    struct arena arena;
    struct shader shader;
    VkShaderModule handle;
    VkDescriptorSetLayout set_layout;
    struct vulkan_kernel **kernels;
    size_t kernel_count;
};

struct vulkan_pipeline {
    uint64_t block[3], shared_memory;
    VkPipeline handle;
    int64_t registers, spills;
};

/* A variant of a module. It has a pipeline for each block that it has been launched with. */
struct vulkan_kernel {
    struct kernel base;
    const struct module *module;
    struct hash key;
    struct spirv_settings settings;
    unsigned subgroup_size;
    struct shader_scalars scalars;
    VkPipelineLayout layout;
    struct vulkan_pipeline *pipelines;
    size_t pipeline_count;
};

static inline VkDescriptorType vulkan_descriptor_type(const struct shader_binding *binding)
{
    return binding->is_uniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                               : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

/* The kernel's figures, such as its registers, become those of the pipeline. */
bool vulkan_kernel_pipeline(const struct device *device, struct vulkan_kernel *kernel,
                            const uint64_t block[3], VkPipeline *handle, struct error *error);
