#include "device/vulkan/kernel.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "device/variant.h"

enum { SPIRV_1_6 = 0x10600, GOOD_BLOCK = 256, STATISTIC_LIMIT = 64 };

/* SpvCapabilityCooperativeMatrixKHR, which older SPIR-V headers lack. */
enum { COOPERATIVE_MATRIX_KHR = 6022 };

static bool check_count(const char *what, size_t count, size_t limit, struct error *error)
{
    return count <= limit ||
           error_set(error, ERROR_REFUSED,
                     "the shader's arguments take %zu %s, and the device's limit is %zu", count,
                     what, limit);
}

VkDescriptorType vulkan_descriptor_type(enum binding_kind kind)
{
    static const VkDescriptorType TYPES[] = {
        [BINDING_BUFFER] = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        [BINDING_UNIFORM] = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
        [BINDING_SAMPLED_IMAGE] = VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
        [BINDING_COMBINED_IMAGE] = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
        [BINDING_STORAGE_IMAGE] = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
        [BINDING_SAMPLER] = VK_DESCRIPTOR_TYPE_SAMPLER};
    return TYPES[kind];
}

static bool check_bindings(const VkPhysicalDeviceLimits *limits, const struct shader *shader,
                           struct error *error)
{
    size_t counts[BINDING_KIND_COUNT] = {0};
    for (size_t k = 0; k < shader->binding_count; k++)
        counts[shader->bindings[k].kind]++;
    size_t combined = counts[BINDING_COMBINED_IMAGE];
    return check_count("storage buffers", counts[BINDING_BUFFER],
                       limits->maxPerStageDescriptorStorageBuffers, error) &&
           check_count("uniform blocks", counts[BINDING_UNIFORM],
                       limits->maxPerStageDescriptorUniformBuffers, error) &&
           check_count("sampled images", counts[BINDING_SAMPLED_IMAGE] + combined,
                       limits->maxPerStageDescriptorSampledImages, error) &&
           check_count("storage images", counts[BINDING_STORAGE_IMAGE],
                       limits->maxPerStageDescriptorStorageImages, error) &&
           check_count("samplers", counts[BINDING_SAMPLER] + combined,
                       limits->maxPerStageDescriptorSamplers, error) &&
           check_count("bindings", shader->binding_count, limits->maxPerStageResources, error) &&
           check_count("bindings", shader->index_count, VULKAN_BATCH_DESCRIPTORS, error);
}

static bool check_shader(const struct vulkan_physical *physical, const struct shader *shader,
                         struct error *error)
{
    if ((shader->spirv.version >= SPIRV_1_6 && physical->core.apiVersion < VK_API_VERSION_1_3) ||
        (shader->has_local_size_id && !vulkan_physical_has(physical, "maintenance4")))
        return error_set(error, ERROR_REFUSED, "the shader is for Vulkan 1.3, and the device is %s",
                         physical->info.arch);
    return vulkan_capabilities_check(&physical->capabilities, &shader->spirv, error) &&
           check_bindings(&physical->core.limits, shader, error);
}

static bool create_set_layout(const struct device *device, struct module *module,
                              struct error *error)
{
    const struct shader *shader = &module->shader;
    VkDescriptorSetLayoutBinding *bindings =
        arena_alloc(&module->arena, shader->binding_count, sizeof *bindings);
    for (size_t k = 0; k < shader->binding_count; k++)
        bindings[k] = (VkDescriptorSetLayoutBinding){
            .binding = shader->bindings[k].index,
            .descriptorType = vulkan_descriptor_type(shader->bindings[k].kind),
            .descriptorCount = 1,
            .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayoutCreateInfo info = {.sType =
                                                VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                            .bindingCount = (uint32_t)shader->binding_count,
                                            .pBindings = bindings};
    VkResult result = device->instance.api.vkCreateDescriptorSetLayout(device->handle, &info, NULL,
                                                                       &module->set_layout);
    return vulkan_check(result, "lay out the shader's buffers", error);
}

static bool load_words(const struct device *device, struct module *module, const uint32_t *words,
                       size_t count, struct error *error)
{
    if (count == 0 || words[0] >= count)
        return error_set(error, ERROR_REFUSED, "the binary is not SPIR-V");
    size_t plain = words[0], optimized = count - 1 - plain;
    VkShaderModuleCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = (optimized ? optimized : plain) * sizeof(uint32_t),
                                     .pCode = words + 1 + (optimized ? plain : 0)};
    return shader_read(&module->arena, &module->shader, words + 1, plain, error) &&
           check_shader(&device->physical, &module->shader, error) &&
           create_set_layout(device, module, error) &&
           vulkan_check(device->instance.api.vkCreateShaderModule(device->handle, &info, NULL,
                                                                  &module->handle),
                        "load the shader", error);
}

