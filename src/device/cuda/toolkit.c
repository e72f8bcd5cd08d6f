#include "device/cuda/toolkit.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REQUIRED(function) LIBRARY_REQUIRED(struct cuda_toolkit, function)
#define OPTIONAL(function) LIBRARY_OPTIONAL(struct cuda_toolkit, function)

enum { OLDEST_MAJOR = 11, NEWEST_KNOWN_MAJOR = 13 };

static const char **candidate_files(struct arena *arena, int newest)
{
    /* NULL stands for the system's own search. */
    const char *roots[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), NULL, "/usr/local/cuda",
                           "/opt/cuda"};
    enum { SYSTEM = 2 };
    const char **files = NULL;
    size_t count = 0;
    for (size_t k = 0; k < COUNT_OF(roots); k++)
        for (int major = newest; major >= OLDEST_MAJOR; major--) {
            const char *name =
                arena_printf(arena, "libnvrtc.so.%d%s", major, major == OLDEST_MAJOR ? ".2" : "");
            if (k == SYSTEM)
                ARENA_PUSH(arena, files, count, name);
            if (!roots[k])
                continue;
            ARENA_PUSH(arena, files, count, arena_printf(arena, "%s/lib64/%s", roots[k], name));
            ARENA_PUSH(arena, files, count, arena_printf(arena, "%s/lib/%s", roots[k], name));
        }
    ARENA_PUSH(arena, files, count, NULL);
    return files;
}

bool cuda_toolkit_load(struct cuda_toolkit *toolkit, int driver_major, struct error *error)
{
    static const struct library_symbol SYMBOLS[] = {NVRTC_FUNCTIONS(REQUIRED)
                                                        OPTIONAL(nvrtcSetPCHHeapSize)};
    struct arena arena = {0};
    int newest = driver_major >= OLDEST_MAJOR ? driver_major : NEWEST_KNOWN_MAJOR;
    bool loaded =
        library_load(candidate_files(&arena, newest), SYMBOLS, COUNT_OF(SYMBOLS), toolkit, error);
    if (loaded) {
        toolkit->nvrtcVersion(&toolkit->major, &toolkit->minor);
        /* NVRTC asks for this by its bare name, which fails outside the system's search path. */
        dlopen(arena_printf(&arena, "%s/libnvrtc-builtins.so.%d.%d",
                            library_folder(&arena, &toolkit->nvrtcVersion), toolkit->major,
                            toolkit->minor),
               RTLD_LAZY | RTLD_LOCAL);
    } else {
        error_format_prefix(error,
                            "no NVRTC of CUDA %d or earlier (install the CUDA toolkit, or set "
                            "CUDA_HOME): ",
                            newest);
    }
    arena_release(&arena);
    return loaded;
}

bool cuda_toolkit_load_cupti(int driver_major, const struct library_symbol *symbols, size_t count,
                             void *functions, struct error *error)
{
    struct cuda_toolkit toolkit;
    if (!cuda_toolkit_load(&toolkit, driver_major, error))
        return false;
    struct arena arena = {0};
    const char *folder = library_folder(&arena, &toolkit.nvrtcVersion);
    const char *name = arena_printf(&arena, "libcupti.so.%d", toolkit.major);
    /* Beside NVRTC, among a toolkit's extras, or in Python's CUDA 12 packages. */
    const char *files[] = {
        arena_printf(&arena, "%s/%s", folder, name),
        arena_printf(&arena, "%s/../extras/CUPTI/lib64/%s", folder, name),
        arena_printf(&arena, "%s/../../../extras/CUPTI/lib64/%s", folder, name),
        arena_printf(&arena, "%s/../../cuda_cupti/lib/%s", folder, name),
        name,
        NULL,
    };
    bool loaded = library_load(files, symbols, count, functions, error);
    arena_release(&arena);
    return loaded;
}

const char *cuda_toolkit_folder(const struct cuda_toolkit *toolkit, struct arena *arena)
{
    return library_folder(arena, &toolkit->nvrtcVersion);
}

const char *cuda_toolkit_nvcc(const struct cuda_toolkit *toolkit, struct arena *arena)
{
    /* From targets/PLATFORM/lib/, and from lib/. */
    static const char *const PLACES[] = {"../../../bin", "../bin"};
    for (size_t k = 0; k < COUNT_OF(PLACES); k++) {
        const char *path =
            arena_printf(arena, "%s/%s/nvcc", cuda_toolkit_folder(toolkit, arena), PLACES[k]);
        if (access(path, X_OK) == 0)
            return path;
    }
    return "nvcc";
}

const char **cuda_toolkit_includes(const struct cuda_toolkit *toolkit, struct arena *arena,
                                   size_t *count)
{
    /* Beside lib/ in a toolkit, above lib/TRIPLET/ in Debian, and in Python's CUDA 12 packages. */
    static const struct {
        const char *folder, *proof;
    } PLACES[] = {
        {"../include", "cuda_fp16.h"},
        {"../include/cccl", "cuda/std"},
        {"../../include", "cuda_fp16.h"},
        {"../../include/cccl", "cuda/std"},
        {"../../cuda_runtime/include", "cuda_fp16.h"},
        {"../../cuda_cccl/include", "cuda/std"},
    };
    const char *library = library_folder(arena, &toolkit->nvrtcVersion);
    const char **options = NULL;
    *count = 0;
    for (size_t k = 0; k < COUNT_OF(PLACES); k++) {
        const char *folder = arena_printf(arena, "%s/%s", library, PLACES[k].folder);
        if (access(arena_printf(arena, "%s/%s", folder, PLACES[k].proof), F_OK) == 0)
            ARENA_PUSH(arena, options, *count, arena_printf(arena, "-I%s", folder));
    }
    return options;
}

const char *cuda_toolkit_target(const struct cuda_toolkit *toolkit, struct arena *arena,
                                const char *arch)
{
    long wanted = strtol(arch + strcspn(arch, "0123456789"), NULL, 10);
    int count = 0, best = 0;
    toolkit->nvrtcGetNumSupportedArchs(&count);
    int *known = arena_alloc(arena, (size_t)count, sizeof *known);
    toolkit->nvrtcGetSupportedArchs(known);
    for (int k = 0; k < count; k++)
        if (known[k] <= wanted && known[k] > best)
            best = known[k];
    return best && best != wanted ? arena_printf(arena, "compute_%d", best)
                                  : arena_strdup(arena, arch);
}
