#include "device/cuda/profiler.h"

#include <dlfcn.h>

#include "device/cuda/toolkit.h"

#define REQUIRED(function) LIBRARY_REQUIRED(struct cuda_profiler, function)

/* CUPTI asks for these by their bare names, which fails outside the system's search path. */
static void load_companions(const struct cuda_profiler *profiler, struct arena *arena)
{
    const char *folder = library_folder(arena, &profiler->cuptiProfilerInitialize);
    dlopen(arena_printf(arena, "%s/libnvperf_host.so", folder), RTLD_LAZY | RTLD_LOCAL);
    dlopen(arena_printf(arena, "%s/libnvperf_target.so", folder), RTLD_LAZY | RTLD_LOCAL);
}

bool cuda_profiler_load(struct cuda_profiler *profiler, int driver_major, struct error *error)
{
    static const struct library_symbol SYMBOLS[] = {CUPTI_FUNCTIONS(REQUIRED)};
    struct arena arena = {0};
    bool loaded =
        cuda_toolkit_load_cupti(driver_major, SYMBOLS, COUNT_OF(SYMBOLS), profiler, error);
    if (loaded)
        load_companions(profiler, &arena);
    arena_release(&arena);
    return loaded || error_prefix(error, "counters need the CUPTI of CUDA 12.6 or later: ");
}

static const char *advice_on(CUptiResult result)
{
    switch (result) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
        return "; the driver keeps counters for administrators. Run with CAP_SYS_ADMIN (in Docker, "
               "--cap-add SYS_ADMIN), or have 'options nvidia "
               "NVreg_RestrictProfilingToAdminUsers=0'"
               " put in a file of /etc/modprobe.d, and reboot";
    case CUPTI_ERROR_HARDWARE_BUSY:
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
        return "; another profiler has the counters. If it is DCGM, run 'dcgmi profile --pause'";
    default:
        return "; see COUNTERS in ktune-observe(5) for what they need";
    }
}

bool cuda_profiler_check(const struct cuda_profiler *profiler, CUptiResult result,
                         const char *action, struct error *error)
{
    if (result == CUPTI_SUCCESS)
        return true;
    const char *name = NULL;
    profiler->cuptiGetResultString(result, &name);
    return error_set(error, ERROR_MACHINE, "cannot %s: %s%s", action, name ? name : "CUPTI failed",
                     advice_on(result));
}
