#include "measure/worker/missing_headers.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/input_files.h"
#include "device/compile_log.h"
#include "device/descriptor.h"
#include "measure/plan/source.h"

struct program missing_headers_add(struct arena *arena, const struct missing_headers *found,
                                   const struct program *program)
{
    struct program whole = *program;
    if (!found->count)
        return whole;
    struct hash tree = program_hash_tree(program);
    struct program_file *files = NULL;
    whole.file_count = 0;
    for (size_t k = 0; k < program->file_count; k++)
        ARENA_PUSH(arena, files, whole.file_count, program->files[k]);
    for (const struct found_header *at = found->items; at < found->items + found->count; at++) {
        if (!hash_equal(at->tree, tree))
            continue;
        if (at->label)
            program_add_input(program, at->label);
        if (!at->file.name)
            continue;
        ARENA_PUSH(arena, files, whole.file_count, at->file);
        /* It was not known when the head was found to need no macro. */
        whole.head = whole.tail = NULL;
    }
    whole.files = files;
    return whole;
}

struct header_search {
    struct missing_headers *found;
    const struct program *program;
    struct hash tree;
    struct table names, folders; /* those in the tree; those that were tried */
    struct spec_texts include;
};

/* Reads it as a source, and so with all the headers that it names itself. */
static void take_header(struct header_search *search, const char *path)
{
    struct missing_headers *found = search->found;
    enum backend_kind backend;
    const char *language = search->program->language;
    struct spec_source written = {language ? language_named(language, &backend) : NULL,
                                  &(struct spec_path){.path = path}, .file_count = 1};
    struct source_request request = {&written, search->program->origin, .include = search->include};
    struct source source;
    struct error unreadable;
    bool ok = source_read(&found->arena, &found->snapshot, &request, &source, &unreadable);
    for (size_t k = 1; ok && k < source.tree.file_count; k++) {
        struct found_header header = {search->tree, source.tree.files[k], NULL};
        for (const struct source_file *file = source.files; file < source.files + source.file_count;
             file++) {
            const struct snapshot_file *read =
                file->name == header.file.name ? snapshot_find(&found->snapshot, file->path) : NULL;
            if (!read)
                continue;
            /* Its hash is asked for by the label, and must be of the text that is compiled. */
            header.label = file->label;
            snapshot_add(&found->snapshot,
                         program_real_path(&found->arena, search->program, file->label), read->text,
                         read->size);
        }
        if (table_add(&search->names, hash_of_text(header.file.name), 0))
            ARENA_PUSH(&found->arena, found->items, found->count, header);
    }
    source_release(&source);
}

static void try_folder(struct header_search *search, const char *folder, const char *name)
{
    char *path = path_join(folder, name);
    struct missing_headers *found = search->found;
    bool is_new = table_add(&search->folders, hash_of_text(path), 0);
    if (is_new && path_is_file(path)) {
        take_header(search, path);
    } else if (is_new) {
        struct found_header absent = {search->tree, .label = arena_strdup(&found->arena, path)};
        program_add_input(search->program, path);
        struct hash key = search->tree;
        hash_add_text(&key, path);
        if (table_add(&found->absent, key, 0))
            ARENA_PUSH(&found->arena, found->items, found->count, absent);
    }
    free(path);
}

/* Any file may be the one that includes it. The compiler picks among the finds by its own rules. */
bool missing_headers_find(struct missing_headers *found, const struct program *program,
                          const char *log)
{
    struct arena arena = {0};
    const char *error = log_find_error(log), *name = NULL;
    for (; error && program->origin && !name; error = log_next_error(error))
        name = log_missing_header(&arena, error);
    struct header_search search = {found, program, .tree = program_hash_tree(program)};
    struct program whole = missing_headers_add(&arena, found, program);
    for (size_t k = 0; k < whole.file_count; k++)
        table_put(&search.names, hash_of_text(whole.files[k].name), 0);
    size_t before = search.names.count;
    /* The first folder is ktune's own, and the last is the tree's root. */
    for (size_t k = 1; name && k + 1 < program->folder_count; k++)
        ARENA_PUSH(&arena, search.include.items, search.include.count,
                   program_real_path(&arena, program, program->folders[k]));
    for (size_t k = 0; k < search.include.count; k++)
        try_folder(&search, search.include.items[k], name);
    for (size_t k = 0; name && k < whole.file_count; k++) {
        char *folder = path_folder(program_real_path(&arena, program, whole.files[k].name));
        try_folder(&search, folder, name);
        free(folder);
    }
    bool has_new = search.names.count > before;
    table_release(&search.names);
    table_release(&search.folders);
    arena_release(&arena);
    return has_new;
}

json_t *missing_headers_hash_input(const struct missing_headers *found,
                                   const struct program *program, const char *input)
{
    const char *folder = program->origin ? program->origin : ".";
    char *path = path_join(folder, input);
    const struct snapshot_file *read = snapshot_find(&found->snapshot, path);
    json_t *hash = read ? hash_json(hash_of(read->text, read->size)) : input_hash(folder, input);
    free(path);
    return hash ? hash : json_string(FILE_IS_ABSENT);
}
