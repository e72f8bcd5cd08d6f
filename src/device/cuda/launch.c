#include <inttypes.h>
#include <stdlib.h>

#include "device/cuda/device.h"

/* Where a buffer's address, an image's object or a tensor map lies until the driver has copied it.
 */
union slot {
    CUdeviceptr address;
    unsigned long long object;
#if CUDA_HAS_TENSOR_MAPS
    _Alignas(128) CUtensorMap tensor_map;
#endif
};

static CUresult allow_dynamic(const struct cuda_driver *driver, struct cuda_kernel *kernel,
                              uint64_t bytes)
{
    if (bytes <= kernel->dynamic_allowed)
        return CUDA_SUCCESS;
    if (bytes > INT32_MAX)
        return CUDA_ERROR_INVALID_VALUE;
    CUresult result = driver->cuFuncSetAttribute(
        kernel->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)bytes);
    if (!result)
        kernel->dynamic_allowed = bytes;
    return result;
}

uint64_t cuda_best_block(struct device *device, struct kernel *kernel, uint64_t shared_memory)
{
    const struct cuda_driver *driver = &device->driver;
    struct cuda_kernel *own = (struct cuda_kernel *)kernel;
    int blocks = 0, threads = 0;
    if (allow_dynamic(driver, own, shared_memory) == CUDA_SUCCESS)
        driver->cuOccupancyMaxPotentialBlockSize(&blocks, &threads, own->function, NULL,
                                                 shared_memory, 0);
    return threads > 0 ? (uint64_t)threads : kernel->max_block;
}

#if CUDA_HAS_TENSOR_MAPS
/* A tensor map only moves bits, so a type that CUDA lacks is given as an unsigned one. */
static const CUtensorMapDataType TENSOR_TYPES[NUMBER_COUNT] = {
    [NUMBER_INT8] = CU_TENSOR_MAP_DATA_TYPE_UINT8,
    [NUMBER_INT16] = CU_TENSOR_MAP_DATA_TYPE_UINT16,
    [NUMBER_INT32] = CU_TENSOR_MAP_DATA_TYPE_INT32,
    [NUMBER_INT64] = CU_TENSOR_MAP_DATA_TYPE_INT64,
    [NUMBER_UINT8] = CU_TENSOR_MAP_DATA_TYPE_UINT8,
    [NUMBER_UINT16] = CU_TENSOR_MAP_DATA_TYPE_UINT16,
    [NUMBER_UINT32] = CU_TENSOR_MAP_DATA_TYPE_UINT32,
    [NUMBER_UINT64] = CU_TENSOR_MAP_DATA_TYPE_UINT64,
    [NUMBER_FP8_E4M3] = CU_TENSOR_MAP_DATA_TYPE_UINT8,
    [NUMBER_FP8_E5M2] = CU_TENSOR_MAP_DATA_TYPE_UINT8,
    [NUMBER_HALF] = CU_TENSOR_MAP_DATA_TYPE_FLOAT16,
    [NUMBER_BFLOAT16] = CU_TENSOR_MAP_DATA_TYPE_BFLOAT16,
    [NUMBER_FLOAT] = CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
    [NUMBER_DOUBLE] = CU_TENSOR_MAP_DATA_TYPE_FLOAT64,
};

/* By their bytes, in units of 32. */
static const CUtensorMapSwizzle SWIZZLES[] = {
    [0] = CU_TENSOR_MAP_SWIZZLE_NONE,
    [1] = CU_TENSOR_MAP_SWIZZLE_32B,
    [2] = CU_TENSOR_MAP_SWIZZLE_64B,
    [4] = CU_TENSOR_MAP_SWIZZLE_128B,
};

