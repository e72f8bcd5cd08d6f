/*
 * Compiles with NVRTC, which is fast, and with nvcc where NVRTC cannot serve. Nobody says which is
 * needed: the log of each attempt that fails shows what to try next.
 */
#include <stdlib.h>
#include <string.h>

#include "device/compile_log.h"
#include "device/cuda/arch.h"
#include "device/cuda/build.h"
#include "device/cuda/image_parameters.h"
#include "device/cuda/precompiled_heap.h"
#include "device/cuda/prelude.h"
#include "device/package.h"
#include "device/program_tree.h"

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
    cuda_prepare_precompiled_heap(&compiler->toolkit);
    compiler->arch = cuda_toolkit_target(&compiler->toolkit, &compiler->arena, target->arch);
    compiler->includes =
        cuda_toolkit_includes(&compiler->toolkit, &compiler->arena, &compiler->include_count);
    return compiler;
}

void cuda_close_compiler(struct compiler *compiler)
{
    if (!compiler)
        return;
    table_release(&compiler->sources);
    table_release(&compiler->precompiled);
    arena_release(&compiler->arena);
    free(compiler);
}

static bool mentions(const struct program *program, const char *text)
{
    for (size_t k = 0; k < program->file_count; k++)
        if (strstr(program->files[k].text, text))
            return true;
    return false;
}

static void list_expressions(struct build *build)
{
    const struct program *program = build->program;
    if (program->call_count)
        return;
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
            .dropped = !mentions(program, scope ? scope + 1 : name),
        };
    }
}

/* NULL if the options give it. */
static const char *choose_arch(struct build *build)
{
    const struct program *program = build->program;
    const char *own = build->compiler->arch, *given = program->arch ? program->arch : "";
    bool lacks_device = strncmp(own, "compute_", strlen("compute_")) == 0;
    if (cuda_options_give_arch(program) || (!*given && !*own))
        return NULL;
    /* A toolkit that is older than the device can only make PTX for it. */
    if (*given && !(lacks_device && strncmp(given, "sm_", strlen("sm_")) == 0))
        return given;
    return arena_printf(&build->arena, "%s%s", own, build->approach.is_specific ? "a" : "");
}

/* Macros come as #define lines, since -DT=4 would reach into the compilers' own headers. */
static bool attempt(struct build *build, struct error *error)
{
    const struct program *written = build->program;
    const struct program program =
        displaced_macros_apply(&build->arena, build->approach.displaced, written);
    /* nvcc gains no time by it, and finds headers by itself, which might test a macro. */
    build->has_user_head =
        program.head && !build->approach.has_no_head && build->approach.way != WAY_NVCC;
    build->head = arena_printf(&build->arena, "%s%s",
                               program.call_count ? "" : "#include <" CUDA_PRELUDE ">\n",
                               build->has_user_head ? program.head : "");
    struct strbuf rest = {0};
    strbuf_puts(&rest, program.defines ? program.defines : "");
    strbuf_printf(&rest, "#line 1 \"%s\"\n%s", program.files[0].name,
                  build->has_user_head ? program.tail : program.files[0].text);
    build->rest = arena_take_text(&build->arena, &rest);
    build->arch = choose_arch(build);
    build->log = "";

    /* A changed tree lies beside the present one. */
    int home = program_tree_enter(&program, "..", error);
    build->program = &program;
    bool ok =
        home >= 0 && cuda_prelude_write_headers(error) &&
        (build->approach.way == WAY_NVCC ? cuda_nvcc_attempt : cuda_nvrtc_attempt)(build, error);
    build->program = written;
    return home >= 0 && program_tree_leave(home, error) && ok;
}

static bool drop_blamed(struct build *build)
{
    bool any = false;
    for (struct expression *at = build->entries; at < build->entries + build->expression_count;
         at++)
        if (at->optional && at->is_blamed && !at->dropped)
            any = at->dropped = true;
    return any;
}

static const char *first_error(struct build *build, const char *log)
{
    const char *error = log_find_error(log);
    return log_line(&build->arena, error ? error : "");
}

/* Then the source itself has compiled. */
static bool fails_in_expression(struct build *build)
{
    const char *error = first_error(build, build->log);
    return strstr(error, "__nv_name_map") || strstr(error, CUDA_EXPRESSION_FILE);
}

