/*
 * What a compiler takes in beside the program that it is given: options from the environment, and
 * headers that it finds by itself. Stored results and compiled programs depend on these too.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/c_tokens.h"
#include "base/characters.h"
#include "base/file.h"
#include "measure/plan/source_text.h"
#include "measure/plan/sources.h"

struct survey {
    struct arena arena;
    struct spec_texts folders;
    struct spec_texts files;  /* real paths, in the order of finding */
    struct table seen, tried; /* real paths, and those that were resolved */
    struct table *steering;
};

/* A relative path in an option leads nowhere, as compilers run in a folder of their own. */
static void add_path(struct survey *survey, const char *folder, const char *name)
{
    char *joined = path_join(folder, name);
    char *real = table_add(&survey->tried, hash_of_text(joined), 0) && access(joined, F_OK) == 0
                     ? realpath(joined, NULL)
                     : NULL;
    struct stat status;
    if (real && stat(real, &status) == 0 && (S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)) &&
        table_add(&survey->seen, hash_of_text(real), 0)) {
        struct spec_texts *list = S_ISDIR(status.st_mode) ? &survey->folders : &survey->files;
        ARENA_PUSH(&survey->arena, list->items, list->count, arena_strdup(&survey->arena, real));
    }
    free(real);
    free(joined);
}

/* Takes each word that holds a path: alone, or behind an option such as -I or --include-path=. */
static void add_words(struct survey *survey, const char *text, const char *separators)
{
    char *words = arena_strdup(&survey->arena, text ? text : ""), *rest;
    for (char *word = strtok_r(words, separators, &rest); word;
         word = strtok_r(NULL, separators, &rest)) {
        const char *slash = strchr(word, '/');
        if (slash && strncmp(word, "-D", 2) != 0) {
            add_path(survey, "/", strncmp(word, "-I", 2) == 0 ? word + 2 : word);
            add_path(survey, "/", slash);
        }
    }
}

static void add_options(struct survey *survey, const struct spec *spec,
                        const struct spec_texts *options)
{
    for (size_t k = 0; k < options->count; k++) {
        const char *value = strchr(options->items[k], '=');
        c_note_words(value && !strchr(value, '$') ? value : "", survey->steering);
        add_words(survey, options->items[k], "");
        for (size_t at = 0; strchr(options->items[k], '$') && at < spec->parameter_count; at++)
            if (strstr(options->items[k], spec->parameters[at].name))
                add_words(survey, spec->parameters[at].values.text, " \t\n,[]'\"");
    }
}

static void add_absolute_headers(struct survey *survey, const char *text)
{
    for (const char *at = text; at && (at = strchr(at, '/')); at++) {
        if (at == text || !is_one_of(at[-1], "\"<"))
            continue;
        const char *path = arena_strndup(&survey->arena, at, strcspn(at, "\">\\\n"));
        if (name_may_be_header(path))
            add_path(survey, "/", path);
    }
}

/* A compiler opens a header with an absolute path unasked, so each that a macro may name counts. */
static void add_computed_headers(struct survey *survey, const struct spec *spec,
                                 const struct kernel_source *kernel)
{
    for (size_t k = 0; k < kernel->options.count; k++)
        add_absolute_headers(survey, kernel->options.items[k]);
    for (size_t k = 0; k < kernel->source.file_count; k++)
        add_absolute_headers(survey, kernel->source.files[k].text);
    for (size_t k = 0; k < spec->parameter_count; k++)
        add_absolute_headers(survey, spec->parameters[k].values.text);
    for (const struct spec_kernel *each = spec->kernels; each < spec->kernels + spec->kernel_count;
         each++)
        for (size_t k = 0; k < each->define_count; k++)
            add_absolute_headers(survey, each->defines[k].formula.text);
}

static void add_headers(struct survey *survey, struct spec_texts names, const char *beside)
{
    for (size_t k = 0; k < names.count; k++) {
        add_path(survey, beside, names.items[k]);
        for (size_t at = 0; at < survey->folders.count; at++)
            add_path(survey, survey->folders.items[at], names.items[k]);
    }
}