/* A driver ignores contents that another version or device has made. */
static bool create_cache(const struct device *device, struct module *module,
                         const struct package *package, struct error *error)
{
    VkPipelineCacheCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                      .initialDataSize = package->prebuilt_size,
                                      .pInitialData =
                                          package->prebuilt_size ? package->prebuilt : NULL};
    return vulkan_check(
        device->instance.api.vkCreatePipelineCache(device->handle, &info, NULL, &module->cache),
        "load the shader's pipelines", error);
}

struct module *vulkan_module_create(struct device *device, const struct package *package,
                                    struct error *error)
{
    struct module *module = xcalloc(1, sizeof *module);
    if (load_words(device, module, arena_copy(&module->arena, package->code, package->code_size),
                   package->code_size / sizeof(uint32_t), error) &&
        create_cache(device, module, package, error))
        return module;
    vulkan_unload(device, module);
    return NULL;
}

struct module *vulkan_load(struct device *device, const void *binary, size_t size,
                           struct error *error)
{
    struct arena arena = {0};
    struct package package;
    struct module *module = package_read(&arena, binary, size, &package, error)
                                ? vulkan_module_create(device, &package, error)
                                : NULL;
    arena_release(&arena);
    return module;
}

static void free_kernel(const struct device *device, struct vulkan_kernel *kernel)
{
    for (size_t k = 0; k < kernel->pipeline_count; k++)
        device->instance.api.vkDestroyPipeline(device->handle, kernel->pipelines[k].handle, NULL);
    device->instance.api.vkDestroyPipelineLayout(device->handle, kernel->layout, NULL);
    free(kernel->pipelines);
    free(kernel->settings.items);
    free((char *)kernel->base.name);
    free(kernel);
}

void vulkan_unload(struct device *device, struct module *module)
{
    if (!module)
        return;
    for (size_t k = 0; k < module->kernel_count; k++)
        free_kernel(device, module->kernels[k]);
    device->instance.api.vkDestroyPipelineCache(device->handle, module->cache, NULL);
    device->instance.api.vkDestroyShaderModule(device->handle, module->handle, NULL);
    device->instance.api.vkDestroyDescriptorSetLayout(device->handle, module->set_layout, NULL);
    arena_release(&module->arena);
    free(module);
}

/*
 * Gives the kernel's settings with those that make its local size `block`, and the shared memory
 * that it then uses. The caller frees the items.
 */
static bool fit_block(const struct device *device, const struct vulkan_kernel *kernel,
                      const uint64_t block[3], struct spirv_settings *settings, uint64_t *used,
                      struct error *error)
{
    const struct shader *shader = &kernel->module->shader;
    *settings = (struct spirv_settings){0};
    for (size_t k = 0; k < kernel->settings.count; k++)
        ARRAY_PUSH(settings->items, settings->count, kernel->settings.items[k]);
    for (int axis = 0; axis < 3; axis++) {
        uint32_t id;
        if (shader_block_is_free(shader, settings, axis, &id) &&
            !shader_specialize(shader, settings, id, value_int((int64_t)block[axis]), error))
            return false;
        int64_t extent = shader_block(shader, settings, axis);
        if (extent != (int64_t)block[axis])
            return error_set(error, ERROR_REFUSED,
                             "the block is %" PRIu64 " in %c, but %s requires %" PRId64,
                             block[axis], "xyz"[axis], kernel -> base.name, extent);
    }
    uint64_t limit = device->physical.info.shared_memory;
    if (!shader_shared_memory(shader, settings, used, error))
        return false;
    return *used <= limit ||
           error_set(error, ERROR_REFUSED,
                     "%" PRIu64 " bytes of shared memory exceed the device's limit of %" PRIu64,
                     *used, limit);
}

