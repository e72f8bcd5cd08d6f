/* One attempt with NVRTC. */
#include <string.h>

#include "base/file.h"
#include "device/cuda/build.h"
#include "device/cuda/prelude.h"

/* Precompiled headers take up to 300 MB of disk for each set of options. */
enum { MOST_PRECOMPILED = 3 };

/* The #line after the macros keeps NVRTC from precompiling again for each configuration. */
static const char END_OF_HEAD[] = "#pragma nv_hdrstop\n";
static const char NO_WARNING_OF_THAT[] = "--diag-suppress=20283";

/* nvcc's options that ask for what NVRTC does anyway, or that are only for host code. */
static bool is_needless(const char *option)
{
    static const char *const STARTS[] = {
        "-O",   "--expt-", "-expt-",      "--extended-lambda", "-lcu",
        "-lnv", "-L",      "-Xcompiler=", "--threads="};
    for (size_t k = 0; k < COUNT_OF(STARTS); k++)
        if (strncmp(option, STARTS[k], strlen(STARTS[k])) == 0)
            return strncmp(option, "-Ofc", strlen("-Ofc")) != 0 &&
                   strncmp(option, "-Ofast-", strlen("-Ofast-")) != 0;
    return false;
}

/* A folder for the precompiled form of the head, or NULL if there is to be none. */
static const char *precompiled_folder(struct build *build, const char **options, size_t count)
{
    struct compiler *compiler = build->compiler;
    struct hash key = program_hash_tree(build->program);
    hash_add_text(&key, build->head);
    for (size_t k = 0; k < count; k++)
        hash_add_text(&key, options[k]);
    char name[HASH_HEX_SIZE];
    hash_to_hex(key, name);
    const char *folder = arena_printf(&build->arena, "ktune.precompiled.%s", name);
    struct error ignored;
    if (!compiler->toolkit.nvrtcSetPCHHeapSize || !build->has_user_head ||
        (!table_get(&compiler->precompiled, key, NULL) &&
         compiler->precompiled.count == MOST_PRECOMPILED) ||
        !folder_make(folder, &ignored))
        return NULL;
    build->precompiled = key;
    return folder;
}

static const char **list_options(struct build *build, size_t *count)
{
    const struct compiler *compiler = build->compiler;
    const struct program *program = build->program;
    struct arena *arena = &build->arena;
    const char **options = NULL;
    if (build->arch)
        ARENA_PUSH(arena, options, *count,
                   arena_printf(arena, "--gpu-architecture=%s", build->arch));
    /* The cache would start the driver. */
    if (compiler->version >= 12090)
        ARENA_PUSH(arena, options, *count, "--no-cache");
    /* Without this, host declarations are errors, such as those of CUtensorMap in <cuda.h>. */
    ARENA_PUSH(arena, options, *count, "--device-as-default-execution-space");
    if (build->approach.way == WAY_MINIMAL)
        ARENA_PUSH(arena, options, *count, "--minimal");
    for (size_t k = 0; k < program->option_count; k++)
        if (!is_needless(program->options[k]))
            ARENA_PUSH(arena, options, *count, program->options[k]);
    for (size_t k = 0; k < program->folder_count; k++)
        ARENA_PUSH(arena, options, *count, arena_printf(arena, "-I%s", program->folders[k]));
    ARENA_PUSH(arena, options, *count, "-I" CUDA_HEADERS_FOR_NVRTC);
    ARENA_PUSH(arena, options, *count, "-I" CUDA_HEADERS_FOR_BOTH);
    for (size_t k = 0; k < compiler->include_count; k++)
        ARENA_PUSH(arena, options, *count, compiler->includes[k]);
    const char *folder = precompiled_folder(build, options, *count);
    if (folder) {
        ARENA_PUSH(arena, options, *count, "--pch");
        ARENA_PUSH(arena, options, *count, "--pch-messages=false");
        ARENA_PUSH(arena, options, *count, NO_WARNING_OF_THAT);
        ARENA_PUSH(arena, options, *count, arena_printf(arena, "--pch-dir=%s", folder));
    }
    return options;
}

