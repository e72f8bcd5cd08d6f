#include "device/opencl/api.h"

#define REQUIRED(function) LIBRARY_REQUIRED(struct opencl_api, function)
#define OPTIONAL(function) LIBRARY_OPTIONAL(struct opencl_api, function)

bool opencl_api_load(struct opencl_api *api, struct error *error)
{
    static const char *const FILES[] = {"libOpenCL.so.1", "libOpenCL.so", NULL};
    static const struct library_symbol SYMBOLS[] = {OPENCL_FUNCTIONS(REQUIRED) OPTIONAL(clSVMAlloc)
                                                        OPTIONAL(clSVMFree)};
    return library_load(FILES, SYMBOLS, COUNT_OF(SYMBOLS), api, error) ||
           error_prefix(error, "no OpenCL loader (install ocl-icd-libopencl1): ");
}

static const struct {
    cl_int status;
    const char *meaning;
} MEANINGS[] = {
    {CL_DEVICE_NOT_AVAILABLE, "the device is not available"},
    {CL_COMPILER_NOT_AVAILABLE, "the driver has no compiler"},
    {CL_MEM_OBJECT_ALLOCATION_FAILURE, "out of device memory"},
    {CL_OUT_OF_RESOURCES, "out of resources, such as registers or local memory"},
    {CL_OUT_OF_HOST_MEMORY, "out of host memory"},
    {CL_MEM_COPY_OVERLAP, "the source and the destination overlap"},
    {CL_BUILD_PROGRAM_FAILURE, "the compiler refused it"},
    {CL_INVALID_VALUE, "a value is out of range"},
    {CL_INVALID_MEM_OBJECT, "the kernel takes another kind of memory object"},
    {CL_INVALID_BINARY, "the binary is not for this device"},
    {CL_INVALID_BUILD_OPTIONS, "the compiler does not know one of the options"},
    {CL_INVALID_ARG_INDEX, "the kernel takes fewer arguments"},
    {CL_INVALID_ARG_VALUE, "the kernel takes another kind of argument"},
    {CL_INVALID_ARG_SIZE, "its size is not that of the kernel's parameter"},
    {CL_INVALID_KERNEL_ARGS, "the kernel takes more arguments"},
    {CL_INVALID_WORK_GROUP_SIZE, "the block exceeds the kernel's limit"},
    {CL_INVALID_WORK_ITEM_SIZE, "the block exceeds the device's limit"},
    {CL_INVALID_BUFFER_SIZE, "the size exceeds the device's limit for one buffer"},
    {CL_INVALID_GLOBAL_WORK_SIZE, "the grid exceeds the device's limit"},
};

bool opencl_check(cl_int status, enum error_kind kind, const char *action, struct error *error)
{
    if (status == CL_SUCCESS)
        return true;
    for (size_t k = 0; k < COUNT_OF(MEANINGS); k++)
        if (MEANINGS[k].status == status)
            return error_set(error, kind, "cannot %s: %s (OpenCL error %d)", action,
                             MEANINGS[k].meaning, status);
    return error_set(error, kind, "cannot %s: OpenCL error %d", action, status);
}
