#include "device/vulkan/physical.h"

#include <glslang/build_info.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    DEVICE_LIMIT = 64,
    FAMILY_LIMIT = 32,
    /* Vulkan tells neither of these for every GPU. */
    GUESSED_COMPUTE_UNITS = 32,
    GUESSED_CACHE_SIZE = 128 << 20,
    NVIDIA_REGISTERS = 65536, /* of a compute unit, in every generation since Maxwell */
};

static const struct {
    uint32_t id;
    const char *name;
} VENDORS[] = {
    {0x1002, "AMD"},      {0x1010, "Imagination"}, {0x106b, "Apple"},
    {0x10de, "NVIDIA"},   {0x13b5, "Arm"},         {0x14e4, "Broadcom"},
    {0x5143, "Qualcomm"}, {0x8086, "Intel"},       {VK_VENDOR_ID_MESA, "Mesa"},
};

enum {
    LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
    VISIBLE = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
    CACHED = VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
};

static const struct {
    VkMemoryPropertyFlags required, preferred, avoided;
} MEMORY_KINDS[] = {
    [MEMORY_DEVICE] = {0, LOCAL, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT},
    [MEMORY_CONSTANT] = {0, LOCAL, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT},
    [MEMORY_HOST] = {VISIBLE, CACHED, LOCAL},
    [MEMORY_UNIFIED] = {LOCAL | VISIBLE, 0, 0},
};

bool vulkan_physical_memory_type(const struct vulkan_physical *physical, enum memory memory,
                                 uint32_t allowed, uint32_t *type)
{
    int best = -1;
    for (uint32_t k = 0; k < physical->memory.memoryTypeCount; k++) {
        VkMemoryPropertyFlags flags = physical->memory.memoryTypes[k].propertyFlags;
        /* Any other flag marks memory for a special use. */
        if (!(allowed >> k & 1) || (MEMORY_KINDS[memory].required & ~flags) ||
            (flags & ~(VkMemoryPropertyFlags)(LOCAL | VISIBLE | CACHED)))
            continue;
        int score = 2 * !(MEMORY_KINDS[memory].preferred & ~flags) +
                    !(MEMORY_KINDS[memory].avoided & flags);
        if (score > best) {
            best = score;
            *type = k;
        }
    }
    return best >= 0;
}

static bool find_queue_family(struct vulkan_physical *physical, const struct vulkan_api *api)
{
    VkQueueFamilyProperties families[FAMILY_LIMIT];
    uint32_t count = FAMILY_LIMIT;
    api->vkGetPhysicalDeviceQueueFamilyProperties(physical->handle, &count, families);
    for (uint32_t k = 0; k < count; k++) {
        if ((families[k].queueFlags & VK_QUEUE_COMPUTE_BIT) && families[k].timestampValidBits) {
            physical->queue_family = k;
            physical->timestamp_bits = families[k].timestampValidBits;
            return true;
        }
    }
    return false;
}

/* Fills one struct of properties, or leaves it zeroed if the device lacks `extension`. */
static void read_properties(const struct vulkan_physical *physical, const struct vulkan_api *api,
                            const char *extension, VkStructureType type, void *properties)
{
    if (!vulkan_physical_has(physical, extension))
        return;
    memcpy(properties, &type, sizeof type);
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = properties};
    api->vkGetPhysicalDeviceProperties2(physical->handle, &all);
}

static void describe_units(struct vulkan_physical *physical, const struct vulkan_api *api)
{
    struct device_info *info = &physical->info;
    VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia = {0};
    VkPhysicalDeviceShaderCorePropertiesAMD amd = {0};
    read_properties(physical, api, "VK_NV_shader_sm_builtins",
                    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV, &nvidia);
    read_properties(physical, api, "VK_AMD_shader_core_properties",
                    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_AMD, &amd);
    unsigned count = nvidia.shaderSMCount + amd.shaderEngineCount * amd.shaderArraysPerEngineCount *
                                                amd.computeUnitsPerShaderArray;
    if (info->is_cpu)
        count = (unsigned)sysconf(_SC_NPROCESSORS_ONLN);
    info->compute_units = count ? count : GUESSED_COMPUTE_UNITS;
    info->unit.threads = nvidia.shaderWarpsPerSM * info->subgroup_size;
    info->unit.registers = info->unit.threads ? NVIDIA_REGISTERS : 0;
}

static void describe_identity(struct vulkan_physical *physical)
{
    struct device_info *info = &physical->info;
    const VkPhysicalDeviceProperties *core = &physical->core;
    const struct registry_properties *more = &physical->capabilities.properties;
    info->backend = BACKEND_VULKAN;
    info->is_cpu = core->deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    info->is_gpu = !info->is_cpu && core->deviceType != VK_PHYSICAL_DEVICE_TYPE_OTHER;
    const char *vendor = "unknown";
    for (size_t k = 0; k < COUNT_OF(VENDORS); k++)
        if (VENDORS[k].id == core->vendorID)
            vendor = VENDORS[k].name;
    snprintf(info->name, sizeof info->name, "%s", core->deviceName);
    snprintf(info->vendor, sizeof info->vendor, "%s", vendor);
    snprintf(info->arch, sizeof info->arch, "vulkan%u.%u", VK_API_VERSION_MAJOR(core->apiVersion),
             VK_API_VERSION_MINOR(core->apiVersion));
    snprintf(info->driver, sizeof info->driver, "%.40s %.80s", more->v12.driverName,
             more->v12.driverInfo);
    snprintf(info->compiler, sizeof info->compiler, "glslang %d.%d.%d", GLSLANG_VERSION_MAJOR,
             GLSLANG_VERSION_MINOR, GLSLANG_VERSION_PATCH);
    device_info_set_uuid(info, more->v11.deviceUUID);
}

