#include "device/vulkan/device.h"

#include <stdlib.h>

static bool create(struct vulkan_device *device, struct error *error)
{
    const struct vulkan_physical *physical = &device->physical;
    const float priority = 1;
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = physical->queue_family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = &physical->capabilities.features.core,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = physical->capabilities.extension_count,
                               .ppEnabledExtensionNames = physical->capabilities.extensions};
    VkDevice handle;
    if (!vulkan_check(device->instance.api.vkCreateDevice(physical->handle, &info, NULL, &handle),
                      "open the Vulkan device", error))
        return false;
    device->handle = handle;
    return vulkan_commands_open(&device->commands, &device->instance, physical, handle, error);
}

struct device *vulkan_open_device(const struct device_info *info, struct error *error)
{
    struct vulkan_device *device = xcalloc(1, sizeof *device);
    if (vulkan_instance_open(&device->instance, error) &&
        vulkan_physical_find(&device->physical, &device->instance, info, error) &&
        create(device, error))
        return (struct device *)device;
    vulkan_close_device((struct device *)device);
    error->kind = ERROR_MACHINE;
    return NULL;
}

void vulkan_close_device(struct device *opaque)
{
    struct vulkan_device *device = vulkan_device(opaque);
    if (device->handle) {
        device->instance.api.vkDeviceWaitIdle(device->handle);
        vulkan_commands_close(&device->commands);
        vulkan_device_release(device, &device->staging);
        device->instance.api.vkDestroyDevice(device->handle, NULL);
    }
    vulkan_instance_close(&device->instance);
    free(device);
}

void vulkan_device_release(const struct vulkan_device *device, struct vulkan_buffer *buffer)
{
    device->instance.api.vkDestroyBuffer(device->handle, buffer->handle, NULL);
    device->instance.api.vkFreeMemory(device->handle, buffer->memory, NULL);
    *buffer = (struct vulkan_buffer){0};
}