static bool lacks_a_macro(struct build *build)
{
    size_t count;
    const struct program_macro *macros = program_macros(&build->arena, build->program, &count);
    for (const char *error = log_find_error(build->log); error; error = log_next_error(error)) {
        const char *name = log_undeclared_name(&build->arena, error);
        for (size_t k = 0; name && k < count; k++)
            if (strcmp(name, macros[k].name) == 0)
                return true;
    }
    return false;
}

/* Instructions such as wgmma exist only in sm_90a and its kin. */
static bool lacks_specific_arch(const struct build *build)
{
    const char *own = build->compiler->arch, *chosen = build->program->arch;
    return build->arch && !(chosen && *chosen) && !build->approach.is_specific &&
           cuda_has_specific_arch(own) && strstr(build->log, "not supported on .target");
}

/* Whether the failure is the configuration's own, so that no other way would do better. */
static bool is_hopeless(struct build *build)
{
    const char *error = first_error(build, build->log);
    return strstr(build->log, "ptxas ") || strstr(error, "static assertion") ||
           (build->approach.has_succeeded &&
            (build->program->is_meant_to_fail || strstr(error, "#error") ||
             strstr(error, "size of an array")));
}

/* The libraries that a head includes need all declarations, which are then precompiled too. */
static enum way first_way_of_nvrtc(const struct build *build)
{
    const struct compiler *compiler = build->compiler;
    bool precompiles = build->program->head && compiler->toolkit.nvrtcSetPCHHeapSize;
    return compiler->version >= 12040 && !precompiles ? WAY_MINIMAL : WAY_NVRTC;
}

static bool is_written_for_nvrtc(const struct program *program)
{
    for (size_t k = 0; k < program->file_count; k++)
        if (strstr(program->files[k].text, "__CUDACC_RTC__") &&
            !strstr(program->files[k].name, PROGRAM_OWN_FOLDER))
            return true;
    return false;
}

/* NVRTC would take the other branch of such a test, in a source that was not written for it. */
static bool expects_nvcc(const struct program *program)
{
    static const char *const MACROS[] = {"__NVCC__", "__GNUC__",   "__linux__",
                                         "__unix__", "__x86_64__", "__aarch64__",
                                         "__LP64__", "__SIZEOF_",  "__BYTE_ORDER__"};
    for (size_t k = 0; k < COUNT_OF(MACROS); k++)
        if (mentions(program, MACROS[k]))
            return !is_written_for_nvrtc(program);
    return false;
}

/* Changes the approach after a failure. False if there is nothing left to try. */
static bool adapt(struct build *build)
{
    struct approach *approach = &build->approach;
    if (lacks_specific_arch(build))
        return approach->is_specific = true;
    if (is_hopeless(build))
        return false;
    if (build->has_user_head && lacks_a_macro(build))
        return approach->has_no_head = true;
    if (displaced_macros_learn(&build->arena, &approach->displaced, build->program, build->log))
        return true;
    if (fails_in_expression(build) && !build->entries[0].is_blamed && drop_blamed(build))
        return true;
    if (approach->way == WAY_NVCC)
        return false;
    const char *error = log_find_error(build->log);
    bool lacks_header = error && log_missing_header(&build->arena, error);
    approach->way = lacks_header ? WAY_NVCC : approach->way + 1;
    return true;
}

/*
 * nvcc has the last word on a source. But it may not be there, or may stumble first over what only
 * NVRTC accepts, such as one of its options.
 */
static const char *choose_log(struct build *build, const char *of_nvrtc, bool has_nvcc)
{
    const char *error = strstr(first_error(build, of_nvrtc), "): ");
    if (!has_nvcc)
        return arena_printf(&build->arena, "%s\nnote: %s\n", of_nvrtc, build->log);
    return *of_nvrtc && (!log_find_error(build->log) || (error && strstr(build->log, error)))
               ? of_nvrtc
               : build->log;
}

