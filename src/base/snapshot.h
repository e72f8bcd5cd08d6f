/*
 * The text files behind a run (the spec, sources and headers), each read from disk once. A file
 * that is edited during a run therefore changes nothing, and a worker that is sent the snapshot
 * sees what the coordinator saw. A zeroed snapshot is empty.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/table.h"

enum { SNAPSHOT_FILE_LIMIT = 16 << 20 };

struct snapshot_file {
    const char *path; /* as it was asked for */
    const char *text; /* followed by a NUL */
    size_t size;
};

struct snapshot {
    struct arena arena;
    struct snapshot_file **files;
    size_t count;
    struct table by_path;
    bool sealed; /* never look at the disk: a file that is not here does not exist */
};

/* The file lives as long as the snapshot. */
const struct snapshot_file *snapshot_read(struct snapshot *snapshot, const char *path,
                                          struct error *error);
const struct snapshot_file *snapshot_find(const struct snapshot *snapshot,
                                          const char *path);          /* or NULL */
bool snapshot_has(const struct snapshot *snapshot, const char *path); /* or it is on disk */
const struct snapshot_file *snapshot_add(struct snapshot *snapshot, const char *path,
                                         const char *text, size_t size);
void snapshot_release(struct snapshot *snapshot);