static void describe_limits(struct vulkan_physical *physical, const struct vulkan_api *api)
{
    struct device_info *info = &physical->info;
    const VkPhysicalDeviceLimits *limits = &physical->core.limits;
    info->subgroup_size = physical->capabilities.properties.v11.subgroupSize;
    describe_units(physical, api);
    info->max_block = limits->maxComputeWorkGroupInvocations;
    for (int axis = 0; axis < 3; axis++) {
        info->max_block_extents[axis] = limits->maxComputeWorkGroupSize[axis];
        info->max_grid[axis] = limits->maxComputeWorkGroupCount[axis];
    }
    info->shared_memory = limits->maxComputeSharedMemorySize;
    info->max_buffer = limits->maxStorageBufferRange;
    info->max_constant_buffer = limits->maxUniformBufferRange;
    long cpu_cache = info->is_cpu ? sysconf(_SC_LEVEL3_CACHE_SIZE) : 0;
    info->cache_size = cpu_cache > 0 ? (uint64_t)cpu_cache : GUESSED_CACHE_SIZE;

    VkPhysicalDeviceMaintenance4PropertiesKHR buffers = {0};
    read_properties(physical, api, "VK_KHR_maintenance4",
                    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES_KHR, &buffers);
    physical->max_allocation = physical->capabilities.properties.v11.maxMemoryAllocationSize;
    if (buffers.maxBufferSize && buffers.maxBufferSize < physical->max_allocation)
        physical->max_allocation = buffers.maxBufferSize;
}

static void describe_features(struct vulkan_physical *physical)
{
    struct device_info *info = &physical->info;
    const VkPhysicalDeviceMemoryProperties *memory = &physical->memory;
    uint32_t type;
    if (vulkan_physical_memory_type(physical, MEMORY_DEVICE, UINT32_MAX, &type))
        info->memory = memory->memoryHeaps[memory->memoryTypes[type].heapIndex].size;
    info->features = backend_describe(BACKEND_VULKAN)->features;
    if (vulkan_physical_memory_type(physical, MEMORY_UNIFIED, UINT32_MAX, &type))
        info->features |= FEATURE_UNIFIED_MEMORY;
    if (vulkan_physical_has(physical, "shaderFloat64"))
        info->features |= FEATURE_DOUBLE;
    if (vulkan_physical_has(physical, "subgroupSizeControl") &&
        (physical->size_control.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT))
        info->features |= FEATURE_SUBGROUP_SIZE;
}

/* False for a device that cannot serve. */
static bool describe(struct vulkan_physical *physical, const struct vulkan_api *api,
                     VkPhysicalDevice handle)
{
    memset(physical, 0, sizeof *physical);
    physical->handle = handle;
    api->vkGetPhysicalDeviceProperties(handle, &physical->core);
    if (physical->core.apiVersion < VK_API_VERSION_1_2 || !find_queue_family(physical, api))
        return false;
    vulkan_capabilities_read(&physical->capabilities, api, handle);
    api->vkGetPhysicalDeviceMemoryProperties(handle, &physical->memory);
    read_properties(physical, api, "VK_EXT_subgroup_size_control",
                    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES_EXT,
                    &physical->size_control);
    describe_identity(physical);
    describe_limits(physical, api);
    describe_features(physical);
    return true;
}

/* If no installed driver has a device, the loader fails instead of giving an empty list. */
static uint32_t enumerate(const struct vulkan_instance *instance,
                          VkPhysicalDevice handles[DEVICE_LIMIT])
{
    uint32_t count = DEVICE_LIMIT;
    return instance->api.vkEnumeratePhysicalDevices(instance->handle, &count, handles) < 0 ? 0
                                                                                           : count;
}

bool vulkan_list_devices(struct device_info **devices, size_t *count, struct error *error)
{
    *devices = NULL;
    *count = 0;
    struct vulkan_instance instance;
    if (!vulkan_instance_open(&instance, error))
        return false;
    VkPhysicalDevice handles[DEVICE_LIMIT];
    uint32_t found = enumerate(&instance, handles);
    for (uint32_t k = 0; k < found; k++) {
        struct vulkan_physical physical;
        if (!describe(&physical, &instance.api, handles[k]))
            continue;
        physical.info.index = (unsigned)*count;
        ARRAY_PUSH(*devices, *count, physical.info);
    }
    vulkan_instance_close(&instance);
    return *count > 0 ||
           error_set(error, ERROR_MACHINE, "%s; install the GPU's driver, or mesa-vulkan-drivers",
                     found ? "no device has Vulkan 1.2 and a compute queue with timestamps"
                           : "no Vulkan device was found");
}

bool vulkan_physical_find(struct vulkan_physical *physical, const struct vulkan_instance *instance,
                          const struct device_info *info, struct error *error)
{
    VkPhysicalDevice handles[DEVICE_LIMIT];
    uint32_t found = enumerate(instance, handles);
    for (uint32_t k = 0, index = 0; k < found; k++)
        if (describe(physical, &instance->api, handles[k]) && index++ == info->index &&
            strcmp(physical->info.uuid, info->uuid) == 0)
            return true;
    return error_set(error, ERROR_MACHINE, "Vulkan device %u (%s) is no longer there", info->index,
                     info->name);
}
