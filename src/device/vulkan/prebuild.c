#include "device/vulkan/prebuild.h"

#include <string.h>

#include "device/variant.h"
#include "device/vulkan/kernel.h"

/* A sanitizer's worker compiles for itself, and its layer builds other pipelines anyway. */
struct device *vulkan_prebuild_open(const struct device_info *target)
{
    struct error does_without;
    return target->uuid[0] && !vulkan_sanitizer_check()
               ? vulkan_device_open_to_build(target, &does_without)
               : NULL;
}

/* Takes the steps that a launch does, so that the driver sees nothing that breaks a limit. */
static bool build_variant(struct device *device, struct module *module,
                          const struct program_variant *variant, struct error *error)
{
    const struct device_info *info = &device->physical.info;
    struct launch launch = {
        .kernel = vulkan_find_kernel(device, module, "main", &variant->choices, error),
        .dimensions = variant->dimensions,
        .grid = {1, 1, 1}};
    if (!launch.kernel)
        return false;
    if (variant->block[0])
        memcpy(launch.block, variant->block, sizeof launch.block);
    else
        launch_choose_block(info, vulkan_best_block(device, launch.kernel, 0),
                            variant->work[0] ? variant->work : NULL, &launch);
    VkPipeline pipeline;
    return launch_check(info, &launch, error) &&
           vulkan_kernel_pipeline(device, (struct vulkan_kernel *)launch.kernel, launch.block,
                                  &pipeline, error);
}

static void read_cache(const struct device *device, const struct module *module,
                       struct arena *arena, struct package *package)
{
    PFN_vkGetPipelineCacheData get = device->instance.api.vkGetPipelineCacheData;
    size_t size;
    if (get(device->handle, module->cache, &size, NULL) != VK_SUCCESS)
        return;
    void *bytes = arena_alloc(arena, size, 1);
    if (get(device->handle, module->cache, &size, bytes) != VK_SUCCESS)
        return;
    package->prebuilt = bytes;
    package->prebuilt_size = size;
}

bool vulkan_prebuild(struct device *device, const struct program *program,
                     const struct strbuf *code, struct strbuf *binary, struct error *error)
{
    struct package package = {.code = code->data, .code_size = code->length};
    struct module *module =
        device && program->variant_count ? vulkan_module_create(device, &package, error) : NULL;
    bool compiles = true;
    for (size_t k = 0; module && compiles && k < program->variant_count; k++)
        compiles = build_variant(device, module, &program->variants[k], error) ||
                   !module->does_not_compile;
    struct arena arena = {0};
    if (module && compiles)
        read_cache(device, module, &arena, &package);
    if (compiles)
        package_write(&package, binary);
    arena_release(&arena);
    vulkan_unload(device, module);
    return compiles;
}
