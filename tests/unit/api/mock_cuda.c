/*
 * A stand-in for libcuda, for one thread. Kernels do nothing, and take a microsecond of its own
 * clock for each thread in a block. A copy takes one for each MiB, and from a wait to the next span
 * that clock follows the host's. It shows which calls are made, and nothing about a real GPU.
 */
#include "unit/api/mock_cuda.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct mock_cuda mock_cuda;

struct CUevent_st {
    double at;
};

struct CUfunc_st {
    bool is_tuned;
};

struct CUmod_st {
    struct CUfunc_st function;
};

static double clock_ms, idle_since;
static struct CUstream_st default_stream;
static const struct CUstream_st *captured;

static struct CUstream_st *stream_of(CUstream stream)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's own name for it */
    return stream && stream != CU_STREAM_LEGACY ? stream : &default_stream;
}

static void *host_address(CUdeviceptr address)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): device memory is the host's here */
    return (void *)(uintptr_t)address;
}

static double host_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e3 * (double)now.tv_sec + (double)now.tv_nsec / 1e6;
}

static CUresult offend(const char *function)
{
    mock_cuda.offence = function;
    return CUDA_SUCCESS;
}

static CUresult in_context(void)
{
    if (!mock_cuda.context_depth)
        return CUDA_ERROR_INVALID_CONTEXT;
    return mock_cuda.has_crashed ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

static CUresult outside_capture(const char *function)
{
    return captured && captured->is_captured ? offend(function) : in_context();
}

static void *create(size_t size)
{
    enum { ALIGNMENT = 256 };
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    void *object = aligned_alloc(ALIGNMENT, size);
    mock_cuda.live_objects++;
    return object ? memset(object, 0, size) : NULL;
}

static CUresult destroy(void *object)
{
    free(object);
    mock_cuda.live_objects--;
    return outside_capture("a release");
}

/* The parameters have the names that <cuda.h> gives them, or are of no interest. */
/* NOLINTBEGIN(readability-*, misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* clang-format off */
CUresult cuInit(unsigned flags) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int *version) { *version = CUDA_VERSION; return CUDA_SUCCESS; }
CUresult cuGetErrorString(CUresult error, const char **text) { *text = "mock error"; return CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int *count) { *count = 1; return CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *device, int index) { *device = index; return index > 1 ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS; }
CUresult cuDeviceGetName(char *name, int size, CUdevice device) { snprintf(name, (size_t)size, "%s", getenv("MOCK_CUDA_NAME") ? getenv("MOCK_CUDA_NAME") : "Mock"); return CUDA_SUCCESS; }
CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) { memset(uuid, 0x5a, sizeof *uuid); return CUDA_SUCCESS; }
CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) { *bytes = 1 << 30; return CUDA_SUCCESS; }
CUresult cuMemGetInfo(size_t *available, size_t *total) { *available = *total = 1 << 30; return in_context(); }

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) { *context = (CUcontext)&mock_cuda; return offend(__func__); }
CUresult cuDevicePrimaryCtxRelease(CUdevice device) { return offend(__func__); }
CUresult cuCtxSetCurrent(CUcontext context) { mock_cuda.context_depth = 1; return offend(__func__); }
CUresult cuCtxSynchronize(void) { idle_since = host_ms(); offend(__func__); return in_context(); }
CUresult cuCtxPushCurrent(CUcontext context) { mock_cuda.context_depth++; return CUDA_SUCCESS; }
CUresult cuCtxPopCurrent(CUcontext *context) { mock_cuda.context_depth--; return CUDA_SUCCESS; }
CUresult cuCtxGetDevice(CUdevice *device) { *device = 0; return in_context(); }

CUresult cuStreamCreate(CUstream *stream, unsigned flags) { *stream = create(sizeof **stream); return in_context(); }
CUresult cuStreamDestroy(CUstream stream) { return destroy(stream); }
CUresult cuStreamSynchronize(CUstream stream) { idle_since = host_ms(); return outside_capture(__func__); }
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) { return in_context(); }
CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) { *context = (CUcontext)&mock_cuda; return stream ? CUDA_SUCCESS : in_context(); }

