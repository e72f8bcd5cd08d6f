/* The run-time compiler's library, NVRTC, and the headers that were installed with it. */
#pragma once

#include <nvrtc.h>

#include "device/library.h"

/* clang-format off */
#define NVRTC_FUNCTIONS(X)                                                                         \
    X(nvrtcAddNameExpression) X(nvrtcCompileProgram) X(nvrtcCreateProgram) X(nvrtcDestroyProgram)  \
    X(nvrtcGetCUBIN) X(nvrtcGetCUBINSize) X(nvrtcGetErrorString) X(nvrtcGetLoweredName)            \
    X(nvrtcGetNumSupportedArchs) X(nvrtcGetPTX) X(nvrtcGetPTXSize) X(nvrtcGetProgramLog)           \
    X(nvrtcGetProgramLogSize) X(nvrtcGetSupportedArchs) X(nvrtcVersion)
/* clang-format on */

struct cuda_toolkit {
    NVRTC_FUNCTIONS(LIBRARY_MEMBER)
    nvrtcResult (*nvrtcSetPCHHeapSize)(size_t size); /* NULL before CUDA 12.8 */
    int major, minor;
};

/* The newest whose code a driver for CUDA `driver_major` can load; with 0, the newest of all. */
bool cuda_toolkit_load(struct cuda_toolkit *toolkit, int driver_major, struct error *error);

/* As library_load(), for the CUPTI of that same toolkit. */
bool cuda_toolkit_load_cupti(int driver_major, const struct library_symbol *symbols, size_t count,
                             void *functions, struct error *error);

/* The folder of its libraries. */
const char *cuda_toolkit_folder(const struct cuda_toolkit *toolkit, struct arena *arena);

/* The path of the nvcc that was installed with it, or else just the name. */
const char *cuda_toolkit_nvcc(const struct cuda_toolkit *toolkit, struct arena *arena);

/* The -I options for its headers. */
const char **cuda_toolkit_includes(const struct cuda_toolkit *toolkit, struct arena *arena,
                                   size_t *count);

/* sm_XX if it knows `arch`, and else the newest compute_XX that the driver can translate to it. */
const char *cuda_toolkit_target(const struct cuda_toolkit *toolkit, struct arena *arena,
                                const char *arch);
