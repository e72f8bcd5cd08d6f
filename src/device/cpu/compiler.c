/* A binary is a shared library: the source, its caller, and any further files of `options`. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "device/cpu/cpu.h"
#include "device/cpu/fortran.h"
#include "device/host/caller.h"
#include "device/host/displaced_macros.h"
#include "device/host/linker.h"
#include "device/program_tree.h"

enum { FILE_LIMIT = 1 << 30 };

/* The user's options come later, and so override these. The rest is as in a program's own code. */
static const char *const DEFAULT_OPTIONS[] = {
    "-O3", "-fPIC", "-fno-semantic-interposition", "-ffunction-sections", "-fdata-sections", NULL};

/* What the last source with clashing macros has needed. */
struct compiler {
    struct arena arena;
    struct hash tree;
    struct displaced_macros displaced;
};

struct job {
    struct arena arena;
    const struct program *program;
    const struct language *language;
    struct host_options options;
    struct words objects;
    bool has_cpp, has_fortran; /* among those */
    struct strbuf *log;
    struct error *error;
};

static bool is_fortran(const struct language *language)
{
    return language == &fortran_language || language == &fixed_fortran_language;
}

struct host_compiler cpu_compiler_for(const struct language *language)
{
    return is_fortran(language)        ? (struct host_compiler){"FC", "gfortran"}
           : language == &cpp_language ? (struct host_compiler){"CXX", "c++"}
                                       : (struct host_compiler){"CC", "cc"};
}

/* Fortran's INCLUDE lines and ready modules are not in the tree, but beside the user's files. */
static void add_fortran_options(struct job *job, struct words *words)
{
    const struct program *program = job->program;
    words_add(&job->arena, words, WORDS("-cpp", "-ffree-line-length-none", "-I."));
    for (size_t k = 0; program->origin && k <= program->folder_count; k++) {
        struct strbuf label = {0};
        const char *place =
            k ? program->folders[k - 1] : program->files[program->file_count > 1].name;
        program_put_labels(&label, place);
        char *path = path_join(program->origin, strbuf_text(&label));
        char *folder = k ? realpath(path, NULL) : path_folder(path);
        if (folder)
            words_add(&job->arena, words, WORDS(arena_printf(&job->arena, "-I%s", folder)));
        free(folder);
        free(path);
        strbuf_release(&label);
    }
}

static struct words start_command(struct job *job, const struct language *language)
{
    struct words words = {0};
    words_add(&job->arena, &words, DEFAULT_OPTIONS);
    words_add_all(&job->arena, &words, job->options.compiling);
    if (is_fortran(language))
        add_fortran_options(job, &words);
    return words;
}

static bool run(struct job *job, const struct language *language, const char *const *last_words)
{
    struct words words = start_command(job, language);
    words_add(&job->arena, &words, last_words);
    return host_compiler_run(cpu_compiler_for(language), words, job->log, job->error);
}

static const char *add_object(struct job *job)
{
    const char *object = arena_printf(&job->arena, "ktune-call-%zu.o", job->objects.count);
    ARENA_PUSH(&job->arena, job->objects.items, job->objects.count, object);
    return object;
}

static bool compile_file(struct job *job, const struct language *language, const char *path)
{
    job->has_cpp |= language == &cpp_language;
    job->has_fortran |= is_fortran(language);
    bool ok = run(
        job, language,
        WORDS(host_dependency_option(), "-MF", "ktune-call.d", "-c", path, "-o", add_object(job)));
    host_add_inputs(job->program, "ktune-call.d", NULL);
    return ok;
}

static bool on_disk(bool done, struct error *error)
{
    if (!done)
        error->kind = ERROR_MACHINE;
    return done;
}

static bool write_text(struct job *job, const char *path, const struct strbuf *text)
{
    return on_disk(file_write(path, text->data, text->length, job->error), job->error);
}

static bool preprocess(struct job *job, const char *path, struct strbuf *text)
{
    size_t logged = job->log->length;
    if (!run(job, job->language, WORDS("-E", "-P", path, "-o", "ktune-call.txt")))
        return false;
    if (job->log->length > logged)
        strbuf_set_length(job->log, logged); /* the compile gives the same warnings */
    return on_disk(file_read("ktune-call.txt", FILE_LIMIT, text, job->error), job->error);
}

static bool has_option(const struct job *job, const char *start)
{
    for (size_t k = 0; k < job->options.compiling.count; k++)
        if (strncmp(job->options.compiling.items[k], start, strlen(start)) == 0)
            return true;
    return false;
}