CUresult cuEventCreate(CUevent *event, unsigned flags) { *event = create(sizeof **event); return in_context(); }
CUresult cuEventDestroy(CUevent event) { return destroy(event); }
CUresult cuEventRecord(CUevent event, CUstream stream) { event->at = clock_ms; return in_context(); }

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) { if (size > 4096 && getenv("MOCK_CUDA_IS_FULL")) return CUDA_ERROR_OUT_OF_MEMORY; *address = (uintptr_t)create(size); return outside_capture(__func__); }
CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags) { return cuMemAlloc(address, size); }
CUresult cuMemFree(CUdeviceptr address) { return destroy(host_address(address)); }
CUresult cuMemHostAlloc(void **host, size_t size, unsigned flags) { *host = create(size); return outside_capture(__func__); }
CUresult cuMemFreeHost(void *host) { return destroy(host); }
CUresult cuMemHostGetDevicePointer(CUdeviceptr *address, void *host, unsigned flags) { *address = (uintptr_t)host; return in_context(); }
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) { clock_ms += (double)(size >> 20) / 1000; memmove(host_address(to), host_address(from), size); return in_context(); }
CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) { offend(__func__); return cuMemcpyAsync(to, from, size, NULL); }

CUresult cuModuleLoadData(CUmodule *module, const void *image) { *module = create(sizeof **module); return outside_capture(__func__); }
CUresult cuModuleUnload(CUmodule module) { return destroy(module); }
CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule module, const char *name) { return CUDA_ERROR_NOT_FOUND; }
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute what, int value) { return in_context(); }
CUresult cuFuncGetAttribute(int *value, CUfunction_attribute what, CUfunction function) { *value = what == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0; return in_context(); }
CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int block, size_t shared) { *blocks = 1; return in_context(); }
CUresult cuOccupancyMaxPotentialBlockSize(int *blocks, int *block, CUfunction function, CUoccupancyB2DSize shared_for, size_t shared, int most) { *blocks = 1; *block = 256; return in_context(); }
/* clang-format on */

/* The library asks for this by its oldest name. */
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *ms, CUevent start, CUevent end);

CUresult cuEventElapsedTime(float *ms, CUevent start, CUevent end)
{
    *ms = getenv("MOCK_CUDA_HAS_NO_CLOCK") ? 0 : (float)(end->at - start->at);
    return in_context();
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute what, CUdevice device)
{
    if (what == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
        *value = 8;
    else if (what == CU_DEVICE_ATTRIBUTE_WARP_SIZE ||
             what == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
        *value = 32;
    else if (what >= CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK &&
             what <= CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)
        *value = 1024;
    else if (what <= CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z ||
             what == CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE ||
             what == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
        *value = 1 << 16;
    else
        *value = 0;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    captured = stream_of(stream);
    *status =
        captured->is_captured ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return in_context();
}

/* Addresses within the first page stand for the host's own memory. */
CUresult cuPointerGetAttribute(void *data, CUpointer_attribute what, CUdeviceptr address)
{
    if (what == CU_POINTER_ATTRIBUTE_DEVICE_POINTER)
        *(CUdeviceptr *)data = address;
    else if (what == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
        *(unsigned *)data = CU_MEMORYTYPE_DEVICE;
    else
        *(int *)data =
            what == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL && address == mock_cuda.peers_memory;
    return address < 4096 ? CUDA_ERROR_INVALID_VALUE : in_context();
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned word, size_t count, CUstream stream)
{
    for (size_t k = 0; k < count; k++)
        ((unsigned *)host_address(to))[k] = word;
    return in_context();
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    module->function.is_tuned = !strstr(name, "gate") && !strstr(name, "ktune_inspect");
    *function = &module->function;
    return in_context();
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **parameters,
                          void **extra)
{
    CUresult result = in_context();
    if (!function->is_tuned && idle_since)
        clock_ms += host_ms() - idle_since;
    idle_since = 0;
    if (result || !function->is_tuned)
        return result;
    clock_ms += config->blockDimX / 1000.0;
    stream_of(config->hStream)->launches++;
    mock_cuda.launches++;
    mock_cuda.block = config->blockDimX;
    mock_cuda.first_parameter = *(CUdeviceptr *)parameters[0];
    const char *in_workers_too = getenv("MOCK_CUDA_CRASHING_BLOCK");
    mock_cuda.has_crashed = config->blockDimX == (in_workers_too ? strtoul(in_workers_too, NULL, 10)
                                                                 : mock_cuda.crashing_block);
    return CUDA_SUCCESS;
}

/* NOLINTEND(readability-*, misc-unused-parameters) */