static bool encode_tensor_map(const struct cuda_driver *driver,
                              const struct launch_argument *argument, union slot *slot,
                              struct error *error)
{
    const struct tensor_map *map = argument->tensor_map;
    cuuint32_t box[5], steps[5];
    for (int k = 0; k < 5; k++) {
        box[k] = map->box[k] < UINT32_MAX ? (cuuint32_t)map->box[k] : UINT32_MAX;
        steps[k] = 1;
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): this call takes a device address as a pointer */
    void *address = (void *)(uintptr_t)cuda_view_address(argument->view);
    CUresult result = driver->cuTensorMapEncodeTiled(
        &slot->tensor_map, TENSOR_TYPES[map->number], map->rank, address, map->shape, map->strides,
        box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, SWIZZLES[map->swizzle / 32],
        CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    if (result == CUDA_ERROR_INVALID_VALUE)
        return error_set(error, ERROR_REFUSED,
                         "tensor map %s breaks a limit: strides and the box's rows must be "
                         "multiples of 16 bytes, a row at most the swizzle, and the box at most "
                         "256 in each dimension",
                         argument->name);
    return cuda_check(driver, result, ERROR_REFUSED, "encode a tensor map", error);
}
#endif

static bool pass_argument(struct device *device, const struct launch *launch, size_t index,
                          union slot *slot, void **parameter, struct error *error)
{
    const struct launch_argument *argument = &launch->arguments[index];
    *parameter = argument->kind == LAUNCH_SCALAR ? (void *)argument->bytes : slot;
    if (argument->kind == LAUNCH_BUFFER)
        slot->address = cuda_view_address(argument->view);
    if (argument->kind == LAUNCH_IMAGE)
        return cuda_image_handle(device, launch, index, &slot->object, error);
    if (argument->kind != LAUNCH_TENSOR_MAP)
        return true;
#if CUDA_HAS_TENSOR_MAPS
    if (device->info.features & FEATURE_TENSOR_MAPS)
        return encode_tensor_map(&device->driver, argument, slot, error);
#endif
    return error_set(error, ERROR_REFUSED, "argument %s: %s has no tensor maps", argument->name,
                     device->info.name);
}

static bool check_residency(const struct device *device, CUfunction function,
                            const CUlaunchConfig *config, struct error *error)
{
    int each = 0;
    CUresult result = device->driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
        &each, function, (int)(config->blockDimX * config->blockDimY * config->blockDimZ),
        config->sharedMemBytes);
    if (!cuda_check(&device->driver, result, ERROR_REFUSED, "find the occupancy", error))
        return false;
    uint64_t blocks = (uint64_t)config->gridDimX * config->gridDimY * config->gridDimZ;
    uint64_t limit = (uint64_t)each * device->info.compute_units;
    return blocks <= limit ||
           error_set(error, ERROR_REFUSED,
                     "a cooperative grid of %" PRIu64 " blocks exceeds the limit of %" PRIu64
                     " that can be resident at once",
                     blocks, limit);
}

static CUlaunchConfig configure(const struct launch *launch, CUlaunchAttribute attributes[2])
{
    CUlaunchConfig config = {
        .gridDimX = (unsigned)launch->grid[0],
        .gridDimY = (unsigned)launch->grid[1],
        .gridDimZ = (unsigned)launch->grid[2],
        .blockDimX = (unsigned)launch->block[0],
        .blockDimY = (unsigned)launch->block[1],
        .blockDimZ = (unsigned)launch->block[2],
        .sharedMemBytes = (unsigned)launch->shared_memory,
        .attrs = attributes,
    };
    for (size_t k = 0; k < launch->argument_count; k++)
        if (launch->arguments[k].kind == LAUNCH_LOCAL)
            config.sharedMemBytes += (unsigned)launch->arguments[k].size;
    const uint64_t *cluster = launch->cluster;
    if (cluster[0] * cluster[1] * cluster[2] > 1)
        attributes[config.numAttrs++] = (CUlaunchAttribute){
            .id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
            .value.clusterDim = {(unsigned)cluster[0], (unsigned)cluster[1], (unsigned)cluster[2]},
        };
    if (launch->cooperative)
        attributes[config.numAttrs++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    return config;
}

static bool enqueue(struct device *device, unsigned queue, const struct launch *launch,
                    void **parameters, struct error *error)
{
    const struct cuda_driver *driver = &device->driver;
    struct cuda_kernel *kernel = (struct cuda_kernel *)launch->kernel;
    CUlaunchAttribute attributes[2];
    CUlaunchConfig config = configure(launch, attributes);
    if (!cuda_check(driver, allow_dynamic(driver, kernel, config.sharedMemBytes), ERROR_REFUSED,
                    "allow that much shared memory", error) ||
        (launch->cooperative && !check_residency(device, kernel->function, &config, error)) ||
        !cuda_queues_stream(device, queue, &config.hStream, error))
        return false;
    CUresult result = driver->cuLaunchKernelEx(&config, kernel->function, parameters, NULL);
    if (result == CUDA_ERROR_INVALID_CLUSTER_SIZE)
        return error_set(error, ERROR_REFUSED,
                         "a cluster of %" PRIu64 " blocks exceeds the device's limit for %s, or "
                         "differs from its __cluster_dims__",
                         launch->cluster[0] * launch->cluster[1] * launch->cluster[2],
                         launch->kernel->name);
    return cuda_check(driver, result, ERROR_REFUSED, "launch the kernel", error);
}

bool cuda_launch(struct device *device, unsigned queue, const struct launch *launch,
                 struct error *error)
{
    size_t room = launch->argument_count + 1, count = 0;
    void **parameters = xcalloc(room, sizeof *parameters);
    union slot *slots = aligned_alloc(_Alignof(union slot), room * sizeof *slots);
    bool done = slots || error_set(error, ERROR_MACHINE, "out of memory");
    for (size_t k = 0; done && k < launch->argument_count; k++)
        if (cuda_passes(&launch->arguments[k]))
            done = pass_argument(device, launch, k, &slots[k], &parameters[count++], error);
    done = done && enqueue(device, queue, launch, parameters, error);
    struct cuda_launch_log *log = device->launch_log;
    if (done && log)
        ARRAY_PUSH(log->timed, log->count, log->in_span[queue]);
    free(slots);
    free(parameters);
    return done;
}