/* The caller is a file of its own, since the source may be in the fixed form. */
static bool compile_fortran_caller(struct job *job, const char *preprocessed)
{
    bool is_fixed = has_option(job, "-ffixed-form") ||
                    (job->language == &fixed_fortran_language && !has_option(job, "-ffree-form"));
    enum fortran_form fixed = has_option(job, "-ffixed-line-length") ? FORTRAN_WIDE : FORTRAN_FIXED;
    struct fortran_statements statements =
        fortran_split(&job->arena, preprocessed, is_fixed ? fixed : FORTRAN_FREE,
                      start_command(job, job->language));
    struct strbuf text = {0};
    bool ok = fortran_write_caller(&text, job->program, statements, job->error);
    if (!ok)
        strbuf_printf(job->log, "error: %s\n", job->error->message);
    ok = ok && write_text(job, "ktune-caller.f90", &text) &&
         run(job, job->language,
             WORDS("-ffree-form", "-std=gnu", "-w", "-c", "ktune-caller.f90", "-o",
                   add_object(job)));
    strbuf_release(&text);
    return ok;
}

static bool compile_source(struct job *job)
{
    const struct program *program = job->program;
    const char *path = arena_printf(&job->arena, "ktune-call%s", job->language->endings[0]);
    struct strbuf text = {0}, preprocessed = {0};
    strbuf_printf(&text, "%s%s", program->defines, program->files[0].text);
    bool ok = !program->call_count || job->language == &cpp_language ||
              (write_text(job, path, &text) && preprocess(job, path, &preprocessed));
    if (ok && job->language == &cpp_language)
        caller_write_cpp(&text, program, false);
    else if (ok && job->language == &c_language && program->call_count)
        caller_write_c(&text, program, strbuf_text(&preprocessed));
    ok = ok && write_text(job, path, &text) && compile_file(job, job->language, path) &&
         (!is_fortran(job->language) || compile_fortran_caller(job, strbuf_text(&preprocessed)));
    strbuf_release(&text);
    strbuf_release(&preprocessed);
    return ok;
}

/* They come first, since the source may use a Fortran module of theirs. */
static bool compile_further_sources(struct job *job)
{
    for (size_t k = 0; k < job->options.sources.count; k++) {
        const char *path = job->options.sources.items[k];
        const struct language *language = backend_language_of_file(BACKEND_CPU, path);
        const char *own = host_wrap_source(&job->arena, job->program, path, job->error);
        if (!own || !compile_file(job, language, own))
            return false;
    }
    return true;
}

/* A language's own compiler knows its runtime. */
static bool link_library(struct job *job, struct strbuf *binary)
{
    const struct language *language = job->has_fortran ? &fortran_language
                                      : job->has_cpp   ? &cpp_language
                                                       : &c_language;
    struct words words = start_command(job, language);
    words_add_all(&job->arena, &words, job->objects);
    words_add(&job->arena, &words,
              WORDS("-shared", "-Wl,-z,defs", ("@" HOST_LINK_OPTIONS), "-o", HOST_LINK_OUTPUT));
    words_add_all(&job->arena, &words, job->options.linking);
    words_add(&job->arena, &words,
              WORDS("-lm", job->has_fortran && job->has_cpp ? "-lstdc++" : NULL));
    struct host_link link = {job->program, &job->options, cpu_compiler_for(language), words, NULL};
    return host_link(&job->arena, &link, job->log, job->error) &&
           on_disk(file_read(HOST_LINK_OUTPUT, FILE_LIMIT, binary, job->error), job->error);
}

/* A changed tree lies beside the present one. */
static bool attempt(const struct program *program, struct strbuf *binary, struct strbuf *log,
                    struct error *error)
{
    struct job job = {.program = program, .log = log, .error = error};
    job.language =
        program->language ? backend_language_named(BACKEND_CPU, program->language) : &c_language;
    job.options = host_options_sort(&job.arena, program);
    strbuf_set_length(log, 0);
    int home = program_tree_enter(program, "..", error);
    bool ok = home >= 0 && compile_further_sources(&job) && compile_source(&job) &&
              link_library(&job, binary);
    arena_release(&job.arena);
    return home >= 0 && program_tree_leave(home, error) && ok;
}

bool cpu_compile(struct compiler *compiler, const struct program *program, struct strbuf *binary,
                 struct strbuf *log, struct error *error)
{
    struct arena arena = {0};
    struct hash tree = program_hash_tree(program);
    struct displaced_macros displaced = {0};
    if (hash_equal(tree, compiler->tree))
        displaced = displaced_macros_copy(&arena, compiler->displaced);
    bool is_cpp = program->language && strcmp(program->language, cpp_language.name) == 0, ok;
    do {
        struct program changed = displaced_macros_apply(&arena, displaced, program);
        ok = attempt(&changed, binary, log, error);
    } while (!ok && is_cpp &&
             displaced_macros_learn(&arena, &displaced, program, strbuf_text(log)));
    if (ok && displaced.count) {
        arena_reset(&compiler->arena);
        compiler->tree = tree;
        compiler->displaced = displaced_macros_copy(&compiler->arena, displaced);
    }
    if (!ok)
        host_explain_log(program, log);
    arena_release(&arena);
    return ok;
}

struct compiler *cpu_open_compiler(const struct device_info *target, struct error *error)
{
    (void)target, (void)error;
    return xcalloc(1, sizeof(struct compiler));
}

void cpu_close_compiler(struct compiler *compiler)
{
    if (compiler)
        arena_release(&compiler->arena);
    free(compiler);
}