/* Each driver has names of its own for these. */
static void read_statistics(const struct device *device, struct vulkan_pipeline *pipeline)
{
    VkPipelineExecutableStatisticKHR statistics[STATISTIC_LIMIT];
    for (size_t k = 0; k < STATISTIC_LIMIT; k++)
        statistics[k] = (VkPipelineExecutableStatisticKHR){
            .sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR};
    VkPipelineExecutableInfoKHR info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                        .pipeline = pipeline->handle};
    uint32_t count = STATISTIC_LIMIT;
    if (VULKAN_EXTENSION_FUNCTION(&device->instance, vkGetPipelineExecutableStatisticsKHR)(
            device->handle, &info, &count, statistics) < 0)
        return;
    for (uint32_t k = 0; k < count; k++) {
        const char *name = statistics[k].name;
        if (statistics[k].format != VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR &&
            statistics[k].format != VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR)
            continue;
        if (strcmp(name, "Register Count") == 0 || strcmp(name, "VGPRs") == 0)
            pipeline->registers = statistics[k].value.i64;
        else if (strcmp(name, "Spilled VGPRs") == 0)
            pipeline->spills = statistics[k].value.i64 * 4;
    }
}

/*
 * Without this flag a driver may leave lanes of a subgroup idle. Vulkan allows it only for a block
 * of whole subgroups in x, and implies it there for SPIR-V 1.6 with no required size.
 */
static bool ask_for_full_subgroups(const struct vulkan_physical *physical,
                                   const struct vulkan_kernel *kernel, const uint64_t block[3],
                                   VkPipelineShaderStageCreateFlags *flags, struct error *error)
{
    const struct spirv *spirv = &kernel->module->shader.spirv;
    unsigned size = kernel->subgroup_size ? kernel->subgroup_size : physical->info.subgroup_size;
    bool needs_whole_rows = spirv_has_capability(spirv, COOPERATIVE_MATRIX_KHR);
    bool has_matrices =
        needs_whole_rows || spirv_has_capability(spirv, SpvCapabilityCooperativeMatrixNV);
    uint64_t threads = needs_whole_rows ? block[0] : block[0] * block[1] * block[2];
    if (has_matrices && threads % size)
        return error_set(error, ERROR_REFUSED,
                         "cooperative matrices need full subgroups of %u threads, but the block "
                         "has %" PRIu64 "%s",
                         size, threads, needs_whole_rows ? " in x" : "");
    if ((kernel->subgroup_size || (has_matrices && spirv->version < SPIRV_1_6)) &&
        block[0] % size == 0 && vulkan_physical_has(physical, "computeFullSubgroups"))
        *flags |= VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT;
    return true;
}

static bool create_pipeline(const struct device *device, const struct vulkan_kernel *kernel,
                            const struct spirv_settings *settings, struct vulkan_pipeline *pipeline,
                            struct error *error)
{
    VkPipelineShaderStageCreateFlags stage_flags = 0;
    if (!ask_for_full_subgroups(&device->physical, kernel, pipeline->block, &stage_flags, error))
        return false;
    VkSpecializationMapEntry *entries = xcalloc(settings->count, sizeof *entries);
    for (size_t k = 0; k < settings->count; k++)
        entries[k] = (VkSpecializationMapEntry){settings->items[k].id,
                                                (uint32_t)(k * sizeof *settings->items),
                                                settings->items[k].size};
    VkSpecializationInfo constants = {(uint32_t)settings->count, entries,
                                      settings->count * sizeof *settings->items, settings->items};
    VkPipelineShaderStageRequiredSubgroupSizeCreateInfoEXT subgroup = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO_EXT,
        .requiredSubgroupSize = kernel->subgroup_size};
    bool has_statistics = vulkan_physical_has(&device->physical, "pipelineExecutableInfo");
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .flags = has_statistics ? VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR : 0,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .pNext = kernel->subgroup_size ? &subgroup : NULL,
                  .flags = stage_flags,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = kernel->module->handle,
                  .pName = "main",
                  .pSpecializationInfo = settings->count ? &constants : NULL},
        .layout = kernel->layout};
    VkResult result = device->instance.api.vkCreateComputePipelines(
        device->handle, kernel->module->cache, 1, &info, NULL, &pipeline->handle);
    free(entries);
    if (!vulkan_check(result, "build the shader's pipeline", error)) {
        /* Drivers give any code at all for a shader that they cannot compile. */
        kernel->module->does_not_compile = error->kind == ERROR_MACHINE;
        if (error->kind != ERROR_FAULT)
            error->kind = ERROR_REFUSED;
        return false;
    }
    if (has_statistics)
        read_statistics(device, pipeline);
    return true;
}

