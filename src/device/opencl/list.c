/* Finds and describes devices. */
#include <stdio.h>
#include <string.h>

#include "device/opencl/api.h"

enum { PLATFORM_LIMIT = 32, DEVICE_LIMIT = 256, MIB = 1 << 20 };

/* From cl_khr_device_uuid and cl_amd_device_attribute_query, which not all headers have. */
enum { QUERY_UUID = 0x106A, QUERY_AMD_WAVEFRONT = 0x4043 };

static size_t enumerate(const struct opencl_api *api, cl_device_id devices[DEVICE_LIMIT])
{
    cl_platform_id platforms[PLATFORM_LIMIT];
    cl_uint platform_count = 0, count = 0;
    if (api->clGetPlatformIDs(PLATFORM_LIMIT, platforms, &platform_count) != CL_SUCCESS)
        return 0;
    for (cl_uint k = 0; k < platform_count && k < PLATFORM_LIMIT; k++) {
        cl_uint room = DEVICE_LIMIT - count, found = 0;
        if (api->clGetDeviceIDs(platforms[k], CL_DEVICE_TYPE_ALL, room, devices + count, &found) ==
            CL_SUCCESS)
            count += found < room ? found : room;
    }
    return count;
}

static bool query_bytes(const struct opencl_context *context, cl_device_info what, void *bytes,
                        size_t size)
{
    return context->api.clGetDeviceInfo(context->device, what, size, bytes, NULL) == CL_SUCCESS;
}

/* Of either width; 0 if the device does not tell. */
static uint64_t query_number(const struct opencl_context *context, cl_device_info what)
{
    union {
        cl_uint narrow;
        cl_ulong wide;
    } number = {.wide = 0};
    size_t size;
    if (context->api.clGetDeviceInfo(context->device, what, sizeof number, &number, &size) !=
        CL_SUCCESS)
        return 0;
    return size == sizeof number.narrow ? number.narrow : number.wide;
}

static void query_text(const struct opencl_context *context, cl_device_info what, char *text,
                       size_t size)
{
    char whole[1024] = "";
    query_bytes(context, what, whole, sizeof whole - 1);
    size_t end = strlen(whole);
    while (end && whole[end - 1] == ' ')
        whole[--end] = '\0';
    snprintf(text, size, "%.*s", (int)size - 1, whole + strspn(whole, " "));
}

static cl_platform_id query_platform(const struct opencl_context *context)
{
    cl_platform_id platform = NULL;
    query_bytes(context, CL_DEVICE_PLATFORM, &platform, sizeof platform);
    return platform;
}

