/* Finds and describes devices. */
#include <stdio.h>
#include <string.h>

#include "device/cuda/driver.h"
#include "device/cuda/toolkit.h"

static unsigned attribute(const struct cuda_driver *driver, CUdevice device,
                          CUdevice_attribute what)
{
    int value = 0;
    driver->cuDeviceGetAttribute(&value, what, device);
    return (unsigned)value;
}

void cuda_read_uuid(const struct cuda_driver *driver, CUdevice device, struct device_info *info)
{
    CUuuid uuid = {{0}};
    driver->cuDeviceGetUuid(&uuid, device);
    device_info_set_uuid(info, (const unsigned char *)uuid.bytes);
}

static unsigned find_features(const struct cuda_driver *driver, CUdevice device)
{
    static const struct {
        CUdevice_attribute attribute;
        enum feature feature;
    } OPTIONAL[] = {
        {CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, FEATURE_HOST_MEMORY},
        {CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, FEATURE_UNIFIED_MEMORY},
        {CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, FEATURE_CLUSTERS},
        {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, FEATURE_COOPERATIVE},
    };
    unsigned features = backend_describe(BACKEND_CUDA)->features;
    for (size_t k = 0; k < COUNT_OF(OPTIONAL); k++)
        if (attribute(driver, device, OPTIONAL[k].attribute))
            features |= OPTIONAL[k].feature;
    if (driver->cuTexObjectCreate)
        features |= FEATURE_IMAGES | FEATURE_IMAGE_HANDLES;
#if CUDA_HAS_TENSOR_MAPS
    if (driver->cuTensorMapEncodeTiled &&
        attribute(driver, device, CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED))
        features |= FEATURE_TENSOR_MAPS;
#endif
    return features;
}

static void describe(const struct cuda_driver *driver, CUdevice device, struct device_info *info)
{
    driver->cuDeviceGetName(info->name, sizeof info->name - 1, device);
    snprintf(info->arch, sizeof info->arch, "sm_%u%u",
             attribute(driver, device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
             attribute(driver, device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    cuda_read_uuid(driver, device, info);
    info->features = find_features(driver, device);
    info->compute_units = attribute(driver, device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    info->subgroup_size = attribute(driver, device, CU_DEVICE_ATTRIBUTE_WARP_SIZE);
    info->max_block = attribute(driver, device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    for (int axis = 0; axis < 3; axis++) {
        info->max_block_extents[axis] =
            attribute(driver, device, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis);
        info->max_grid[axis] = attribute(driver, device, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis);
    }
    info->shared_memory =
        attribute(driver, device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    size_t memory = 0;
    driver->cuDeviceTotalMem(&memory, device);
    /* A constant buffer is plain device memory here. */
    info->memory = info->max_buffer = info->max_constant_buffer = memory;
    info->cache_size = attribute(driver, device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
    info->unit = (struct unit_capacity){
        attribute(driver, device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
        attribute(driver, device, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
        attribute(driver, device, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
        attribute(driver, device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
    };
}

static bool describe_toolkit(int driver_major, struct device_info *info, struct error *error)
{
    struct cuda_toolkit toolkit;
    if (!cuda_toolkit_load(&toolkit, driver_major, error))
        return false;
    snprintf(info->compiler, sizeof info->compiler, "NVRTC %d.%d", toolkit.major, toolkit.minor);
    struct arena arena = {0};
    size_t count;
    const char **options = cuda_toolkit_includes(&toolkit, &arena, &count);
    for (size_t k = 0, used = 0; k < count && used < sizeof info->include_folders; k++)
        used += (size_t)snprintf(info->include_folders + used, sizeof info->include_folders - used,
                                 "%s\n", options[k] + strlen("-I"));
    arena_release(&arena);
    return true;
}

bool cuda_describe_compiler(struct device_info *info, struct error *error)
{
    return describe_toolkit(0, info, error);
}

/* The driver's own release shows only in the name of its file, as in libcuda.so.580.65.06. */
static bool describe_versions(const struct cuda_driver *driver, struct device_info *info,
                              struct error *error)
{
    int version = 0;
    driver->cuDriverGetVersion(&version);
    struct arena arena = {0};
    const char *suffix = strstr(library_path(&arena, &driver->cuInit), "libcuda.so.");
    snprintf(info->driver, sizeof info->driver, "%.60s (CUDA %d.%d)",
             suffix ? suffix + strlen("libcuda.so.") : "unknown", version / 1000,
             version % 1000 / 10);
    arena_release(&arena);
    return describe_toolkit(version / 1000, info, error);
}

bool cuda_list_devices(struct device_info **devices, size_t *count, struct error *error)
{
    struct cuda_driver driver;
    if (!cuda_driver_load(&driver, error))
        return false;
    int found = 0;
    driver.cuDeviceGetCount(&found);
    if (found <= 0)
        return error_set(error, ERROR_MACHINE, "the CUDA driver sees no device");
    struct device_info common = {.backend = BACKEND_CUDA, .vendor = "NVIDIA", .is_gpu = true};
    if (!describe_versions(&driver, &common, error))
        return false;
    *count = (size_t)found;
    *devices = xcalloc(*count, sizeof **devices);
    for (int k = 0; k < found; k++) {
        CUdevice device = 0;
        driver.cuDeviceGet(&device, k);
        (*devices)[k] = common;
        (*devices)[k].index = (unsigned)k;
        describe(&driver, device, &(*devices)[k]);
    }
    return true;
}

bool cuda_find_device(const struct cuda_driver *driver, const struct device_info *info,
                      CUdevice *device, struct error *error)
{
    for (int k = 0; driver->cuDeviceGet(device, k) == CUDA_SUCCESS; k++) {
        struct device_info seen;
        cuda_read_uuid(driver, *device, &seen);
        if (strcmp(seen.uuid, info->uuid) == 0)
            return true;
    }
    return error_set(error, ERROR_MACHINE, "CUDA device %u (%s) is gone", info->index, info->name);
}
