/* Compiles with NVRTC. */
#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "device/cuda/driver.h"
#include "device/cuda/prelude.h"
#include "device/package.h"

struct compiler {
    struct cuda_toolkit toolkit;
    int version; /* as in CUDA_VERSION: 12090 is 12.9 */
    struct arena arena;
    const char *arch;
    const char **includes;
    size_t include_count;
    struct table not_minimal; /* sources that have needed what -minimal leaves out */
};

/* Something to be looked up in the program. An optional one is dropped if it does not compile. */
struct expression {
    const char *text;
    bool optional, dropped;
};

struct build {
    struct compiler *compiler;
    const struct program *program;
    struct arena arena;
    struct strbuf source;
    struct hash files;
    struct expression *entries, *probes, *symbols; /* consecutive parts of one array */
    size_t expression_count;
    bool minimal;
    nvrtcProgram handle;
    const char *log;
};

struct compiler *cuda_open_compiler(const struct device_info *target, struct error *error)
{
    const char *version = strstr(target->driver, "CUDA ");
    int driver_major = version ? (int)strtol(version + strlen("CUDA "), NULL, 10) : 0;
    struct compiler *compiler = xcalloc(1, sizeof *compiler);
    if (!cuda_toolkit_load(&compiler->toolkit, driver_major, error)) {
        free(compiler);
        return NULL;
    }
    compiler->version = 1000 * compiler->toolkit.major + 10 * compiler->toolkit.minor;
    compiler->arch = cuda_toolkit_target(&compiler->toolkit, &compiler->arena, target->arch);
    compiler->includes =
        cuda_toolkit_includes(&compiler->toolkit, &compiler->arena, &compiler->include_count);
    return compiler;
}

void cuda_close_compiler(struct compiler *compiler)
{
    if (!compiler)
        return;
    table_release(&compiler->not_minimal);
    arena_release(&compiler->arena);
    free(compiler);
}

/* Macros come as #define lines, since -DT=4 would reach into NVRTC's own header. */
static bool write_source(struct build *build, struct error *error)
{
    const struct program *program = build->program;
    cuda_prelude_write(&build->source);
    strbuf_printf(&build->source, "%s\n#line 1 \"%s\"\n", program->defines ? program->defines : "",
                  program->files[0].name);
    for (size_t k = 0; k < program->file_count; k++)
        hash_add_text(&build->files, program->files[k].text);
    strbuf_puts(&build->source, program->files[0].text);
    return error;
}

static void list_expressions(struct build *build)
{
    const struct program *program = build->program;
    build->expression_count = 2 * program->entry_count + program->symbol_count;
    build->entries = arena_alloc(&build->arena, build->expression_count, sizeof *build->entries);
    build->probes = build->entries + program->entry_count;
    build->symbols = build->probes + program->entry_count;
    for (size_t k = 0; k < program->entry_count; k++) {
        build->entries[k].text = program->entries[k];
        build->probes[k].text = cuda_prelude_probe(&build->arena, program->entries[k]);
        build->probes[k].optional = true;
    }
    for (size_t k = 0; k < program->symbol_count; k++) {
        const char *name = program->symbols[k], *scope = strrchr(name, ':');
        build->symbols[k] = (struct expression){
            .text = arena_printf(&build->arena, "&%s", name),
            .optional = true,
            .dropped = !scope && false,
        };
    }
}

static bool user_gives_arch(const struct program *program)
{
    for (size_t k = 0; k < program->option_count; k++)
        if (strncmp(program->options[k], "-arch", strlen("-arch")) == 0 ||
            strncmp(program->options[k], "--gpu-architecture", strlen("--gpu-architecture")) == 0)
            return true;
    return false;
}

static const char **list_options(struct build *build, size_t *count)
{
    const struct compiler *compiler = build->compiler;
    const struct program *program = build->program;
    struct arena *arena = &build->arena;
    const char **options = NULL;
    const char *arch = program->arch && *program->arch ? program->arch : compiler->arch;
    if (!user_gives_arch(program))
        ARENA_PUSH(arena, options, *count, arena_printf(arena, "--gpu-architecture=%s", arch));
    /* The cache would start the driver. */
    if (compiler->version >= 12090)
        ARENA_PUSH(arena, options, *count, "--no-cache");
    /* Without this, host declarations are errors, such as those of CUtensorMap in <cuda.h>. */
    ARENA_PUSH(arena, options, *count, "--device-as-default-execution-space");
    if (build->minimal)
        ARENA_PUSH(arena, options, *count, "--minimal");
    for (size_t k = 0; k < program->option_count; k++)
        ARENA_PUSH(arena, options, *count, program->options[k]);
    for (size_t k = 0; k < program->folder_count; k++)
        ARENA_PUSH(arena, options, *count, arena_printf(arena, "-I%s", program->folders[k]));
    for (size_t k = 0; k < compiler->include_count; k++)
        ARENA_PUSH(arena, options, *count, compiler->includes[k]);
    return options;
}

static nvrtcResult attempt(struct build *build)
{
    const struct cuda_toolkit *toolkit = &build->compiler->toolkit;
    if (build->handle)
        toolkit->nvrtcDestroyProgram(&build->handle);
    nvrtcResult result = cuda_prelude_create_program(toolkit, strbuf_text(&build->source),
                                                     build->program->files[0].name, &build->handle);
    for (size_t k = 0; k < build->expression_count && result == NVRTC_SUCCESS; k++)
        if (!build->entries[k].dropped)
            result = toolkit->nvrtcAddNameExpression(build->handle, build->entries[k].text);
    if (result != NVRTC_SUCCESS)
        return result;
    size_t count = 0, size = 0;
    const char **options = list_options(build, &count);
    result = toolkit->nvrtcCompileProgram(build->handle, (int)count, options);
    toolkit->nvrtcGetProgramLogSize(build->handle, &size);
    char *log = arena_alloc(&build->arena, size + 1, 1);
    toolkit->nvrtcGetProgramLog(build->handle, log);
    build->log = log;
    return result;
}

