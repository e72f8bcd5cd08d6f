#include "measure/plan/sources.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "measure/plan/builds.h"

/* The path that an option of one of these forms gives, if it is one; it may take the next word. */
static const char *take_path(const struct spec_texts *options, size_t *at, const char *const *forms)
{
    for (const char *word = options->items[*at]; word && *forms; forms++) {
        size_t length = strlen(*forms);
        if (strncmp(word, *forms, length) == 0)
            return word[length] || *at + 1 == options->count ? word + length + (word[length] == '=')
                                                             : options->items[++*at];
    }
    return NULL;
}

static bool read_kernel(struct sources *sources, struct snapshot *snapshot, size_t index,
                        struct error *error)
{
    enum backend_kind backend = sources->backend;
    struct arena *arena = &sources->arena;
    const struct spec_kernel *written = &sources->spec->kernels[index];
    const struct spec_texts *options = &written->options[backend];
    struct kernel_source *kernel = &sources->kernels[index];
    struct source_request request = {.written = &written->sources[backend],
                                     .spec_folder = sources->spec->folder};
    for (size_t k = 0; k < written->include.count; k++)
        ARENA_PUSH(arena, request.include.items, request.include.count, written->include.items[k]);
    for (size_t k = 0; k < options->count; k++) {
        const char *folder = take_path(options, &k, WORDS("-I", "--include-path", "-isystem"));
        const char *name =
            folder ? folder : take_path(options, &k, WORDS("-include", "--pre-include"));
        if (!name) {
            ARENA_PUSH(arena, kernel->options.items, kernel->options.count, options->items[k]);
            continue;
        }
        if (strchr(name, '$'))
            return place_error(written->place, error, "%s cannot depend on a parameter: %s",
                               folder ? "an include folder" : "a file to include", name);
        struct spec_texts *paths = folder ? &request.include : &request.first;
        char *path = path_join(sources->spec->folder, name);
        ARENA_PUSH(arena, paths->items, paths->count, arena_strdup(arena, path));
        free(path);
    }
    return source_read(arena, snapshot, &request, &kernel->source, error);
}

static size_t count_all_kernels(const struct spec *spec)
{
    return spec->kernel_count + spec->uncounted_kernels;
}

struct sources *sources_read(const struct spec *spec, enum backend_kind backend,
                             struct snapshot *snapshot, struct error *error)
{
    struct sources *sources = xmalloc(sizeof *sources);
    *sources = (struct sources){.spec = spec, .backend = backend, .found_headers = json_object()};
    sources->kernels =
        arena_alloc(&sources->arena, count_all_kernels(spec), sizeof *sources->kernels);
    sources->references =
        arena_alloc(&sources->arena, spec->validator_count, sizeof *sources->references);
    bool ok = true;
    for (size_t k = 0; ok && k < spec->kernel_count; k++) {
        const struct kernel_source *kernel = &sources->kernels[k];
        ok = read_kernel(sources, snapshot, k, error);
        for (size_t at = 0; at < kernel->options.count; at++)
            hash_add_text(&sources->texts, kernel->options.items[at]);
        hash_add_hash(&sources->texts, kernel->source.texts);
    }
    for (size_t k = spec->kernel_count; ok && k < count_all_kernels(spec); k++) {
        struct error fault;
        if (spec->kernels[k].sources[backend].language &&
            !read_kernel(sources, snapshot, k, &fault))
            sources->kernels[k].fault = arena_strdup(&sources->arena, fault.message);
    }
    for (size_t k = 0; ok && k < spec->validator_count; k++) {
        if (spec->validators[k].reference != REFERENCE_C)
            continue;
        struct spec_path file = spec->validators[k].file;
        struct spec_source written = {.files = &file, .file_count = 1};
        struct source_request request = {.written = &written, .spec_folder = spec->folder};
        ok = source_read(&sources->arena, snapshot, &request, &sources->references[k], error);
        hash_add_hash(&sources->texts, sources->references[k].texts);
    }
    if (ok)
        return sources;
    sources_free(sources);
    return NULL;
}

/* The names that a configuration may define for a kernel. */
static struct spec_texts list_macros(struct arena *arena, const struct spec *spec, size_t kernel)
{
    struct spec_texts macros = {0};
    for (size_t k = 0; k < spec->parameter_count; k++)
        if (spec->parameters[k].define)
            ARENA_PUSH(arena, macros.items, macros.count, spec->parameters[k].name);
    for (size_t k = 0; k < spec->kernels[kernel].define_count; k++)
        ARENA_PUSH(arena, macros.items, macros.count, spec->kernels[kernel].defines[k].name);
    return macros;
}

struct sources *sources_for_device(const struct spec *spec, const struct device_info *device,
                                   struct snapshot *snapshot, struct error *error)
{
    struct sources *sources = sources_read(spec, device->backend, snapshot, error);
    for (size_t k = 0; sources && k < spec->kernel_count; k++) {
        struct kernel_source *kernel = &sources->kernels[k];
        kernel->surroundings = surroundings_hash(spec, kernel, device, sources->found_headers);
        if (backend_describe(device->backend)->features & FEATURE_TEMPLATES)
            source_find_head(&sources->arena, &kernel->source,
                             list_macros(&sources->arena, spec, k));
    }
    return sources;
}

static bool is_of_toolkit(struct arena *arena, const struct device_info *device, const char *path)
{
    char *rest = arena_strdup(arena, device->include_folders);
    bool is_of = false;
    for (const char *folder; !is_of && (folder = strtok_r(rest, "\n", &rest));)
        is_of = path_lies_in(path, folder);
    return is_of;
}

