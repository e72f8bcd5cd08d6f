/* One attempt with nvcc. */
#include <stdlib.h>
#include <string.h>

#include "base/characters.h"
#include "base/file.h"
#include "device/cuda/build.h"
#include "device/cuda/calls.h"
#include "device/cuda/prelude.h"
#include "device/host/caller.h"
#include "device/host/linker.h"

enum { OUTPUT_LIMIT = 1 << 30 };

static const char SOURCE[] = "ktune.cu", INPUTS[] = "ktune.d", NAME_PREFIX[] = "ktune_name_";

static struct host_compiler find_nvcc(struct build *build)
{
    return (struct host_compiler){"NVCC",
                                  cuda_toolkit_nvcc(&build->compiler->toolkit, &build->arena)};
}

/* The toolkit's own headers are part of the revision already. */
static void note_run(struct build *build, bool ok, struct strbuf *log)
{
    const struct compiler *compiler = build->compiler;
    host_add_inputs(build->program, INPUTS,
                    compiler->include_count ? compiler->includes[0] + strlen("-I") : NULL);
    if (!ok && build->program->call_count)
        host_explain_log(build->program, log);
    build->log = arena_take_text(&build->arena, log);
}

static bool run(struct build *build, struct words words, struct error *error)
{
    struct strbuf log = {0};
    bool ok = host_compiler_run(find_nvcc(build), words, &log, error);
    note_run(build, ok, &log);
    return ok;
}

static bool read_output(struct build *build, const char *path, struct error *error)
{
    struct strbuf code = {0};
    bool ok = file_read(path, OUTPUT_LIMIT, &code, error);
    /* With its NUL, which PTX needs. */
    build->code_size = code.length + 1;
    build->code = arena_copy(&build->arena, strbuf_text(&code), build->code_size);
    strbuf_release(&code);
    if (!ok)
        error->kind = ERROR_REFUSED;
    return ok;
}

static bool write_source(struct build *build, struct strbuf *after, struct error *error)
{
    const char *text = arena_printf(&build->arena, "%s%s%s", build->head, build->rest,
                                    arena_take_text(&build->arena, after));
    return file_write(SOURCE, text, strlen(text), error);
}

/* The options for the source, less those for linking. */
static struct words start_words(struct build *build, const struct host_options *options)
{
    struct words words = {0};
    /* With --gpu-architecture=sm_90a, nvcc would compile for compute_90 as well. */
    const char *number = build->arch ? strchr(build->arch, '_') : NULL;
    if (build->arch)
        words_add(&build->arena, &words,
                  WORDS(arena_printf(&build->arena, "--generate-code=arch=compute%s,code=%s",
                                     number ? number : "", build->arch)));
    words_add_all(&build->arena, &words, options->compiling);
    /* Device code may then call constexpr functions such as std::min, as it may under NVRTC. */
    words_add(&build->arena, &words,
              WORDS("-I" CUDA_HEADERS_FOR_BOTH, "--expt-relaxed-constexpr", "--extended-lambda"));
    return words;
}

/* The PTX has a line such as ".global .u64 ktune_name_0 = generic(NAME);" for each. */
static void read_link_names(struct build *build)
{
    for (size_t k = 0; k < build->expression_count; k++) {
        const char *start = arena_printf(&build->arena, " %s%zu = ", NAME_PREFIX, k);
        const char *name = strstr(build->code, start);
        name = name ? name + strlen(start) : NULL;
        if (name && strncmp(name, "generic(", strlen("generic(")) == 0)
            name += strlen("generic(");
        build->entries[k].link_name =
            name ? arena_strndup(&build->arena, name, strcspn(name, ");+")) : NULL;
    }
}

/* Only the kernels that are wanted are assembled, of a file that may have many. */
static bool assemble(struct build *build, struct words words, struct error *error)
{
    struct strbuf entries = {0};
    strbuf_puts(&entries, "--entries=");
    for (size_t k = 0; k < build->program->entry_count; k++) {
        const char *name = build->entries[k].link_name;
        if (!name || !strstr(build->code, arena_printf(&build->arena, ".entry %s(", name))) {
            strbuf_release(&entries);
            return error_set(error, ERROR_REFUSED, "%s is no __global__ function",
                             build->entries[k].text);
        }
        strbuf_printf(&entries, "%s%s", k ? "," : "", name);
        if (build->probes[k].link_name)
            strbuf_printf(&entries, ",%s", build->probes[k].link_name);
    }
    const char *only_these = arena_take_text(&build->arena, &entries);
    if (build->arch && strncmp(build->arch, "compute_", strlen("compute_")) == 0)
        return true;
    words_add(&build->arena, &words,
              WORDS("--cubin", "ktune.ptx", "-o", "ktune.cubin", only_these));
    bool ok = run(build, words, error);
    /* A variable of the source may hold the address of another. */
    words.count--;
    if (!ok && strstr(build->log, "Undefined reference"))
        ok = run(build, words, error);
    return ok && read_output(build, "ktune.cubin", error);
}