/* Adds the headers that it includes to those that wait. */
static void take_file(struct survey *survey, const char *path, struct hash *sum, json_t *found)
{
    struct strbuf text = {0}, code = {0};
    struct spec_texts names = {0};
    struct error unreadable;
    if (file_read(path, SNAPSHOT_FILE_LIMIT, &text, &unreadable)) {
        for (const char *at = strbuf_text(&text); *at;) {
            at = source_take_line(at, &code);
            const char *operand = line_include_operand(strbuf_text(&code));
            const char *name = operand ? operand_header(&survey->arena, operand) : NULL;
            if (name)
                ARENA_PUSH(&survey->arena, names.items, names.count, name);
            if (line_may_steer(strbuf_text(&code)))
                c_note_words(code.data, survey->steering);
        }
        char *folder = path_folder(path);
        add_headers(survey, names, folder);
        free(folder);
    }
    strbuf_release(&code);
    strbuf_release(&text);
    json_t *hash = file_hash_json(path);
    hash_add_text(sum, json_string_value(hash));
    json_object_set_new(found, path, hash);
}

/* C++'s own have no ending. HIP's are ktune's. */
static bool is_standard(const char *name)
{
    static const char C_HEADERS[] =
        "assert.h complex.h ctype.h errno.h fenv.h float.h immintrin.h inttypes.h limits.h math.h "
        "omp.h stdalign.h stdarg.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h time.h "
        "unistd.h sys/time.h hip/hip_runtime.h";
    return !strpbrk(name, "./") || word_in(name, C_HEADERS);
}

static bool is_in_toolkit(struct arena *arena, const struct device_info *device, const char *name)
{
    for (const char *folder = device->include_folders; *folder;) {
        int length = (int)strcspn(folder, "\n");
        if (*name != '/' && path_is_file(arena_printf(arena, "%.*s/%s", length, folder, name)))
            return true;
        folder += length + (folder[length] == '\n');
    }
    return false;
}

/* A library that is installed for all to use takes a user's macro only after it has tested it. */
static bool has_only_libraries(struct survey *survey, const struct source *source,
                               const struct device_info *device, size_t toolkit_folders)
{
    for (size_t k = 0; k < source->left_to_compiler.count; k++) {
        const char *name = source->left_to_compiler.items[k];
        if (!is_standard(name) && !is_in_toolkit(&survey->arena, device, name))
            return false;
    }
    return survey->folders.count == toolkit_folders;
}

struct hash surroundings_hash(const struct spec *spec, struct kernel_source *kernel,
                              const struct device_info *device, json_t *found)
{
    struct survey survey = {.steering = &kernel->source.steering};
    struct hash sum = {0};
    add_options(&survey, spec, &kernel->options);
    if (kernel->source.computes_headers)
        add_computed_headers(&survey, spec, kernel);
    size_t given_folders = survey.folders.count;
    add_words(&survey, device->include_folders, "\n");
    size_t toolkit_folders = survey.folders.count - given_folders;
    const struct backend_descriptor *backend = backend_describe(device->backend);
    for (const char *const *variable = backend->option_variables; *variable; variable++) {
        const char *options = getenv(*variable);
        if (options && *options)
            hash_add_text(&sum, options);
        add_words(&survey, options, " \t'\"");
    }
    for (const char *const *variable = backend->folder_variables; *variable; variable++)
        add_words(&survey, getenv(*variable), ":");

    kernel->source.only_steering_matters =
        !survey.files.count &&
        has_only_libraries(&survey, &kernel->source, device, toolkit_folders);
    add_headers(&survey, kernel->source.left_to_compiler, "/");
    for (size_t k = 0; k < survey.files.count; k++)
        take_file(&survey, survey.files.items[k], &sum, found);
    table_release(&survey.seen);
    table_release(&survey.tried);
    arena_release(&survey.arena);
    return sum;
}
