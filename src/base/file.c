#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_SIZE = 65536 };

bool file_read(const char *path, size_t limit, struct strbuf *contents, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_set(error, ERROR_INPUT, "cannot read %s: %s", path, strerror(errno));
    size_t start = contents->length;
    ssize_t got;
    do {
        got = read(descriptor, strbuf_reserve(contents, READ_SIZE), READ_SIZE);
        if (got > 0)
            strbuf_set_length(contents, contents->length + (size_t)got);
    } while ((got > 0 && contents->length - start <= limit) || (got < 0 && errno == EINTR));
    int cause = errno;
    close(descriptor);
    if (got < 0)
        return error_set(error, ERROR_INPUT, "cannot read %s: %s", path, strerror(cause));
    if (got > 0)
        return error_set(error, ERROR_INPUT, "%s is larger than the limit of %zu bytes", path,
                         limit);
    return true;
}

bool file_write_all(int descriptor, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

bool file_write(const char *path, const void *bytes, size_t size, struct error *error)
{
    /* Renaming would replace /dev/stdout, a pipe or a link, where the user meant to write to it. */
    struct stat existing;
    bool in_place = lstat(path, &existing) == 0 && !S_ISREG(existing.st_mode);
    char *draft = in_place ? xstrdup(path) : xasprintf("%s.%d.tmp", path, (int)gettid());
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool ok = descriptor >= 0 && file_write_all(descriptor, bytes, size);
    if (descriptor >= 0 && close(descriptor) != 0)
        ok = false;
    ok = ok && (in_place || rename(draft, path) == 0);
    if (!ok) {
        error_set(error, ERROR_MACHINE, "cannot write %s: %s", path, strerror(errno));
        if (!in_place)
            unlink(draft);
    }
    free(draft);
    return ok;
}

static bool make_last_folder(const char *path)
{
    struct stat existing;
    return mkdir(path, 0777) == 0 ||
           (errno == EEXIST && stat(path, &existing) == 0 && S_ISDIR(existing.st_mode));
}

bool folder_make(const char *path, struct error *error)
{
    if (make_last_folder(path))
        return true;
    if (errno == ENOENT) {
        char *parent = path_folder(path);
        bool made = strcmp(parent, path) != 0 && folder_make(parent, error);
        free(parent);
        if (made && make_last_folder(path))
            return true;
    }
    return error_set(error, ERROR_MACHINE, "cannot make the folder %s: %s", path, strerror(errno));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

char *path_join(const char *folder, const char *name)
{
    if (name[0] == '/' || strcmp(folder, ".") == 0)
        return xstrdup(name);
    return xasprintf("%s%s%s", folder, strcmp(folder, "/") == 0 ? "" : "/", name);
}

char *path_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return xstrdup(".");
    return xasprintf("%.*s", slash == path ? 1 : (int)(slash - path), path);
}

const char *path_last(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_real(const char *path)
{
    char *folder = path_folder(path), *real = realpath(folder, NULL);
    char *joined = real ? path_join(real, path_last(path)) : NULL;
    free(real);
    free(folder);
    return joined;
}

char *path_route(const char *from, const char *to)
{
    struct strbuf route = {0};
    size_t common = 0;
    for (size_t k = 0; from[k] && from[k] == to[k]; k++)
        common = from[k] == '/' ? k + 1 : common;
    for (const char *at = from + common; (at = strchr(at, '/')); at++)
        strbuf_puts(&route, "../");
    strbuf_puts(&route, to + common);
    return strbuf_detach(&route);
}

bool path_is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool path_is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool path_lies_in(const char *path, const char *folder)
{
    char *file = folder ? realpath(path, NULL) : NULL, *top = file ? realpath(folder, NULL) : NULL;
    bool lies_in = top && strncmp(file, top, strlen(top)) == 0 && file[strlen(top)] == '/';
    free(file);
    free(top);
    return lies_in;
}

bool mapping_open(const char *path, struct mapping *mapping, struct error *error)
{
    *mapping = (struct mapping){(const unsigned char *)"", 0};
    struct stat status;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const char *cause = NULL;
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        cause = strerror(errno);
    } else if (!S_ISREG(status.st_mode)) {
        cause = "it is not a plain file";
    } else if (status.st_size > 0) {
        void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (bytes == MAP_FAILED)
            cause = strerror(errno);
        else
            *mapping = (struct mapping){bytes, (size_t)status.st_size};
    }
    if (descriptor >= 0)
        close(descriptor);
    return !cause || error_set(error, ERROR_INPUT, "cannot read %s: %s", path, cause);
}

void mapping_close(struct mapping *mapping)
{
    if (mapping->size)
        munmap((void *)mapping->bytes, mapping->size);
    *mapping = (struct mapping){0};
}

json_t *hash_json(struct hash hash)
{
    char hex[HASH_HEX_SIZE];
    hash_to_hex(hash, hex);
    return json_string(hex);
}

json_t *file_hash_json(const char *path)
{
    struct mapping file;
    struct error not_a_file;
    if (!mapping_open(path, &file, &not_a_file))
        return NULL;
    struct hash hash = hash_of(file.bytes, file.size);
    mapping_close(&file);
    return hash_json(hash);
}