static bool add_pipeline(const struct device *device, struct vulkan_kernel *kernel,
                         const uint64_t block[3], struct error *error)
{
    struct vulkan_pipeline pipeline = {
        .block = {block[0], block[1], block[2]}, .registers = -1, .spills = -1};
    struct spirv_settings settings;
    bool done = fit_block(device, kernel, block, &settings, &pipeline.shared_memory, error) &&
                create_pipeline(device, kernel, &settings, &pipeline, error);
    free(settings.items);
    if (done)
        ARRAY_PUSH(kernel->pipelines, kernel->pipeline_count, pipeline);
    return done;
}

bool vulkan_kernel_pipeline(const struct device *device, struct vulkan_kernel *kernel,
                            const uint64_t block[3], VkPipeline *handle, struct error *error)
{
    size_t k = 0;
    while (k < kernel->pipeline_count &&
           memcmp(kernel->pipelines[k].block, block, 3 * sizeof *block) != 0)
        k++;
    if (k == kernel->pipeline_count && !add_pipeline(device, kernel, block, error))
        return false;
    const struct vulkan_pipeline *pipeline = &kernel->pipelines[k];
    kernel->base.registers = pipeline->registers;
    kernel->base.shared_memory = (int64_t)pipeline->shared_memory;
    kernel->base.spills = pipeline->spills;
    *handle = pipeline->handle;
    return true;
}

static bool require_subgroup_size(const struct vulkan_physical *physical,
                                  struct vulkan_kernel *kernel, unsigned size, struct error *error)
{
    const VkPhysicalDeviceSubgroupSizeControlPropertiesEXT *range = &physical->size_control;
    if (!(physical->info.features & FEATURE_SUBGROUP_SIZE))
        return error_set(error, ERROR_REFUSED, "this device has no choice of subgroup size");
    if (size < range->minSubgroupSize || size > range->maxSubgroupSize || (size & (size - 1)))
        return error_set(error, ERROR_REFUSED,
                         "subgroup size %u is not a power of two in the device's range of %u to %u",
                         size, range->minSubgroupSize, range->maxSubgroupSize);
    kernel->subgroup_size = size;
    uint64_t threads = (uint64_t)size * range->maxComputeWorkgroupSubgroups;
    if (threads < kernel->base.max_block)
        kernel->base.max_block = threads;
    return true;
}

static bool create_layout(const struct device *device, struct vulkan_kernel *kernel,
                          struct error *error)
{
    if (!shader_scalars(&kernel->module->shader, &kernel->settings,
                        device->physical.core.limits.maxPushConstantsSize, &kernel->scalars, error))
        return false;
    VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, kernel->scalars.size};
    VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                       .setLayoutCount = 1,
                                       .pSetLayouts = &kernel->module->set_layout,
                                       .pushConstantRangeCount = range.size ? 1 : 0,
                                       .pPushConstantRanges = &range};
    return vulkan_check(
        device->instance.api.vkCreatePipelineLayout(device->handle, &info, NULL, &kernel->layout),
        "lay out the shader's arguments", error);
}

