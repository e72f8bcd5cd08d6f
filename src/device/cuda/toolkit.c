#include "device/cuda/toolkit.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REQUIRED(function) LIBRARY_REQUIRED(struct cuda_toolkit, function)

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
    static const struct library_symbol SYMBOLS[] = {NVRTC_FUNCTIONS(REQUIRED)};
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
