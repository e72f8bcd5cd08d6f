#include "base/snapshot.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"

const struct snapshot_file *snapshot_find(const struct snapshot *snapshot, const char *path)
{
    for (size_t k = 0; k < snapshot->count; k++)
        if (strcmp(snapshot->files[k]->path, path) == 0)
            return snapshot->files[k];
    return NULL;
}

const struct snapshot_file *snapshot_add(struct snapshot *snapshot, const char *path,
                                         const char *text, size_t size)
{
    struct snapshot_file *file = arena_alloc(&snapshot->arena, 1, sizeof *file);
    file->path = arena_strdup(&snapshot->arena, path);
    file->text = arena_strndup(&snapshot->arena, text, size);
    file->size = size;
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
    arena_release(&snapshot->arena);
    *snapshot = (struct snapshot){0};
}
