/*
 * The Vulkan loader and one instance of it.
 *
 * With KTUNE_VULKAN_VALIDATE=FILE in the environment, the instance runs under the Khronos
 * validation layer, with synchronization validation. FILE is created, the layer's warnings and
 * errors are appended to it, and the first of them fails every later wait for the device.
 *
 * sanitizer.c also sets KTUNE_VULKAN_SANITIZE. The messages then fail nothing, since it judges them
 * itself. The value "shaders" has the layer check shaders' accesses, in place of synchronization.
 */
#pragma once

#include <vulkan/vulkan_core.h>

#include "device/backend.h"
#include "device/library.h"

DECLARE_BACKEND(vulkan);

#define VULKAN_NEWEST_VERSION VK_API_VERSION_1_3

/* clang-format off */
#define VULKAN_FUNCTIONS(X)                                                                        \
    X(vkAllocateCommandBuffers) X(vkAllocateDescriptorSets) X(vkAllocateMemory)                    \
    X(vkBeginCommandBuffer) X(vkBindBufferMemory) X(vkBindImageMemory) X(vkCmdBindDescriptorSets)  \
    X(vkCmdBindPipeline) X(vkCmdCopyBuffer) X(vkCmdCopyBufferToImage) X(vkCmdCopyImageToBuffer)    \
    X(vkCmdDispatch) X(vkCmdFillBuffer) X(vkCmdPipelineBarrier) X(vkCmdPushConstants)              \
    X(vkCmdWriteTimestamp) X(vkCreateBuffer) X(vkCreateCommandPool) X(vkCreateComputePipelines)    \
    X(vkCreateDescriptorPool) X(vkCreateDescriptorSetLayout) X(vkCreateDevice) X(vkCreateFence)    \
    X(vkCreateImage) X(vkCreateImageView) X(vkCreateInstance) X(vkCreatePipelineCache)             \
    X(vkCreatePipelineLayout) X(vkCreateQueryPool) X(vkCreateSampler) X(vkCreateShaderModule)      \
    X(vkDestroyBuffer) X(vkDestroyCommandPool) X(vkDestroyDescriptorPool)                          \
    X(vkDestroyDescriptorSetLayout) X(vkDestroyDevice) X(vkDestroyFence) X(vkDestroyImage)         \
    X(vkDestroyImageView) X(vkDestroyInstance) X(vkDestroyPipeline) X(vkDestroyPipelineCache)      \
    X(vkDestroyPipelineLayout) X(vkDestroyQueryPool) X(vkDestroySampler) X(vkDestroyShaderModule)  \
    X(vkDeviceWaitIdle) X(vkEndCommandBuffer) X(vkEnumerateDeviceExtensionProperties)              \
    X(vkEnumeratePhysicalDevices) X(vkFreeMemory) X(vkGetBufferDeviceAddress)                      \
    X(vkGetBufferMemoryRequirements) X(vkGetDeviceQueue) X(vkGetImageMemoryRequirements)           \
    X(vkGetInstanceProcAddr) X(vkGetPhysicalDeviceFeatures2)                                       \
    X(vkGetPhysicalDeviceFormatProperties2) X(vkGetPhysicalDeviceImageFormatProperties)            \
    X(vkGetPhysicalDeviceMemoryProperties) X(vkGetPhysicalDeviceProperties)                        \
    X(vkGetPhysicalDeviceProperties2) X(vkGetPhysicalDeviceQueueFamilyProperties)                  \
    X(vkGetPipelineCacheData) X(vkGetQueryPoolResults) X(vkMapMemory) X(vkQueueSubmit)             \
    X(vkResetCommandPool) X(vkResetDescriptorPool) X(vkResetFences) X(vkResetQueryPool)            \
    X(vkUpdateDescriptorSets) X(vkWaitForFences)
/* clang-format on */

struct vulkan_api {
    VULKAN_FUNCTIONS(LIBRARY_MEMBER)
};

/* It must not move while it is open. */
struct vulkan_instance {
    struct vulkan_api api;
    VkInstance handle;
    VkDebugUtilsMessengerEXT messenger;
    int log;              /* the validation layer's file, or -1 */
    char complaint[2048]; /* its first message */
};

/* An extension's function, which the loader does not export. */
#define VULKAN_EXTENSION_FUNCTION(instance, name)                                                  \
    ((PFN_##name)(instance)->api.vkGetInstanceProcAddr((instance)->handle, #name))

bool vulkan_instance_open(struct vulkan_instance *instance, struct error *error);
void vulkan_instance_close(struct vulkan_instance *instance);

/* The check that this process runs for a sanitizer, or NULL. */
const char *vulkan_sanitizer_check(void);

/* True for a success. `action` completes "cannot ...". */
bool vulkan_check(VkResult result, const char *action, struct error *error);
