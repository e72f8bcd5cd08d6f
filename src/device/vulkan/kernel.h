/*
 * Modules, their kernels and those kernels' pipelines. Vulkan leaves a broken limit undefined, so
 * each is checked here before the driver sees it.
 */
#pragma once

#include "device/vulkan/device.h"
#include "device/vulkan/shader.h"

struct vulkan_module {
    uint32_t *words;
    struct shader shader;
    VkShaderModule handle;
    VkDescriptorSetLayout set_layout;
    struct vulkan_kernel **kernels;
    size_t kernel_count;
};

struct vulkan_pipeline {
    uint64_t block[3];
    VkPipeline handle;
    int64_t registers, shared_memory, spills;
};

/* A variant of a module. It has a pipeline for each block that it has been launched with. */
struct vulkan_kernel {
    struct kernel base;
    const struct vulkan_module *module;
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

struct module *vulkan_load(struct device *opaque, const void *binary, size_t size,
                           struct error *error);
void vulkan_unload(struct device *opaque, struct module *loaded);
struct kernel *vulkan_find_kernel(struct device *opaque, struct module *loaded, const char *entry,
                                  const struct kernel_variant *variant, struct error *error);
uint64_t vulkan_best_block(struct device *opaque, struct kernel *base, uint64_t shared_memory);

/* The kernel's figures, such as its registers, become those of the pipeline. */
bool vulkan_kernel_pipeline(const struct vulkan_device *device, struct vulkan_kernel *kernel,
                            const uint64_t block[3], VkPipeline *handle, struct error *error);
