#include "tune/mpi/file_transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "measure/plan/source_text.h"
#include "measure/plan/sources.h"

enum { PIECE_SIZE = 1 << 20 };

/* A spec may lie in a folder with much else. */
enum { MOST_VISITED = 100000 };

static void add_name(struct file_list *files, const char *name)
{
    if (name[0] == '/' || !table_add(&files->seen, hash_of_text(name), 0))
        return;
    ARRAY_PUSH(files->names, files->count, xstrdup(name));
    size_t climbs = 0;
    for (const char *at = name; (at = strstr(at, "../")); at++)
        climbs++;
    if (climbs > files->depth)
        files->depth = climbs;
}

static void add_data_file(const struct spec_file *file, void *files)
{
    add_name(files, file->name.written);
}

static void add_headers_below(struct file_list *files, const struct spec *spec, const char *label)
{
    struct hash folder = hash_of_text(label);
    hash_add_text(&folder, "/");
    if (!table_add(&files->seen, folder, 0))
        return;
    char *root = path_join(spec->folder, *label ? label : ".");
    FTS *walk = *label == '/' ? NULL : fts_open((char *[]){root, NULL}, FTS_LOGICAL, NULL);
    FTSENT *entry;
    for (size_t visited = 0; walk && visited < MOST_VISITED && (entry = fts_read(walk));
         visited++) {
        if (entry->fts_level && entry->fts_name[0] == '.') {
            fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_level && entry->fts_info == FTS_F &&
                   name_may_be_header(entry->fts_name)) {
            const char *below = entry->fts_path + strlen(root);
            char *name = path_join(*label ? label : ".", below + strspn(below, "/"));
            add_name(files, name);
            free(name);
        }
    }
    if (walk)
        fts_close(walk);
    free(root);
}

/* Only a rank's compiler can tell which header a macro names, so it gets all that might be. */
static void add_possible_headers(struct file_list *files, const struct spec *spec,
                                 const struct source *source)
{
    for (size_t k = 0; k < source->file_count; k++) {
        char *folder = path_folder(source->files[k].label);
        add_headers_below(files, spec, folder);
        free(folder);
    }
    for (size_t k = 0; k < source->include_labels.count; k++)
        add_headers_below(files, spec, source->include_labels.items[k]);
}

void file_list_make(struct file_list *files, const struct spec *spec, struct snapshot *snapshot)
{
    *files = (struct file_list){0};
    spec_visit_data_files(spec, add_data_file, files);
    size_t kernel_count = spec->kernel_count + spec->uncounted_kernels;
    for (size_t k = spec->kernel_count; k < kernel_count; k++)
        spec_visit_kernel_files(spec, k, add_data_file, files);
    for (enum backend_kind backend = 0; backend < BACKEND_COUNT; backend++) {
        struct error shows_later;
        struct sources *sources =
            spec_is_for(spec, backend) ? sources_read(spec, backend, snapshot, &shows_later) : NULL;
        for (size_t k = 0; sources && k < kernel_count; k++)
            if (sources->kernels[k].source.computes_headers)
                add_possible_headers(files, spec, &sources->kernels[k].source);
        sources_free(sources);
    }
}

void file_list_release(struct file_list *files)
{
    while (files->count)
        free(files->names[--files->count]);
    free(files->names);
    table_release(&files->seen);
}

bool file_piece_put(const struct spec *spec, const char *name, size_t *offset, struct strbuf *out)
{
    char *path = path_join(spec->folder, name);
    struct mapping file;
    struct error not_a_file;
    /* A file that is empty has one piece too. */
    bool packed = mapping_open(path, &file, &not_a_file) && *offset <= file.size;
    if (packed) {
        size_t left = file.size - *offset;
        wire_put_text(out, name);
        wire_put_number(out, access(path, X_OK) == 0 ? 0700 : 0600);
        wire_put_blob(out, file.bytes + *offset, left < PIECE_SIZE ? left : PIECE_SIZE);
        wire_put_number(out, *offset);
        *offset += PIECE_SIZE;
    }
    mapping_close(&file);
    free(path);
    return packed;
}

bool transfer_folder_open(struct transfer_folder *copy, size_t depth, struct error *error)
{
    const char *parent = getenv("TMPDIR");
    char *pattern = xasprintf("%s/ktune-rank-XXXXXX", parent && *parent ? parent : "/tmp");
    *copy = (struct transfer_folder){.root = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL};
    if (!copy->root)
        error_format(error, ERROR_MACHINE, "cannot make the folder %s: %s", pattern,
                     strerror(errno));
    free(pattern);
    if (!copy->root)
        return false;
    struct strbuf folder = {0};
    strbuf_puts(&folder, copy->root);
    while (depth--)
        strbuf_puts(&folder, "/spec");
    copy->folder = strbuf_detach(&folder);
    return folder_make(copy->folder, error);
}

bool transfer_folder_write(const struct transfer_folder *copy, struct wire *piece,
                           struct error *error)
{
    char *path = path_join(copy->folder, wire_text(piece)), *folder = path_folder(path);
    mode_t mode = (mode_t)wire_number(piece);
    struct blob bytes = wire_blob(piece);
    off_t offset = (off_t)wire_number(piece);
    bool ok = folder_make(folder, error);
    if (ok) {
        int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, mode);
        ok = file >= 0 && lseek(file, offset, SEEK_SET) >= 0 &&
             file_write_all(file, bytes.bytes, bytes.size);
        if ((file >= 0 && close(file) != 0) || !ok)
            ok = error_set(error, ERROR_MACHINE, "cannot write %s: %s", path, strerror(errno));
    }
    free(folder);
    free(path);
    return ok;
}

/* NULL if the path was not reached from the spec's folder, `from`. */
static const char *relative_part(const char *path, const char *from)
{
    size_t length = strlen(from);
    if (strcmp(from, ".") == 0)
        return path[0] == '/' ? NULL : path;
    if (strcmp(from, "/") == 0)
        return path + 1;
    return strncmp(path, from, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

void transfer_folder_adopt(const struct transfer_folder *copy, struct plan_request *request)
{
    struct snapshot *snapshot = request->snapshot;
    char *from = path_folder(request->spec_path);
    /* Each file keeps its old path too, which an absolute include folder may still lead to. */
    for (size_t k = 0, count = snapshot->count; k < count; k++) {
        const struct snapshot_file *file = snapshot->files[k];
        const char *name = strcmp(file->path, request->spec_path) == 0
                               ? path_last(file->path)
                               : relative_part(file->path, from);
        if (name)
            snapshot_add(snapshot, arena_printf(&snapshot->arena, "%s/%s", copy->folder, name),
                         file->text, file->size);
    }
    request->spec_path =
        arena_printf(&snapshot->arena, "%s/%s", copy->folder, path_last(request->spec_path));
    free(from);
}

void transfer_folder_close(struct transfer_folder *copy)
{
    if (copy->root)
        folder_remove(copy->root);
    free(copy->root);
    free(copy->folder);
    *copy = (struct transfer_folder){0};
}
