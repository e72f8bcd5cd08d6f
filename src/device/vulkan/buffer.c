/* Buffers, and the operations that move their bytes. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "device/vulkan/image.h"

enum { STAGING_SIZE = 8 << 20 };

static bool check_size(size_t size, uint64_t limit, struct error *error)
{
    return size <= limit ||
           error_set(error, ERROR_REFUSED,
                     "cannot allocate %zu bytes: the device's limit for such memory is %" PRIu64,
                     size, limit);
}

bool vulkan_allocate_memory(const struct device *device, const VkMemoryRequirements *needs,
                            enum memory memory, VkDeviceMemory *allocated, struct error *error)
{
    const VkPhysicalDeviceMemoryProperties *offered = &device->physical.memory;
    VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                 .pNext = device->has_addresses ? &flags : NULL,
                                 .allocationSize = needs->size};
    if (!vulkan_physical_memory_type(&device->physical, memory, needs->memoryTypeBits,
                                     &info.memoryTypeIndex))
        return error_set(error, ERROR_REFUSED, "the device has no such memory for a buffer");
    uint32_t heap = offered->memoryTypes[info.memoryTypeIndex].heapIndex;
    VkDeviceMemory handle;
    if (!check_size(needs->size, offered->memoryHeaps[heap].size, error) ||
        !vulkan_check(device->instance.api.vkAllocateMemory(device->handle, &info, NULL, &handle),
                      "allocate a buffer", error))
        return false;
    *allocated = handle;
    return true;
}

static bool bind_memory(const struct device *device, struct buffer *buffer, enum memory memory,
                        struct error *error)
{
    const struct vulkan_api *api = &device->instance.api;
    VkMemoryRequirements needs;
    api->vkGetBufferMemoryRequirements(device->handle, buffer->handle, &needs);
    if (!vulkan_allocate_memory(device, &needs, memory, &buffer->memory, error) ||
        !vulkan_check(api->vkBindBufferMemory(device->handle, buffer->handle, buffer->memory, 0),
                      "allocate a buffer", error))
        return false;
    VkBufferDeviceAddressInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                      .buffer = buffer->handle};
    if (device->has_addresses)
        buffer->address = api->vkGetBufferDeviceAddress(device->handle, &info);
    return true;
}

struct buffer *vulkan_allocate(struct device *device, size_t size, enum memory memory,
                               struct error *error)
{
    VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = size ? size : 1,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    if (device->has_addresses)
        info.usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    VkBuffer handle;
    if (!check_size(size, device->physical.max_allocation, error) ||
        !vulkan_check(device->instance.api.vkCreateBuffer(device->handle, &info, NULL, &handle),
                      "allocate a buffer", error))
        return NULL;
    struct buffer *buffer = xmemdup(&(struct buffer){handle, .size = info.size}, sizeof *buffer);
    if (bind_memory(device, buffer, memory, error))
        return buffer;
    vulkan_free_buffer(device, buffer);
    return NULL;
}

void vulkan_free_buffer(struct device *device, struct buffer *buffer)
{
    if (!buffer)
        return;
    vulkan_image_free(device, buffer->image);
    device->instance.api.vkDestroyBuffer(device->handle, buffer->handle, NULL);
    device->instance.api.vkFreeMemory(device->handle, buffer->memory, NULL);
    free(buffer);
}

bool vulkan_fill(struct device *device, unsigned queue, struct view to, uint32_t word,
                 struct error *error)
{
    if (to.size == 0)
        return true;
    const struct vulkan_batch *batch = vulkan_commands_next(device, queue, 0, error);
    if (!batch)
        return false;
    device->instance.api.vkCmdFillBuffer(batch->buffer, to.buffer->handle, to.offset, to.size,
                                         word);
    return true;
}

bool vulkan_copy(struct device *device, unsigned queue, struct view from, struct view to,
                 struct error *error)
{
    if (from.size == 0 || (from.buffer == to.buffer && from.offset == to.offset))
        return true;
    const struct vulkan_batch *batch = vulkan_commands_next(device, queue, 0, error);
    if (!batch)
        return false;
    VkBufferCopy region = {from.offset, to.offset, from.size};
    device->instance.api.vkCmdCopyBuffer(batch->buffer, from.buffer->handle, to.buffer->handle, 1,
                                         &region);
    return true;
}

static bool prepare_transfer(struct device *device, struct error *error)
{
    if (!vulkan_commands_drain(device, error))
        return false;
    if (device->staging)
        return true;
    struct buffer *staging = vulkan_allocate(device, STAGING_SIZE, MEMORY_HOST, error);
    if (staging && vulkan_check(device->instance.api.vkMapMemory(device->handle, staging->memory, 0,
                                                                 VK_WHOLE_SIZE, 0, &device->staged),
                                "map memory for transfers", error))
        device->staging = staging;
    else
        vulkan_free_buffer(device, staging);
    return device->staging;
}

/* Moves the bytes of `view` from `source` or, if that is NULL, to `destination`. */
static bool transfer(struct device *device, struct view view, const char *source, char *destination,
                     struct error *error)
{
    if (!prepare_transfer(device, error))
        return false;
    for (size_t done = 0; done < view.size; done += STAGING_SIZE) {
        size_t size = view.size - done < STAGING_SIZE ? view.size - done : STAGING_SIZE;
        struct view staging = {.buffer = device->staging, .size = size};
        struct view part = {.buffer = view.buffer, .offset = view.offset + done, .size = size};
        if (source)
            memcpy(device->staged, source + done, size);
        if (!vulkan_copy(device, 0, source ? staging : part, source ? part : staging, error) ||
            !vulkan_commands_drain(device, error))
            return false;
        if (destination)
            memcpy(destination + done, device->staged, size);
    }
    return true;
}

bool vulkan_upload(struct device *device, struct view to, const void *bytes, struct error *error)
{
    return transfer(device, to, bytes, NULL, error);
}

bool vulkan_download(struct device *device, struct view from, void *bytes, struct error *error)
{
    return transfer(device, from, NULL, bytes, error);
}
