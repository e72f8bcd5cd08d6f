#include "device/cuda/driver.h"

#include <stdlib.h>

#define REQUIRED(function) LIBRARY_REQUIRED(struct cuda_driver, function)
#define OPTIONAL(function) LIBRARY_OPTIONAL(struct cuda_driver, function)

static const struct library_symbol SYMBOLS[] = {
    {"cuDeviceGetUuid_v2", offsetof(struct cuda_driver, cuDeviceGetUuid), false},
    {"cuEventElapsedTime", offsetof(struct cuda_driver, cuEventElapsedTime), false},
#if CUDA_HAS_TENSOR_MAPS
    LIBRARY_OPTIONAL(struct cuda_driver, cuTensorMapEncodeTiled)
#endif
        CUDA_FUNCTIONS(REQUIRED) CUDA_IMAGE_FUNCTIONS(OPTIONAL) CUDA_GRAPH_FUNCTIONS(OPTIONAL)};

bool cuda_driver_load(struct cuda_driver *driver, struct error *error)
{
    static const char *const FILES[] = {"libcuda.so.1", NULL};
    if (!library_load(FILES, SYMBOLS, COUNT_OF(SYMBOLS), driver, error))
        return error_prefix(error, "no CUDA driver (install NVIDIA's, 520 or later): ");
    if (cuda_check(driver, driver->cuInit(0), ERROR_MACHINE, "start the CUDA driver", error))
        return true;
    error->kind = ERROR_MACHINE;
    return false;
}

static const struct {
    CUresult result;
    const char *meaning;
} FAULTS[] = {
    {CUDA_ERROR_ECC_UNCORRECTABLE, "uncorrectable memory error"},
    {CUDA_ERROR_ILLEGAL_ADDRESS, "illegal memory address"},
    {CUDA_ERROR_LAUNCH_TIMEOUT, "the driver's watchdog stopped the kernel"},
    {CUDA_ERROR_ASSERT, "an assertion in the kernel failed"},
    {CUDA_ERROR_HARDWARE_STACK_ERROR, "stack overflow or corruption"},
    {CUDA_ERROR_ILLEGAL_INSTRUCTION, "illegal instruction"},
    {CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned memory address"},
    {CUDA_ERROR_INVALID_ADDRESS_SPACE, "memory address in the wrong address space"},
    {CUDA_ERROR_INVALID_PC, "jump to an invalid address"},
    {CUDA_ERROR_LAUNCH_FAILED, "the kernel trapped, or left its shared memory"},
};

bool cuda_check(const struct cuda_driver *driver, CUresult result, enum error_kind kind,
                const char *action, struct error *error)
{
    if (result == CUDA_SUCCESS)
        return true;
    for (size_t k = 0; k < COUNT_OF(FAULTS); k++)
        if (FAULTS[k].result == result)
            return error_set(error, ERROR_FAULT, "%s (CUDA error %d)", FAULTS[k].meaning,
                             (int)result);
    const char *meaning = NULL;
    driver->cuGetErrorString(result, &meaning);
    return error_set(error, kind, "cannot %s: %s (CUDA error %d)", action,
                     meaning ? meaning : "unknown error", (int)result);
}
