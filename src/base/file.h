/* Whole files and their paths. The caller frees every path that is returned. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/hash.h"
#include "base/strbuf.h"

/* Appends the file to `contents`. One of more than `limit` bytes is an ERROR_INPUT. */
bool file_read(const char *path, size_t limit, struct strbuf *contents, struct error *error);

/* Writes beside `path` and then renames, so that a reader sees the old file or the new one. */
bool file_write(const char *path, const void *bytes, size_t size, struct error *error);

/* Retries short writes. On failure, errno says why. */
bool file_write_all(int descriptor, const void *bytes, size_t size);

/* As mkdir -p and rm -r. */
bool folder_make(const char *path, struct error *error);
void folder_remove(const char *path);

/* Gives `name` itself if it is absolute, or if `folder` is ".". */
char *path_join(const char *folder, const char *name);
char *path_folder(const char *path);
const char *path_last(const char *path); /* points into `path` */

/* Resolves the links in the folder, not the file. NULL if the folder does not exist. */
char *path_real(const char *path);

/* The path of `to`, relative to the folder of the file `from`. Both come from path_real(). */
char *path_route(const char *from, const char *to);

/* Whether it names a regular file that exists. */
bool path_is_file(const char *path);

/* Whether both name one regular file that exists, by whatever links. */
bool path_is_same_file(const char *path, const char *other);

/* Whether a file lies below a folder, by whatever links. `folder` may be NULL. */
bool path_lies_in(const char *path, const char *folder);

/* A file of any size, mapped for reading. */
struct mapping {
    const unsigned char *bytes;
    size_t size;
};

bool mapping_open(const char *path, struct mapping *mapping, struct error *error);
void mapping_close(struct mapping *mapping);

/* A new string with the hash of what a file holds; NULL if it cannot be read. */
json_t *file_hash_json(const char *path);
#define FILE_IS_ABSENT "absent" /* in place of a hash, where it matters that there was no file */
json_t *hash_json(struct hash hash);