static bool run_compilers(struct build *build, struct error *error)
{
    const char *of_nvrtc = "";
    bool ok, may_go_back = build->approach.way == WAY_NVCC && !build->approach.has_succeeded &&
                           !build->program->call_count;
    while (!(ok = attempt(build, error))) {
        if (build->approach.way != WAY_NVCC)
            of_nvrtc = build->log;
        if (error->kind != ERROR_MACHINE && adapt(build))
            continue;
        /* nvcc was only the better guess. It may be missing, or the source may need NVRTC. */
        if (!may_go_back || is_hopeless(build))
            break;
        may_go_back = false;
        build->approach.way = first_way_of_nvrtc(build);
    }
    if (ok)
        return true;
    for (size_t k = 0; fails_in_expression(build) && k < build->program->entry_count; k++)
        if (build->entries[k].is_blamed) {
            error_format(error, ERROR_REFUSED, "the program has no kernel named %s",
                         build->entries[k].text);
            build->log = arena_printf(&build->arena, "error: %s\n%s", error->message, build->log);
            return false;
        }
    if (build->approach.way == WAY_NVCC && *of_nvrtc) {
        bool has_nvcc = error->kind != ERROR_MACHINE;
        build->log = has_nvcc ? build->log : arena_strdup(&build->arena, error->message);
        build->log = choose_log(build, of_nvrtc, has_nvcc);
        error->kind = ERROR_REFUSED;
    }
    return false;
}

static bool write_binary(struct build *build, struct strbuf *binary, struct error *error)
{
    const struct program *program = build->program;
    struct package package = {.code = build->code, .code_size = build->code_size};
    for (size_t k = 0; build->entries && k < program->entry_count; k++) {
        struct package_entry entry = {.kernel.name = program->entries[k],
                                      .link_name = build->entries[k].link_name};
        if (!entry.link_name)
            return error_set(error, ERROR_REFUSED, "the program has no kernel named %s",
                             program->entries[k]);
        if (build->probes[k].link_name)
            cuda_prelude_read_signature(&build->arena, build->probes[k].link_name, &entry.kernel);
        cuda_find_image_parameters(&build->arena, build->ptx, entry.link_name, &entry.kernel);
        ARENA_PUSH(&build->arena, package.entries, package.entry_count, entry);
    }
    for (size_t k = 0; build->entries && k < program->symbol_count; k++) {
        struct package_symbol symbol = {program->symbols[k], build->symbols[k].link_name};
        if (symbol.link_name)
            ARENA_PUSH(&build->arena, package.symbols, package.symbol_count, symbol);
    }
    package_write(&package, binary);
    return true;
}

/* The approach that last worked for these files, in a copy that the build may change. */
static struct approach recall(struct build *build, struct hash source)
{
    const struct compiler *compiler = build->compiler;
    size_t index;
    if (!table_get(&compiler->sources, source, &index))
        return (struct approach){.way = build->program->call_count || expects_nvcc(build->program)
                                            ? WAY_NVCC
                                            : first_way_of_nvrtc(build)};
    struct approach known = compiler->approaches[index];
    known.displaced = displaced_macros_copy(&build->arena, known.displaced);
    return known;
}

static void remember(struct compiler *compiler, struct hash source, struct approach approach)
{
    approach.has_succeeded = true;
    approach.displaced = displaced_macros_copy(&compiler->arena, approach.displaced);
    table_put(&compiler->sources, source, compiler->approach_count);
    ARENA_PUSH(&compiler->arena, compiler->approaches, compiler->approach_count, approach);
}

/* The driver loads a cubin or PTX as it is. It wants PTX to end in a NUL. */
static void adopt_binary(const struct program *program, struct strbuf *binary)
{
    struct package_entry entry = {.kernel.name = program->entries[0],
                                  .link_name = program->entries[0]};
    struct arena arena = {0};
    struct package package = {&entry, 1, .code = program->binary,
                              .code_size = program->binary_size + 1};
    for (size_t k = 0; k < program->symbol_count; k++) {
        struct package_symbol symbol = {program->symbols[k], program->symbols[k]};
        ARENA_PUSH(&arena, package.symbols, package.symbol_count, symbol);
    }
    package_write(&package, binary);
    arena_release(&arena);
}

bool cuda_compile(struct compiler *compiler, const struct program *program, struct strbuf *binary,
                  struct strbuf *log, struct error *error)
{
    if (program->binary && !program->call_count) {
        adopt_binary(program, binary);
        return true;
    }
    struct build build = {.compiler = compiler, .program = program, .log = ""};
    struct hash source = program_hash_tree(program);
    hash_add_text(&source, program->files[0].text);
    hash_add_number(&source, program->call_count > 0);
    build.approach = recall(&build, source);
    list_expressions(&build);
    bool built = run_compilers(&build, error);
    bool done = built && write_binary(&build, binary, error);
    if (done)
        remember(compiler, source, build.approach);
    if (!done && (built || !*build.log))
        strbuf_printf(log, "%s\n", error->message);
    strbuf_puts(log, build.log);
    arena_release(&build.arena);
    return done;
}