/* Builds the pipeline now if only one block is possible, unless launch_check() will refuse that. */
static bool settle_block(const struct device *device, struct vulkan_kernel *kernel,
                         struct error *error)
{
    const struct shader *shader = &kernel->module->shader;
    uint64_t *block = kernel->base.required_block;
    double threads = 1;
    bool ready = true;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t id;
        if (shader_block_is_free(shader, &kernel->settings, axis, &id)) {
            ready = false;
            continue;
        }
        int64_t extent = shader_block(shader, &kernel->settings, axis);
        if (extent <= 0)
            return error_set(error, ERROR_REFUSED, "the shader's block is empty in %c",
                             "xyz"[axis]);
        block[axis] = (uint64_t)extent;
        threads *= (double)extent;
        ready &= block[axis] <= device->physical.info.max_block_extents[axis];
    }
    VkPipeline pipeline;
    return !ready || threads > (double)kernel->base.max_block ||
           vulkan_kernel_pipeline(device, kernel, block, &pipeline, error);
}

static bool prepare_kernel(const struct device *device, struct vulkan_kernel *kernel,
                           const struct kernel_variant *variant, struct error *error)
{
    for (size_t k = 0; k < variant->constant_count; k++)
        if (!shader_specialize(&kernel->module->shader, &kernel->settings, variant->constants[k].id,
                               variant->constants[k].value, error))
            return false;
    return (!variant->subgroup_size ||
            require_subgroup_size(&device->physical, kernel, variant->subgroup_size, error)) &&
           create_layout(device, kernel, error) && settle_block(device, kernel, error);
}

static struct hash kernel_key(const char *entry, const struct kernel_variant *variant)
{
    struct hash key = {0};
    hash_add_text(&key, entry);
    kernel_variant_hash(&key, variant);
    return key;
}

struct kernel *vulkan_find_kernel(struct device *device, struct module *module, const char *entry,
                                  const struct kernel_variant *variant, struct error *error)
{
    static const struct kernel_variant PLAIN = {0};
    variant = variant ? variant : &PLAIN;
    struct hash key = kernel_key(entry, variant);
    for (size_t k = 0; k < module->kernel_count; k++)
        if (hash_equal(module->kernels[k]->key, key))
            return &module->kernels[k]->base;

    struct vulkan_kernel *kernel = xmalloc(sizeof *kernel);
    *kernel = (struct vulkan_kernel){.base = {.name = xstrdup(entry),
                                              .registers = -1,
                                              .shared_memory = -1,
                                              .spills = -1,
                                              .max_block = device->physical.info.max_block},
                                     .module = module,
                                     .key = key};
    if (!prepare_kernel(device, kernel, variant, error)) {
        free_kernel(device, kernel);
        return NULL;
    }
    ARENA_PUSH(&module->arena, module->kernels, module->kernel_count, kernel);
    return &kernel->base;
}

static bool block_fits(const struct device *device, const struct vulkan_kernel *kernel,
                       const uint64_t block[3])
{
    struct error ignored;
    struct spirv_settings settings;
    uint64_t bytes;
    bool fits = fit_block(device, kernel, block, &settings, &bytes, &ignored);
    free(settings.items);
    return fits && block[0] * block[1] * block[2] <= kernel->base.max_block;
}

/* Vulkan tells nothing of occupancy: grow the free extents in turn, to a size that suits most. */
uint64_t vulkan_best_block(struct device *device, struct kernel *base, uint64_t shared_memory)
{
    (void)shared_memory;
    uint64_t block[3], best = 0, threads = 1;
    for (int axis = 0; axis < 3; axis++) {
        block[axis] = base->required_block[axis] ? base->required_block[axis] : 1;
        threads *= block[axis];
    }
    uint64_t least = threads;
    bool any_free =
        !base->required_block[0] || !base->required_block[1] || !base->required_block[2];
    for (int axis = 0; any_free && threads * 2 <= GOOD_BLOCK; axis = (axis + 1) % 3) {
        if (base->required_block[axis])
            continue;
        block[axis] *= 2;
        threads *= 2;
        if (block[axis] <= device->physical.info.max_block_extents[axis] &&
            block_fits(device, (struct vulkan_kernel *)base, block))
            best = threads;
    }
    return best ? best : least;
}