json_t *sources_survey_yardstick(struct sources *sources, size_t index,
                                 const struct device_info *device)
{
    struct kernel_source *kernel = &sources->kernels[index];
    if (kernel->found_headers || kernel->fault || index < sources->spec->kernel_count)
        return kernel->found_headers;
    json_auto_t *found = json_object();
    kernel->surroundings = surroundings_hash(sources->spec, kernel, device, found);
    kernel->found_headers = json_object();
    for (void *at = json_object_iter(found); at; at = json_object_iter_next(found, at))
        if (!is_of_toolkit(&sources->arena, device, json_object_iter_key(at)))
            json_object_set(kernel->found_headers, json_object_iter_key(at),
                            json_object_iter_value(at));
    return kernel->found_headers;
}

void sources_free(struct sources *sources)
{
    if (!sources)
        return;
    for (size_t k = 0; k < count_all_kernels(sources->spec); k++) {
        source_release(&sources->kernels[k].source);
        json_decref(sources->kernels[k].found_headers);
    }
    for (size_t k = 0; k < sources->spec->validator_count; k++)
        source_release(&sources->references[k]);
    json_decref(sources->found_headers);
    arena_release(&sources->arena);
    free(sources);
}

struct hashing {
    const struct spec *spec;
    json_t *hashes;
};

/*
 * Left out are an application's own data, which lies in its memory; a C reference, which the
 * snapshot has; and an installed interpreter, which differs from machine to machine.
 */
static bool is_left_out(const struct spec *spec, const struct spec_file *file)
{
    const char *written = file->name.written;
    if (file->use == FILE_IN_COMMAND) {
        const struct spec_texts *command = &spec->validators[file->validator].command;
        if (command->count > 1 && written == command->items[0] && *written == '/')
            return true;
    }
    return file->use == FILE_OF_C_REFERENCE || strncmp(written, "/proc/", strlen("/proc/")) == 0;
}

static void hash_data_file(const struct spec_file *file, void *context)
{
    const struct hashing *hashing = context;
    if (!is_left_out(hashing->spec, file))
        json_object_set_new(hashing->hashes, file->name.written, file_hash_json(file->name.path));
}

json_t *sources_hash_other_files(const struct sources *sources)
{
    struct hashing hashing = {sources->spec, json_copy(sources->found_headers)};
    spec_visit_data_files(sources->spec, hash_data_file, &hashing);
    return hashing.hashes;
}

struct reference_uses {
    const struct sources *sources;
    bool *used; /* for each slot */
};

static bool call_names(const struct spec *spec, const struct spec_kernel *kernel, const char *name)
{
    bool names = c_find_word(kernel->entry, name);
    for (int backend = 0; backend < BACKEND_COUNT; backend++) {
        names |= builds_has_unread_source(spec, kernel, (enum backend_kind)backend);
        for (size_t k = 0; k < kernel->options[backend].count; k++)
            names |= c_find_word(kernel->options[backend].items[k], name) != NULL;
    }
    return names;
}

static void mark_reference_step(const struct spec_step *step, void *context)
{
    const struct reference_uses *uses = context;
    const struct spec *spec = uses->sources->spec;
    const struct expr *const exprs[] = {step->condition.expr, step->launch.block.expr,
                                        step->launch.threads.expr, step->launch.grid.expr};
    for (size_t k = 0; k < COUNT_OF(exprs); k++)
        if (exprs[k])
            expr_mark_names_transitively(exprs[k], uses->used);
    if (step->kind != STEP_LAUNCH)
        return;
    const struct spec_kernel *kernel = &spec->kernels[step->launch.kernel];
    for (size_t k = 0; k < kernel->define_count; k++)
        expr_mark_names_transitively(kernel->defines[k].formula.expr, uses->used);
    for (size_t k = 0; k < step->launch.arguments.count; k++) {
        const struct expr *value = spec->arguments[step->launch.arguments.items[k]].value.expr;
        if (value)
            expr_mark_names_transitively(value, uses->used);
    }
    /* A parameter may also reach a generator, or a call through its name or its options. */
    for (size_t k = 0; k < spec->parameter_count; k++)
        uses->used[spec->parameters[k].slot] |=
            kernel->generator.count ||
            (kernel->is_call && call_names(spec, kernel, spec->parameters[k].name)) ||
            (spec->parameters[k].define &&
             source_may_mention(&uses->sources->kernels[step->launch.kernel].source,
                                spec->parameters[k].name));
}

bool *sources_anchored_parameters(struct arena *arena, const struct sources *sources)
{
    const struct spec *spec = sources->spec;
    struct reference_uses uses = {sources, arena_alloc(arena, spec->scope.count, sizeof(bool))};
    for (size_t k = 0; k < spec->validator_count; k++)
        spec_steps_visit(&spec->validators[k].steps, mark_reference_step, &uses);
    bool *anchored = arena_alloc(arena, spec->parameter_count, sizeof *anchored);
    for (size_t k = 0; k < spec->parameter_count; k++) {
        size_t slot = spec->parameters[k].slot;
        anchored[k] = spec->compares_with_baseline || uses.used[slot];
        for (size_t at = 0; at < spec->validator_count; at++) {
            const struct spec_validator *validator = &spec->validators[at];
            bool is_left_to_baseline = validator->reference == REFERENCE_CONFIG;
            for (size_t given = 0; given < validator->config_count; given++)
                is_left_to_baseline &= validator->config[given].slot != slot;
            anchored[k] |= is_left_to_baseline;
        }
    }
    return anchored;
}
