#include "base/snapshot.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"

const struct snapshot_file *snapshot_find(const struct snapshot *snapshot, const char *path)
{
    size_t index;
    return table_get(&snapshot->by_path, hash_of_text(path), &index) ? snapshot->files[index]
                                                                     : NULL;
}

const struct snapshot_file *snapshot_add(struct snapshot *snapshot, const char *path,
                                         const char *text, size_t size)
{
    struct snapshot_file *file = arena_alloc(&snapshot->arena, 1, sizeof *file);
    file->path = arena_strdup(&snapshot->arena, path);
    file->text = arena_strndup(&snapshot->arena, text, size);
    file->size = size;
    table_add(&snapshot->by_path, hash_of_text(path), snapshot->count);
    ARENA_PUSH(&snapshot->arena, snapshot->files, snapshot->count, file);
    return file;
}

const struct snapshot_file *snapshot_read(struct snapshot *snapshot, const char *path,
                                          struct error *error)
{
    const struct snapshot_file *file = snapshot_find(snapshot, path);
    if (file)
        return file;
    struct strbuf contents = {0};
    if (snapshot->sealed)
        error_set(error, ERROR_INPUT, "cannot read %s: no such file", path);
    else if (file_read(path, SNAPSHOT_FILE_LIMIT, &contents, error))
        file = snapshot_add(snapshot, path, contents.data, contents.length);
    strbuf_release(&contents);
    return file;
}

bool snapshot_has(const struct snapshot *snapshot, const char *path)
{
    struct stat status;
    return snapshot_find(snapshot, path) ||
           (!snapshot->sealed && stat(path, &status) == 0 && !S_ISDIR(status.st_mode));
}

void snapshot_release(struct snapshot *snapshot)
{
    table_release(&snapshot->by_path);
    arena_release(&snapshot->arena);
    *snapshot = (struct snapshot){0};
}