static void describe_identity(const struct opencl_context *context, struct device_info *info)
{
    query_text(context, CL_DEVICE_NAME, info->name, sizeof info->name);
    query_text(context, CL_DEVICE_VENDOR, info->vendor, sizeof info->vendor);
    query_text(context, CL_DRIVER_VERSION, info->driver, sizeof info->driver);
    uint64_t major = query_number(context, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV);
    uint64_t minor = query_number(context, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
    if (major)
        snprintf(info->arch, sizeof info->arch, "sm_%u%u", (unsigned)major, (unsigned)minor);

    char platform[1024] = "", version[1024] = "";
    context->api.clGetPlatformInfo(query_platform(context), CL_PLATFORM_NAME, sizeof platform - 1,
                                   platform, NULL);
    context->api.clGetPlatformInfo(query_platform(context), CL_PLATFORM_VERSION, sizeof version - 1,
                                   version, NULL);
    snprintf(info->compiler, sizeof info->compiler, "%.*s", (int)sizeof info->compiler - 1,
             version);

    static const unsigned char NO_UUID[16];
    unsigned char uuid[16] = {0};
    if (query_bytes(context, QUERY_UUID, uuid, sizeof uuid) &&
        memcmp(uuid, NO_UUID, sizeof uuid) != 0)
        device_info_set_uuid(info, uuid);
    else
        device_info_derive_uuid(info, platform);
}

static unsigned find_subgroup_size(const struct opencl_context *context)
{
    static const cl_device_info SOURCES[] = {CL_DEVICE_WARP_SIZE_NV, QUERY_AMD_WAVEFRONT,
                                             CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE};
    for (size_t k = 0; k < COUNT_OF(SOURCES); k++) {
        uint64_t size = query_number(context, SOURCES[k]);
        if (size)
            return (unsigned)size;
    }
    return 1;
}

/* For a GPU, NVIDIA gives the sum of its first-level caches and AMD gives one of them. */
static uint64_t guess_cache_size(const struct opencl_context *context,
                                 const struct device_info *info)
{
    uint64_t told = query_number(context, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
    uint64_t guess = info->is_gpu ? (uint64_t)info->compute_units * MIB : 0;
    if (guess > info->memory / 32)
        guess = info->memory / 32;
    if (told > guess)
        return told;
    return guess ? guess : 32 * MIB;
}

/* NVIDIA's extension tells only the registers, but the compute capability fixes the rest. */
static void describe_unit(const struct opencl_context *context, struct device_info *info)
{
    static const struct {
        const char *arch;
        uint32_t threads, blocks, shared_kib;
    } KNOWN[] = {
        {"sm_50", 2048, 32, 64},  {"sm_52", 2048, 32, 96},   {"sm_60", 2048, 32, 64},
        {"sm_61", 2048, 32, 96},  {"sm_70", 2048, 32, 96},   {"sm_75", 1024, 16, 64},
        {"sm_80", 2048, 32, 164}, {"sm_86", 1536, 16, 100},  {"sm_89", 1536, 24, 100},
        {"sm_90", 2048, 32, 228}, {"sm_100", 2048, 32, 228}, {"sm_120", 1536, 24, 100},
    };
    uint32_t registers = (uint32_t)query_number(context, CL_DEVICE_REGISTERS_PER_BLOCK_NV);
    for (size_t k = 0; k < COUNT_OF(KNOWN); k++)
        if (strcmp(info->arch, KNOWN[k].arch) == 0)
            info->unit = (struct unit_capacity){KNOWN[k].threads, KNOWN[k].blocks, registers,
                                                KNOWN[k].shared_kib << 10};
}

static void describe_limits(const struct opencl_context *context, struct device_info *info)
{
    info->compute_units = (unsigned)query_number(context, CL_DEVICE_MAX_COMPUTE_UNITS);
    info->subgroup_size = find_subgroup_size(context);
    info->max_block = query_number(context, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    size_t extents[16] = {1, 1, 1};
    query_bytes(context, CL_DEVICE_MAX_WORK_ITEM_SIZES, extents, sizeof extents);
    for (int axis = 0; axis < 3; axis++) {
        info->max_block_extents[axis] = extents[axis];
        info->max_grid[axis] = UINT32_MAX;
    }
    info->shared_memory = query_number(context, CL_DEVICE_LOCAL_MEM_SIZE);
    info->memory = query_number(context, CL_DEVICE_GLOBAL_MEM_SIZE);
    /* NVIDIA reports a quarter of its memory as the largest buffer, but allows all of it. */
    info->max_buffer = query_number(context, CL_DEVICE_WARP_SIZE_NV)
                           ? info->memory
                           : query_number(context, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    info->max_constant_buffer = query_number(context, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
    info->cache_size = guess_cache_size(context, info);
}

static void describe(const struct opencl_context *context, unsigned index, struct device_info *info)
{
    info->backend = BACKEND_OPENCL;
    info->index = index;
    uint64_t type = query_number(context, CL_DEVICE_TYPE);
    info->is_gpu = type & CL_DEVICE_TYPE_GPU;
    info->is_cpu = !info->is_gpu && type & CL_DEVICE_TYPE_CPU;
    info->features = backend_describe(BACKEND_OPENCL)->features;
    if (context->api.clSVMAlloc && query_number(context, CL_DEVICE_SVM_CAPABILITIES))
        info->features |= FEATURE_UNIFIED_MEMORY;
    if (query_number(context, CL_DEVICE_DOUBLE_FP_CONFIG))
        info->features |= FEATURE_DOUBLE;
    if (query_number(context, CL_DEVICE_IMAGE_SUPPORT))
        info->features |= FEATURE_IMAGES;
    describe_identity(context, info);
    describe_limits(context, info);
    describe_unit(context, info);
}

bool opencl_list_devices(struct device_info **devices, size_t *count, struct error *error)
{
    struct opencl_context context;
    if (!opencl_api_load(&context.api, error))
        return false;
    cl_device_id found[DEVICE_LIMIT];
    *count = enumerate(&context.api, found);
    if (!*count)
        return error_set(error, ERROR_MACHINE,
                         "no OpenCL device: install your GPU's OpenCL driver, or pocl-opencl-icd "
                         "for the CPU");
    *devices = xcalloc(*count, sizeof **devices);
    for (unsigned k = 0; k < *count; k++) {
        context.device = found[k];
        describe(&context, k, &(*devices)[k]);
    }
    return true;
}

bool opencl_context_open(struct opencl_context *context, const struct device_info *info,
                         struct error *error)
{
    if (!opencl_api_load(&context->api, error))
        return false;
    cl_device_id found[DEVICE_LIMIT];
    if (info->index >= enumerate(&context->api, found))
        return error_set(error, ERROR_MACHINE, "OpenCL device %u (%s) is gone", info->index,
                         info->name);
    context->info = *info;
    context->device = found[info->index];
    context->is_nvidia = query_number(context, CL_DEVICE_WARP_SIZE_NV) != 0;
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)query_platform(context), 0};
    cl_int status;
    context->handle =
        context->api.clCreateContext(properties, 1, &context->device, NULL, NULL, &status);
    return opencl_check(status, ERROR_MACHINE, "open the OpenCL device", error);
}

bool opencl_context_describe(struct opencl_context *context, struct error *error)
{
    cl_device_id found[DEVICE_LIMIT];
    for (size_t k = enumerate(&context->api, found); k-- > 0;)
        if (found[k] == context->device) {
            describe(context, (unsigned)k, &context->info);
            context->is_nvidia = query_number(context, CL_DEVICE_WARP_SIZE_NV) != 0;
            return true;
        }
    return error_set(
        error, ERROR_INPUT,
        "the queue is on part of a device, or on one that libOpenCL.so.1 does not list");
}
