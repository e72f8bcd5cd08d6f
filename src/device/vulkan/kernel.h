/*
 * Modules, their kernels and those kernels' pipelines. Vulkan leaves a broken limit undefined, so
 * each is checked here before the driver sees it.
 */
#pragma once

#include "device/package.h"
#include "device/vulkan/device.h"
#include "device/vulkan/shader.h"

struct module {
    struct arena arena;
    struct shader shader;
    VkShaderModule handle;
    VkDescriptorSetLayout set_layout;
    VkPipelineCache cache;
    bool does_not_compile; /* the driver has failed to build one of its pipelines */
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
    struct module *module;
    struct hash key;
    struct spirv_settings settings;
    unsigned subgroup_size;
    struct shader_scalars scalars;
    VkPipelineLayout layout;
    struct vulkan_pipeline *pipelines;
    size_t pipeline_count;
};

VkDescriptorType vulkan_descriptor_type(enum binding_kind kind);

/* As vulkan_load(), for a package that has been read. */
struct module *vulkan_module_create(struct device *device, const struct package *package,
                                    struct error *error);

/* The kernel's figures, such as its registers, become those of the pipeline. */
bool vulkan_kernel_pipeline(const struct device *device, struct vulkan_kernel *kernel,
                            const uint64_t block[3], VkPipeline *handle, struct error *error);
