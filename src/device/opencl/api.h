/* The ICD loader's functions, and one device's context. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include "device/backend.h"
#include "device/library.h"

DECLARE_BACKEND(opencl);

/* clang-format off */
#define OPENCL_FUNCTIONS(X)                                                                        \
    X(clBuildProgram) X(clCreateBuffer) X(clCreateCommandQueue) X(clCreateContext)                 \
    X(clCreateKernel) X(clCreateProgramWithBinary) X(clCreateProgramWithSource)                    \
    X(clCreateSubBuffer) X(clCreateUserEvent) X(clEnqueueBarrierWithWaitList)                      \
    X(clEnqueueCopyBuffer) X(clEnqueueFillBuffer) X(clEnqueueMarkerWithWaitList)                   \
    X(clEnqueueNDRangeKernel) X(clEnqueueReadBuffer) X(clEnqueueWriteBuffer) X(clFinish)           \
    X(clFlush) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clGetEventProfilingInfo)                     \
    X(clGetKernelArgInfo) X(clGetKernelInfo) X(clGetKernelWorkGroupInfo) X(clGetPlatformIDs)       \
    X(clGetPlatformInfo) X(clGetProgramBuildInfo) X(clGetProgramInfo) X(clReleaseCommandQueue)     \
    X(clReleaseContext) X(clReleaseEvent) X(clReleaseKernel) X(clReleaseMemObject)                 \
    X(clReleaseProgram) X(clSetKernelArg) X(clSetUserEventStatus) X(clGetCommandQueueInfo)         \
    X(clGetMemObjectInfo) X(clRetainCommandQueue) X(clRetainContext) X(clCreateImage)            \
    X(clGetSupportedImageFormats) X(clEnqueueCopyBufferToImage) X(clEnqueueCopyImageToBuffer)      \
    X(clCreateSampler) X(clReleaseSampler)
/* clang-format on */

struct opencl_api {
    OPENCL_FUNCTIONS(LIBRARY_MEMBER)
    LIBRARY_MEMBER(clSVMAlloc) /* these two are NULL in a loader older than 2.0 */
    LIBRARY_MEMBER(clSVMFree)
};

struct opencl_context {
    struct opencl_api api;
    struct device_info info;
    bool is_nvidia;
    cl_device_id device;
    cl_context handle;
};

bool opencl_api_load(struct opencl_api *api, struct error *error);

/* True for CL_SUCCESS. `action` completes "cannot ...". */
bool opencl_check(cl_int status, enum error_kind kind, const char *action, struct error *error);

bool opencl_context_open(struct opencl_context *context, const struct device_info *info,
                         struct error *error);

/* Sets `info` and `is_nvidia` from `device`, which must be one that is listed. */
bool opencl_context_describe(struct opencl_context *context, struct error *error);

/* Corrects the kind of a parameter that is an image or a sampler, given its `type_name`. */
void opencl_describe_image_parameter(const struct opencl_api *api, cl_kernel kernel, cl_uint index,
                                     struct kernel_parameter *parameter);
