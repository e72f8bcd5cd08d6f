/* The driver's functions. It must serve CUDA 11.8 or later. */
#pragma once

#include <cuda.h>

#include "device/backend.h"
#include "device/library.h"

DECLARE_BACKEND(cuda);
OPERATION(cuda, describe_compiler)

#define CUDA_HAS_TENSOR_MAPS (CUDA_VERSION >= 12000)

/* Each of these has had one ABI from 11.8 on, so that any header suits any driver. */
/* clang-format off */
#define CUDA_FUNCTIONS(X)                                                                          \
    X(cuCtxSetCurrent) X(cuCtxSynchronize) X(cuDeviceGet) X(cuDeviceGetAttribute)                  \
    X(cuDeviceGetCount) X(cuDeviceGetName) X(cuDevicePrimaryCtxRelease)                            \
    X(cuDevicePrimaryCtxRetain) X(cuDeviceTotalMem) X(cuDriverGetVersion) X(cuEventCreate)         \
    X(cuEventDestroy) X(cuEventRecord) X(cuFuncGetAttribute) X(cuFuncSetAttribute)                 \
    X(cuGetErrorString) X(cuInit) X(cuLaunchKernelEx) X(cuMemAlloc) X(cuMemAllocManaged)           \
    X(cuMemFree) X(cuMemFreeHost) X(cuMemGetInfo) X(cuMemHostAlloc) X(cuMemHostGetDevicePointer)   \
    X(cuMemcpy) X(cuMemcpyAsync) X(cuMemsetD32Async) X(cuModuleGetFunction) X(cuModuleGetGlobal)   \
    X(cuModuleLoadData) X(cuModuleUnload) X(cuOccupancyMaxActiveBlocksPerMultiprocessor)           \
    X(cuOccupancyMaxPotentialBlockSize) X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamWaitEvent)  \
    X(cuCtxGetDevice) X(cuCtxPopCurrent) X(cuCtxPushCurrent) X(cuPointerGetAttribute)              \
    X(cuStreamGetCtx) X(cuStreamIsCapturing) X(cuStreamSynchronize)

/* A driver that lacks these has no images. */
#define CUDA_IMAGE_FUNCTIONS(X)                                                                    \
    X(cuArray3DCreate) X(cuArrayDestroy) X(cuMemcpy3DAsync) X(cuSurfObjectCreate)                  \
    X(cuSurfObjectDestroy) X(cuTexObjectCreate) X(cuTexObjectDestroy)

/* Likewise, it records no graphs. */
#define CUDA_GRAPH_FUNCTIONS(X)                                                                    \
    X(cuGraphDestroy) X(cuGraphExecDestroy) X(cuGraphInstantiateWithFlags) X(cuGraphLaunch)        \
    X(cuStreamBeginCapture) X(cuStreamEndCapture)
/* clang-format on */

struct cuda_driver {
    CUDA_FUNCTIONS(LIBRARY_MEMBER)
    CUDA_IMAGE_FUNCTIONS(LIBRARY_MEMBER)
    CUDA_GRAPH_FUNCTIONS(LIBRARY_MEMBER)
    /* Headers differ on which version these names mean, so the table chooses. */
    LIBRARY_MEMBER(cuDeviceGetUuid)
    LIBRARY_MEMBER(cuEventElapsedTime)
#if CUDA_HAS_TENSOR_MAPS
    LIBRARY_MEMBER(cuTensorMapEncodeTiled) /* NULL in a driver older than 12.0 */
#endif
};

/* Loads and starts it. */
bool cuda_driver_load(struct cuda_driver *driver, struct error *error);

/*
 * True for CUDA_SUCCESS. `action` completes "cannot ...". An error that poisons the context is
 * ERROR_FAULT whatever `kind` is, and names what the kernel did, not the call that noticed.
 */
bool cuda_check(const struct cuda_driver *driver, CUresult result, enum error_kind kind,
                const char *action, struct error *error);

void cuda_read_uuid(const struct cuda_driver *driver, CUdevice device, struct device_info *info);

/* By UUID, since an index depends on CUDA_VISIBLE_DEVICES. */
bool cuda_find_device(const struct cuda_driver *driver, const struct device_info *info,
                      CUdevice *device, struct error *error);
