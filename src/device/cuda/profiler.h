/* The profiling library, CUPTI, as of CUDA 12.6. */
#pragma once

#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include "device/library.h"

/* clang-format off */
#define CUPTI_FUNCTIONS(X)                                                                         \
    X(cuptiDeviceGetChipName) X(cuptiGetResultString) X(cuptiProfilerGetCounterAvailability)       \
    X(cuptiProfilerHostConfigAddMetrics) X(cuptiProfilerHostDeinitialize)                          \
    X(cuptiProfilerHostEvaluateToGpuValues) X(cuptiProfilerHostGetBaseMetrics)                     \
    X(cuptiProfilerHostGetConfigImage) X(cuptiProfilerHostGetConfigImageSize)                      \
    X(cuptiProfilerHostGetSubMetrics) X(cuptiProfilerHostInitialize) X(cuptiProfilerInitialize)    \
    X(cuptiRangeProfilerCounterDataImageInitialize) X(cuptiRangeProfilerDecodeData)                \
    X(cuptiRangeProfilerDisable) X(cuptiRangeProfilerEnable)                                       \
    X(cuptiRangeProfilerGetCounterDataInfo) X(cuptiRangeProfilerGetCounterDataSize)                \
    X(cuptiRangeProfilerSetConfig) X(cuptiRangeProfilerStart) X(cuptiRangeProfilerStop)
/* clang-format on */

/* Declares the one parameter of a function, which must state its own size. */
#define CUPTI_PARAMETERS(kind, variable, ...)                                                      \
    CUpti_##kind##_Params variable = {.structSize = CUpti_##kind##_Params_STRUCT_SIZE, __VA_ARGS__}

struct cuda_profiler {
    CUPTI_FUNCTIONS(LIBRARY_MEMBER)
};

/* The one that was installed with the NVRTC that cuda_toolkit_load() finds. */
bool cuda_profiler_load(struct cuda_profiler *profiler, int driver_major, struct error *error);

/* True for CUPTI_SUCCESS. `action` completes "cannot ...". */
bool cuda_profiler_check(const struct cuda_profiler *profiler, CUptiResult result,
                         const char *action, struct error *error);
