/* NVIDIA's compute-sanitizer, which starts the worker and patches its kernels. */
#include <stdlib.h>

#include "device/descriptor.h"

/* Its initcheck would find nothing, since ktune fills every buffer. */
static const char *const TOOLS[] = {"memcheck", "racecheck", "synccheck"};

static const char *find(struct arena *arena, const struct device_info *device, struct error *error)
{
    const char *const *in_toolkit = WORDS("bin/compute-sanitizer");
    const struct {
        const char *folders, *const *names;
    } places[] = {
        {getenv("PATH"), WORDS("compute-sanitizer")},
        {getenv("CUDA_HOME"), in_toolkit},
        {getenv("CUDA_PATH"), in_toolkit},
        /* The toolkit of the NVRTC in use, whose headers may be in targets/NAME/. */
        {device->include_folders,
         WORDS("../bin/compute-sanitizer", "../../../bin/compute-sanitizer")},
        {"/usr/local/cuda:/opt/cuda", in_toolkit},
    };
    for (size_t k = 0; k < COUNT_OF(places); k++) {
        const char *path = sanitizer_find_file(arena, places[k].folders, places[k].names);
        if (path)
            return path;
    }
    error_format(error, ERROR_MACHINE,
                 "compute-sanitizer is missing; install the CUDA toolkit's cuda-sanitizer package, "
                 "and put it in PATH or set CUDA_HOME");
    return NULL;
}

static struct sanitizer_command command(struct arena *arena, const struct sanitizer_pass *pass)
{
    const char *limit = arena_printf(arena, "%d", SANITIZER_FINDINGS_SHOWN + 1);
    /* clang-format off */
    const char *const *words = WORDS(
        pass->path,
        "--tool", TOOLS[pass->index],
        "--log-file", SANITIZER_LOG,
        "--print-limit", limit,
        "--show-backtrace", "device",
        "--target-processes", "application-only",
        /* ktune asks for what may not be there, such as a symbol, and reports failures itself. */
        "--report-api-errors", "no",
        /* Otherwise an access just past one buffer may land in the next. */
        "--padding", "4096");
    /* clang-format on */
    return (struct sanitizer_command){sanitizer_keep_list(arena, words),
                                      sanitizer_keep_list(arena, NO_WORDS)};
}

static const struct sanitizer_sign SIGNS[] = {
    {"Internal Sanitizer", .meaning = MEANS_TROUBLE},
    {"Invalid __", .meaning = MEANS_MEMORY_FAULT}, /* as in "Invalid __global__ read" */
    {" is out of bounds", .meaning = MEANS_MEMORY_FAULT},
    {" is misaligned", .meaning = MEANS_MEMORY_FAULT},
    {"Race reported", .meaning = MEANS_OTHER_FAULT},
    {"Deadlock detected", .meaning = MEANS_OTHER_FAULT},
    {"by thread (", .meaning = MEANS_OTHER_FAULT}, /* whatever else it blames on a thread */
    {"COMPUTE-SANITIZER", .meaning = MEANS_NOTHING},
    {"Maximum number of hazards", .meaning = MEANS_NOTHING},
    /* Any other summary, with no finding before it, counts errors that are not known here. */
    {"SUMMARY: 0 ", .meaning = MEANS_NOTHING},
    {0},
};

const struct sanitizer_tool cuda_sanitizer = {
    .name = "compute-sanitizer",
    .find = find,
    .pass_count = COUNT_OF(TOOLS),
    .command = command,
    .compile_options = WORDS("-lineinfo"),
    .log_prefix = "========= ",
    .signs = SIGNS,
    .proof = "SUMMARY: 0 ",
};
