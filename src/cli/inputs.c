#include "cli/inputs.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "choose/version.h"

static void add_path(struct inputs *inputs, const char *path)
{
    ARENA_PUSH(&inputs->arena, inputs->paths.items, inputs->paths.count,
               arena_strdup(&inputs->arena, path));
}

static void add_data_file(const struct spec_file *file, void *inputs)
{
    add_path(inputs, file->name.path);
}

/* Of every back end, and not only the one in use. */
static void add_sources(struct inputs *inputs, const struct spec *spec, struct snapshot *snapshot)
{
    for (int backend = 0; backend < BACKEND_COUNT; backend++) {
        for (const struct spec_kernel *kernel = spec->kernels;
             kernel < spec->kernels + spec->kernel_count + spec->uncounted_kernels; kernel++)
            for (size_t k = 0; k < kernel->sources[backend].file_count; k++)
                add_path(inputs, kernel->sources[backend].files[k].path);
        struct error ignored;
        struct sources *sources = sources_for_device(
            spec, &(struct device_info){.backend = (enum backend_kind)backend}, snapshot, &ignored);
        json_t *found = sources ? sources->found_headers : NULL;
        for (void *at = json_object_iter(found); at; at = json_object_iter_next(found, at))
            add_path(inputs, json_object_iter_key(at));
        sources_free(sources);
    }
}

static void add_spec(struct inputs *inputs, const char *path, struct spec_texts sets)
{
    struct version *version = version_read(NULL, path, sets);
    const struct spec *spec = version->with_sets ? version->with_sets : version->spec;
    if (spec) {
        add_sources(inputs, spec, version->snapshot);
        spec_visit_data_files(spec, add_data_file, inputs);
        for (size_t k = 0; k < spec->uncounted_kernels; k++)
            spec_visit_kernel_files(spec, spec->kernel_count + k, add_data_file, inputs);
        for (size_t k = 0; k < spec->search.command.count; k++) {
            char *word = path_join(spec->folder, spec->search.command.items[k]);
            add_path(inputs, word);
            free(word);
        }
        for (size_t k = 0; k < spec->argument_count; k++)
            if (spec->arguments[k].kind == ARGUMENT_BUFFER)
                ARENA_PUSH(&inputs->arena, inputs->buffers.items, inputs->buffers.count,
                           arena_strdup(&inputs->arena, spec->arguments[k].name));
    }
    for (size_t k = 0; k < version->snapshot->count; k++)
        add_path(inputs, version->snapshot->files[k]->path);
    version_free(version);
}

static void add_stored_specs(struct inputs *inputs, const char *db)
{
    struct error ignored;
    struct store *store = store_open(db, STORE_READ, &ignored);
    struct catalog catalog = {0};
    struct table seen = {0};
    struct stored_target *targets;
    size_t count = 0;
    if (store)
        catalog_targets(&catalog, store, &(struct target_filter){0}, &targets, &count, &ignored);
    for (size_t k = 0; k < count; k++) {
        const char *path = build_locate(&targets[k].revisions->build);
        if (path && table_add(&seen, hash_of_text(path), 0))
            add_spec(inputs, path, (struct spec_texts){0});
    }
    table_release(&seen);
    catalog_release(&catalog);
    store_close(store);
}

const struct inputs *inputs_list(struct inputs *inputs)
{
    if (inputs->is_listed)
        return inputs;
    inputs->is_listed = true;
    const struct options *options = inputs->options;
    bool takes_specs = options->command && strstr(options->command->operands, "SPEC"),
         has_spec = false;
    for (size_t k = 0; k < options->operands.count; k++) {
        const char *path = options->operands.items[k];
        add_path(inputs, path);
        /* Only a regular file is read, since a pipe can be read just once. */
        if (takes_specs && path_is_file(path)) {
            add_spec(inputs, path, options->sets);
            has_spec = true;
        }
    }
    if (takes_specs && !has_spec && options->command->groups & GROUP_DB)
        add_stored_specs(inputs, options->db);
    return inputs;
}

bool inputs_have(struct inputs *inputs, const char *path)
{
    for (size_t k = 0; k < inputs_list(inputs)->paths.count; k++)
        if (path_is_same_file(path, inputs->paths.items[k]))
            return true;
    return false;
}
