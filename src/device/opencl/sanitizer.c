/*
 * Oclgrind, a simulator. The worker loads it as its only OpenCL driver. The `oclgrind` command
 * would preload it instead, which a worker that opens the loader by name would not notice.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "device/descriptor.h"

#define DRIVER "liboclgrind-rt-icd.so"

static const char *find(struct arena *arena, const struct device_info *device, struct error *error)
{
    (void)device;
    const char *path = sanitizer_find_file(arena, getenv("PATH"),
                                           WORDS("../lib/oclgrind/" DRIVER, "../lib/" DRIVER,
                                                 "../lib64/oclgrind/" DRIVER, "../lib64/" DRIVER));
    if (!path)
        error_format(error, ERROR_MACHINE,
                     "Oclgrind is missing; install oclgrind, or put its bin folder in PATH");
    return path;
}

/* It reads each limit into 32 bits, and refuses 0. */
static const char *limit(struct arena *arena, const char *name, uint64_t value)
{
    return arena_printf(arena, "OCLGRIND_%s=%" PRIu64, name, MAX(1, MIN(value, UINT32_MAX)));
}

static struct sanitizer_command command(struct arena *arena, const struct sanitizer_pass *pass)
{
    const struct device_info *device = pass->device;
    /* clang-format off */
    const char *const *environment = WORDS(
        /* The first is for ocl-icd's loader, and the second for Khronos's. */
        arena_printf(arena, "OCL_ICD_VENDORS=%s", pass->path),
        arena_printf(arena, "OCL_ICD_FILENAMES=%s", pass->path),
        arena_printf(arena, "OCLGRIND_LOG=%s", SANITIZER_LOG),
        arena_printf(arena, "OCLGRIND_QUICK=%d", pass->is_sampled),
        /* Its check for uninitialised values is left off: it fails on many right kernels. */
        "OCLGRIND_DATA_RACES=1",
        /* Harmless entries count towards this limit, and would hide the others. */
        limit(arena, "MAX_ERRORS", UINT32_MAX),
        limit(arena, "MAX_WGSIZE", device->max_block),
        limit(arena, "LOCAL_MEM_SIZE", device->shared_memory),
        limit(arena, "CONSTANT_MEM_SIZE", device->max_constant_buffer),
        limit(arena, "GLOBAL_MEM_SIZE", device->memory));
    /* clang-format on */
    return (struct sanitizer_command){sanitizer_keep_list(arena, NO_WORDS),
                                      sanitizer_keep_list(arena, environment)};
}

static const struct sanitizer_sign SIGNS[] = {
    {"FATAL ERROR", .meaning = MEANS_TROUBLE},
    {"Invalid read", .meaning = MEANS_MEMORY_FAULT},
    {"Invalid write", .meaning = MEANS_MEMORY_FAULT},
    {"Invalid memory", .meaning = MEANS_MEMORY_FAULT}, /* an address that is not aligned */
    {"Unaligned address", .meaning = MEANS_MEMORY_FAULT},
    /* It says so of right code that walks a whole 2D array from its first element. */
    {"exceeds static array size", .meaning = MEANS_NOTHING},
    /* A compare-and-swap loop starts from a plain read, and is right whatever that gives. */
    {"Read-write data race", .meaning = MEANS_NOTHING, .also = "_cmpxchg"},
    {"  Kernel:",
     .meaning = MEANS_OTHER_FAULT}, /* races, divergent barriers, and all else in a kernel */
    {0},
};

const struct sanitizer_tool opencl_sanitizer = {
    .name = "Oclgrind",
    .find = find,
    .pass_count = 1,
    .command = command,
    /* At each level, its optimiser turns some kernels into code that it cannot simulate. */
    .compile_options = WORDS("", "-O2", "-O1", "-cl-opt-disable"),
    .log_prefix = "",
    .signs = SIGNS,
    .simulator = "Oclgrind",
    .sampled_above = 256 << 10,
    .memory_factor = 50,
};