/* A cubin, or PTX where the target is virtual. */
static bool read_code(struct build *build, nvrtcProgram handle, struct error *error)
{
    const struct cuda_toolkit *toolkit = &build->compiler->toolkit;
    toolkit->nvrtcGetCUBINSize(handle, &build->code_size);
    bool is_cubin = build->code_size > 0;
    if (!is_cubin)
        toolkit->nvrtcGetPTXSize(handle, &build->code_size);
    if (build->code_size <= 1)
        return error_set(error, ERROR_REFUSED, "with these options NVRTC gives no code to load");
    char *code = arena_alloc(&build->arena, build->code_size, 1);
    (is_cubin ? toolkit->nvrtcGetCUBIN : toolkit->nvrtcGetPTX)(handle, code);
    build->code = code;
    size_t ptx_size = 0;
    toolkit->nvrtcGetPTXSize(handle, &ptx_size);
    char *ptx = arena_alloc(&build->arena, ptx_size + 1, 1);
    toolkit->nvrtcGetPTX(handle, ptx);
    build->ptx = ptx;
    return true;
}

static void read_results(struct build *build, nvrtcProgram handle, bool is_compiled)
{
    const struct cuda_toolkit *toolkit = &build->compiler->toolkit;
    size_t size = 0;
    toolkit->nvrtcGetProgramLogSize(handle, &size);
    char *log = arena_alloc(&build->arena, size + 1, 1);
    toolkit->nvrtcGetProgramLog(handle, log);
    build->log = log;
    for (size_t k = 0; k < build->expression_count; k++) {
        struct expression *expression = &build->entries[k];
        const char *name = NULL;
        if (is_compiled && !expression->dropped)
            toolkit->nvrtcGetLoweredName(handle, expression->text, &name);
        expression->link_name = name ? arena_strdup(&build->arena, name) : NULL;
        /* NVRTC appends a #pragma for each expression, and quotes the line of one that fails. */
        expression->is_blamed =
            strstr(log, arena_printf(&build->arena, "nv_mangled_name %s\n", expression->text));
    }
}

bool cuda_nvrtc_attempt(struct build *build, struct error *error)
{
    const struct cuda_toolkit *toolkit = &build->compiler->toolkit;
    const char *implicit =
        build->approach.way == WAY_IMPLICIT ? "#include <ktune_implicit.h>\n" : "";
    build->head = arena_printf(&build->arena, "%s%s", implicit, build->head);
    build->precompiled = (struct hash){0};
    size_t count = 0;
    const char **options = list_options(build, &count);
    const char *text =
        arena_printf(&build->arena, "%s%s%s", build->head,
                     hash_is_zero(build->precompiled) ? "" : END_OF_HEAD, build->rest);
    nvrtcProgram handle = NULL;
    nvrtcResult result = toolkit->nvrtcCreateProgram(&handle, text, "ktune.cu", 0, NULL, NULL);
    for (size_t k = 0; k < build->expression_count && result == NVRTC_SUCCESS; k++)
        if (!build->entries[k].dropped)
            result = toolkit->nvrtcAddNameExpression(handle, build->entries[k].text);
    if (result == NVRTC_SUCCESS)
        result = toolkit->nvrtcCompileProgram(handle, (int)count, options);
    read_results(build, handle, result == NVRTC_SUCCESS);
    if (result == NVRTC_SUCCESS && !hash_is_zero(build->precompiled))
        table_put(&build->compiler->precompiled, build->precompiled, 0);
    bool ok =
        result == NVRTC_SUCCESS
            ? read_code(build, handle, error)
            : error_set(error,
                        result == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE ? ERROR_MACHINE
                                                                        : ERROR_REFUSED,
                        "cannot compile the program (%s)", toolkit->nvrtcGetErrorString(result));
    toolkit->nvrtcDestroyProgram(&handle);
    return ok;
}
