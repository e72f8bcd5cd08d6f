/*
 * A Vulkan layer that appends a line of JSON to PIPELINE_LOG for each pipeline that is built. It
 * also plays a broken driver, if the first specialization constant has one of the values below.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vk_layer.h>

enum { CRASHES = 9001, HANGS, FAILS };

static PFN_vkGetInstanceProcAddr next_of_instance;
static PFN_vkGetDeviceProcAddr next_of_device;
static int measures; /* only the measuring worker records commands */
static VkPipelineCache filled[256]; /* the latest that were created with contents */
static size_t cache_count;

#define NEXT(device, name) ((PFN_##name)next_of_device(device, #name))

static VkResult CreateInstance(const VkInstanceCreateInfo *info,
                               const VkAllocationCallbacks *memory, VkInstance *instance)
{
    VkLayerInstanceCreateInfo *link = (void *)info->pNext;
    while (link->sType != VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO ||
           link->function != VK_LAYER_LINK_INFO)
        link = (void *)link->pNext;
    next_of_instance = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    return ((PFN_vkCreateInstance)next_of_instance(NULL, "vkCreateInstance"))(info, memory,
                                                                              instance);
}

static PFN_vkCreateDevice next_create_device;

static VkResult CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                             const VkAllocationCallbacks *memory, VkDevice *device)
{
    VkLayerDeviceCreateInfo *link = (void *)info->pNext;
    while (link->sType != VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO ||
           link->function != VK_LAYER_LINK_INFO)
        link = (void *)link->pNext;
    next_of_device = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    return next_create_device(physical, info, memory, device);
}

static VkResult CreateCommandPool(VkDevice device, const VkCommandPoolCreateInfo *info,
                                  const VkAllocationCallbacks *memory, VkCommandPool *pool)
{
    measures = 1;
    return NEXT(device, vkCreateCommandPool)(device, info, memory, pool);
}

static VkResult CreatePipelineCache(VkDevice device, const VkPipelineCacheCreateInfo *info,
                                    const VkAllocationCallbacks *memory, VkPipelineCache *cache)
{
    VkResult result = NEXT(device, vkCreatePipelineCache)(device, info, memory, cache);
    if (info->initialDataSize)
        filled[cache_count++ % 256] = *cache;
    return result;
}

static VkResult CreateComputePipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                       const VkComputePipelineCreateInfo *given,
                                       const VkAllocationCallbacks *memory, VkPipeline *pipelines)
{
    const VkSpecializationInfo *constants = given->stage.pSpecializationInfo;
    uint32_t values[4] = {0};
    for (uint32_t k = 0; constants && k < constants->mapEntryCount && k < 4; k++)
        memcpy(&values[k], (const char *)constants->pData + constants->pMapEntries[k].offset, 4);
    if (values[0] == CRASHES)
        abort();
    while (values[0] == HANGS)
        pause();
    if (values[0] == FAILS)
        return VK_ERROR_UNKNOWN;

    VkPipelineCreationFeedback feedback = {0}, of_stage = {0};
    VkPipelineCreationFeedbackCreateInfo ask = {
        VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO, given->pNext, &feedback, 1,
        &of_stage};
    VkComputePipelineCreateInfo info = *given;
    info.pNext = &ask;
    VkResult result =
        NEXT(device, vkCreateComputePipelines)(device, cache, count, &info, memory, pipelines);
    int is_filled = 0;
    for (size_t k = 0; cache && k < 256; k++)
        is_filled |= filled[k] == cache;
    FILE *log = fopen(getenv("PIPELINE_LOG"), "a");
    fprintf(log,
            "{\"measures\": %d, \"constants\": [%u, %u, %u, %u], \"is_full\": %d, "
            "\"has_filled_cache\": %d, \"is_hit\": %d, \"ns\": %llu}\n",
            measures, values[0], values[1], values[2], values[3],
            !!(info.stage.flags & VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT),
            is_filled,
            !!(feedback.flags & VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT),
            (unsigned long long)feedback.duration);
    fclose(log);
    return result;
}

#define OFFER(function)                                                                            \
    if (strcmp(name, "vk" #function) == 0)                                                         \
    return (PFN_vkVoidFunction)function

PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name)
{
    OFFER(GetDeviceProcAddr);
    OFFER(CreateCommandPool);
    OFFER(CreatePipelineCache);
    OFFER(CreateComputePipelines);
    return next_of_device(device, name);
}

PFN_vkVoidFunction GetInstanceProcAddr(VkInstance instance, const char *name)
{
    if (instance && next_of_instance)
        next_create_device = (PFN_vkCreateDevice)next_of_instance(instance, "vkCreateDevice");
    OFFER(GetInstanceProcAddr);
    OFFER(GetDeviceProcAddr);
    OFFER(CreateInstance);
    OFFER(CreateDevice);
    return next_of_instance ? next_of_instance(instance, name) : NULL;
}
