#include "device/vulkan/device.h"

#include <stdlib.h>

#include "device/vulkan/image.h"
#include "device/vulkan/kernel.h"

static bool open_batch(const struct device *device, struct vulkan_batch *batch, struct error *error)
{
    static const char ACTION[] = "prepare the device's queue";
    VkDescriptorPoolSize sizes[BINDING_KIND_COUNT];
    for (int kind = 0; kind < BINDING_KIND_COUNT; kind++)
        sizes[kind] =
            (VkDescriptorPoolSize){vulkan_descriptor_type(kind), VULKAN_BATCH_DESCRIPTORS};
    const struct vulkan_api *api = &device->instance.api;
    VkDevice handle = device->handle;
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = device->physical.queue_family};
    VkDescriptorPoolCreateInfo descriptors = {.sType =
                                                  VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                              .maxSets = VULKAN_BATCH_COMMANDS,
                                              .poolSizeCount = COUNT_OF(sizes),
                                              .pPoolSizes = sizes};
    VkQueryPoolCreateInfo timestamps = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                        .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                        .queryCount = VULKAN_BATCH_COMMANDS};
    VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    if (!vulkan_check(api->vkCreateCommandPool(handle, &pool, NULL, &batch->pool), ACTION, error) ||
        !vulkan_check(api->vkCreateDescriptorPool(handle, &descriptors, NULL, &batch->descriptors),
                      ACTION, error) ||
        !vulkan_check(api->vkCreateQueryPool(handle, &timestamps, NULL, &batch->timestamps), ACTION,
                      error) ||
        !vulkan_check(api->vkCreateFence(handle, &fence, NULL, &batch->fence), ACTION, error))
        return false;
    api->vkResetQueryPool(handle, batch->timestamps, 0, VULKAN_BATCH_COMMANDS);
    VkCommandBufferAllocateInfo buffer = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                          .commandPool = batch->pool,
                                          .commandBufferCount = 1};
    return vulkan_check(api->vkAllocateCommandBuffers(handle, &buffer, &batch->buffer), ACTION,
                        error);
}

static bool create(struct device *device, struct error *error)
{
    const struct vulkan_physical *physical = &device->physical;
    const float priority = 1;
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = physical->queue_family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = physical->capabilities.features,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = physical->capabilities.extension_count,
                               .ppEnabledExtensionNames = physical->capabilities.extensions};
    VkDevice handle;
    if (!vulkan_check(device->instance.api.vkCreateDevice(physical->handle, &info, NULL, &handle),
                      "open the Vulkan device", error))
        return false;
    device->handle = handle;
    device->instance.api.vkGetDeviceQueue(handle, physical->queue_family, 0, &device->queue);
    device->has_addresses = vulkan_physical_has(physical, "bufferDeviceAddress");
    return true;
}

void vulkan_device_close(struct device *device)
{
    if (!device)
        return;
    const struct vulkan_api *api = &device->instance.api;
    if (device->handle) {
        api->vkDeviceWaitIdle(device->handle);
        for (size_t k = 0; k < COUNT_OF(device->batches); k++) {
            const struct vulkan_batch *batch = &device->batches[k];
            api->vkDestroyCommandPool(device->handle, batch->pool, NULL);
            api->vkDestroyDescriptorPool(device->handle, batch->descriptors, NULL);
            api->vkDestroyQueryPool(device->handle, batch->timestamps, NULL);
            api->vkDestroyFence(device->handle, batch->fence, NULL);
        }
        for (size_t k = 0; k < COUNT_OF(device->samplers); k++)
            api->vkDestroySampler(device->handle, device->samplers[k], NULL);
        vulkan_free_buffer(device, device->nothing);
        vulkan_free_buffer(device, device->staging);
        api->vkDestroyDevice(device->handle, NULL);
    }
    vulkan_instance_close(&device->instance);
    free(device->ticks);
    free(device->ended);
    free(device->spans);
    free(device);
}

struct device *vulkan_device_open_to_build(const struct device_info *info, struct error *error)
{
    struct device *device = xcalloc(1, sizeof *device);
    if (vulkan_instance_open(&device->instance, error) &&
        vulkan_physical_find(&device->physical, &device->instance, info, error) &&
        create(device, error))
        return device;
    vulkan_device_close(device);
    return NULL;
}

static struct device *open_device(const struct device_info *info, struct error *error)
{
    struct device *device = vulkan_device_open_to_build(info, error);
    if (device && open_batch(device, &device->batches[0], error) &&
        open_batch(device, &device->batches[1], error))
        return device;
    vulkan_device_close(device);
    error->kind = ERROR_MACHINE;
    return NULL;
}

DEFINE_BACKEND(vulkan, .list_devices = vulkan_list_devices, .describe_compiler = NULL,
               .open_compiler = vulkan_open_compiler, .close_compiler = vulkan_close_compiler,
               .compile = vulkan_compile, .open_device = open_device,
               .close_device = vulkan_device_close, .allocate = vulkan_allocate,
               .free_buffer = vulkan_free_buffer, .load = vulkan_load, .unload = vulkan_unload,
               .find_kernel = vulkan_find_kernel, .find_symbol = backend_find_no_symbol,
               .best_block = vulkan_best_block, .upload = vulkan_upload,
               .download = vulkan_download, .fill = vulkan_fill, .copy = vulkan_copy,
               .launch = vulkan_launch, .wait_for = vulkan_wait_for,
               .begin_span = vulkan_begin_span, .end_span = vulkan_end_span,
               .finish = vulkan_finish, .imaging = &vulkan_imaging, .counting = NULL,
               .graphing = NULL, .expect_burst = NULL);