static bool compile_kernels(struct build *build, const struct host_options *options,
                            struct error *error)
{
    struct strbuf names = {0};
    for (size_t k = 0; k < build->expression_count; k++)
        if (!build->entries[k].dropped)
            strbuf_printf(&names,
                          "#line 1 \"" CUDA_EXPRESSION_FILE "%zu\"\n"
                          "__device__ const void *%s%zu = (const void *)(%s);\n",
                          k, NAME_PREFIX, k, build->entries[k].text);
    struct words words = start_words(build, options);
    words_add(&build->arena, &words,
              WORDS("--ptx", SOURCE, "-o", "ktune.ptx", host_dependency_option(), "-MF", INPUTS));
    bool ok = write_source(build, &names, error) && run(build, words, error) &&
              read_output(build, "ktune.ptx", error);
    for (size_t k = 0; k < build->expression_count; k++)
        build->entries[k].is_blamed = strstr(
            build->log, arena_printf(&build->arena, CUDA_EXPRESSION_FILE "%zu(1): error", k));
    build->ptx = ok ? build->code : NULL;
    if (ok)
        read_link_names(build);
    return ok && assemble(build, start_words(build, options), error);
}

static struct words start_call_words(struct build *build, const struct host_options *options)
{
    struct words words = {0};
    words_add(&build->arena, &words, WORDS("-Xcompiler=-O2"));
    words_add_all(&build->arena, &words, start_words(build, options));
    words_add(&build->arena, &words,
              WORDS("-Xcompiler=-fPIC,-ffunction-sections,-fdata-sections",
                    host_dependency_option(), "-MF", INPUTS));
    return words;
}

/* Each is compiled alone, since nvcc lists the headers of only one source. */
static bool add_further_objects(struct build *build, const struct host_options *options,
                                struct words *objects, struct error *error)
{
    for (size_t k = 0; k < options->sources.count; k++) {
        const char *own =
            host_wrap_source(&build->arena, build->program, options->sources.items[k], error);
        const char *object = arena_printf(&build->arena, "ktune-call-%zu.o", k);
        struct words words = start_call_words(build, options);
        words_add(&build->arena, &words, WORDS("-o", object, "-c", own));
        if (!own || !run(build, words, error))
            return false;
        words_add(&build->arena, objects, WORDS(object));
    }
    return true;
}

static bool compile_calls(struct build *build, const struct host_options *options,
                          struct error *error)
{
    struct strbuf caller = {0};
    caller_write_cpp(&caller, build->program, true);
    strbuf_puts(&caller, "extern \"C\" __attribute__((visibility(\"default\")))\n"
                         "const char *" CUDA_LAST_ERROR "(int returned) {\n"
                         "    cudaError_t last = cudaGetLastError();\n"
                         "    last = returned ? (cudaError_t)returned : last;\n"
                         "    return last ? cudaGetErrorString(last) : 0;\n}\n");
    struct words words = start_call_words(build, options);
    words_add(
        &build->arena, &words,
        WORDS("--shared", ("-Xcompiler=@" HOST_LINK_OPTIONS), SOURCE, "-o", HOST_LINK_OUTPUT));
    if (!write_source(build, &caller, error) || !add_further_objects(build, options, &words, error))
        return false;
    words_add_all(&build->arena, &words, options->linking);
    /* The toolkit's libraries are there without being asked for, and count only if they are used.
     */
    const char *folder = cuda_toolkit_folder(&build->compiler->toolkit, &build->arena);
    words_add(&build->arena, &words,
              WORDS("-Xlinker", arena_printf(&build->arena, "-rpath=%s,--as-needed", folder)));
    static const char *const LIBRARIES[] = {"cublas", "cublasLt", "cufft", "curand", "cusparse"};
    for (size_t k = 0; k < COUNT_OF(LIBRARIES); k++)
        if (path_is_file(arena_printf(&build->arena, "%s/lib%s.so", folder, LIBRARIES[k])))
            words_add(&build->arena, &words,
                      WORDS(arena_printf(&build->arena, "-l%s", LIBRARIES[k])));
    struct host_link link = {build->program, options, find_nvcc(build), words, folder};
    struct strbuf log = {0};
    bool ok = host_link(&build->arena, &link, &log, error);
    note_run(build, ok, &log);
    return ok && read_output(build, HOST_LINK_OUTPUT, error);
}

bool cuda_nvcc_attempt(struct build *build, struct error *error)
{
    struct host_options options = host_options_sort(&build->arena, build->program);
    return (build->program->call_count ? compile_calls : compile_kernels)(build, &options, error);
}