/* NVRTC appends a #pragma for each expression, and quotes the line of one that fails. */
static bool log_blames(struct build *build, const struct expression *expression)
{
    return !expression->dropped &&
           strstr(build->log,
                  arena_printf(&build->arena, "nv_mangled_name %s\n", expression->text));
}

static bool drop_blamed(struct build *build)
{
    bool any = false;
    for (size_t k = 0; k < build->expression_count; k++)
        if (build->entries[k].optional && log_blames(build, &build->entries[k]))
            any = build->entries[k].dropped = true;
    return any;
}

static bool explain_failure(struct build *build, nvrtcResult result, struct error *error)
{
    /* After an error in the source, a kernel may only seem to be missing. */
    const char *first = strstr(build->log, "error");
    const char *names = strstr(build->log, "__nv_name_map");
    for (size_t k = 0; names && first > names && k < build->program->entry_count; k++)
        if (log_blames(build, &build->entries[k])) {
            error_format(error, ERROR_REFUSED, "the program has no kernel named %s",
                         build->entries[k].text);
            build->log = arena_printf(&build->arena, "%s\n%s", error->message, build->log);
            return false;
        }
    return error_set(
        error, result == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE ? ERROR_MACHINE : ERROR_REFUSED,
        "cannot compile the program (%s)", build->compiler->toolkit.nvrtcGetErrorString(result));
}

static bool run_compiler(struct build *build, struct error *error)
{
    struct compiler *compiler = build->compiler;
    bool tried_minimal =
        compiler->version >= 12040 && !table_get(&compiler->not_minimal, build->files, NULL);
    build->minimal = tried_minimal;
    nvrtcResult result;
    while ((result = attempt(build)) != NVRTC_SUCCESS) {
        /* Only an error of the front end can be cured by trying again another way. */
        bool in_front_end = result == NVRTC_ERROR_COMPILATION && !strstr(build->log, "ptxas ");
        if (in_front_end && build->minimal)
            build->minimal = false;
        else if (!in_front_end || !drop_blamed(build))
            return explain_failure(build, result, error);
    }
    if (tried_minimal && !build->minimal)
        table_put(&compiler->not_minimal, build->files, 0);
    return true;
}

static const char *link_name(const struct build *build, const struct expression *expression)
{
    const char *name = NULL;
    if (!expression->dropped)
        build->compiler->toolkit.nvrtcGetLoweredName(build->handle, expression->text, &name);
    return name;
}

/* A cubin, or PTX where the target is virtual. */
static bool read_code(struct build *build, struct package *package, struct error *error)
{
    const struct cuda_toolkit *toolkit = &build->compiler->toolkit;
    toolkit->nvrtcGetCUBINSize(build->handle, &package->code_size);
    bool is_cubin = package->code_size > 0;
    if (!is_cubin)
        toolkit->nvrtcGetPTXSize(build->handle, &package->code_size);
    if (package->code_size <= 1)
        return error_set(error, ERROR_REFUSED, "with these options NVRTC gives no code to load");
    char *code = arena_alloc(&build->arena, package->code_size, 1);
    (is_cubin ? toolkit->nvrtcGetCUBIN : toolkit->nvrtcGetPTX)(build->handle, code);
    package->code = code;
    return true;
}

static bool write_binary(struct build *build, struct strbuf *binary, struct error *error)
{
    const struct program *program = build->program;
    struct package package = {0};
    for (size_t k = 0; k < program->entry_count; k++) {
        struct package_entry entry = {.kernel.name = program->entries[k],
                                      .link_name = link_name(build, &build->entries[k])};
        if (!entry.link_name)
            return error_set(error, ERROR_REFUSED, "the program has no kernel named %s",
                             program->entries[k]);
        const char *signature = link_name(build, &build->probes[k]);
        if (signature)
            cuda_prelude_read_signature(&build->arena, signature, &entry.kernel);
        ARENA_PUSH(&build->arena, package.entries, package.entry_count, entry);
    }
    for (size_t k = 0; k < program->symbol_count; k++) {
        struct package_symbol symbol = {program->symbols[k], link_name(build, &build->symbols[k])};
        if (symbol.link_name)
            ARENA_PUSH(&build->arena, package.symbols, package.symbol_count, symbol);
    }
    if (!read_code(build, &package, error))
        return false;
    package_write(&package, binary);
    return true;
}

bool cuda_compile(struct compiler *compiler, const struct program *program, struct strbuf *binary,
                  struct strbuf *log, struct error *error)
{
    struct build build = {.compiler = compiler, .program = program, .log = ""};
    bool built = write_source(&build, error);
    if (built) {
        list_expressions(&build);
        built = run_compiler(&build, error);
    }
    bool done = built && write_binary(&build, binary, error);
    if (!done && (built || !*build.log))
        strbuf_printf(log, "%s\n", error->message);
    strbuf_puts(log, build.log);
    if (build.handle)
        build.compiler->toolkit.nvrtcDestroyProgram(&build.handle);
    strbuf_release(&build.source);
    arena_release(&build.arena);
    return done;
}
