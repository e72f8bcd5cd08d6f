#include "measure/worker/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "measure/worker/protocol.h"

/* Each subfolder has its share of the limit, so that making room reads few entries. */
enum { SUBFOLDERS = 32, DEFAULT_MEGABYTES = 1024 };

static size_t subfolder_limit(void)
{
    const char *text = getenv("KTUNE_CACHE_MB");
    char *end = NULL;
    double megabytes = text ? strtod(text, &end) : 0;
    if (!text || end == text || !(megabytes >= 0 && megabytes < 1e9))
        megabytes = DEFAULT_MEGABYTES;
    return (size_t)(megabytes * (1 << 20) / SUBFOLDERS);
}

/* NULL if there is to be no cache. */
static char *entry_path(struct hash key)
{
    static const struct {
        const char *variable, *below;
    } ROOTS[] = {{"KTUNE_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/ktune"}, {"HOME", "/.cache/ktune"}};
    /* An entry is a message, and what a back end packs into a binary may differ by version. */
    hash_add_text(&key, KTUNE_VERSION " " PROTOCOL_VERSION);
    char name[HASH_HEX_SIZE];
    hash_to_hex(key, name);
    for (size_t k = 0; k < COUNT_OF(ROOTS) && subfolder_limit() > 0; k++) {
        const char *root = getenv(ROOTS[k].variable);
        if (root && *root)
            return xasprintf("%s%s/programs-%02u/%s", root, ROOTS[k].below,
                             (unsigned)(key.low % SUBFOLDERS), name);
    }
    return NULL;
}

/* An entry ends in the hash of the rest, since a power cut can leave a renamed file incomplete. */
bool cache_get(struct hash key, struct strbuf *contents)
{
    char *path = entry_path(key);
    struct error miss;
    struct hash check;
    bool found = path && file_read(path, subfolder_limit(), contents, &miss) &&
                 contents->length >= sizeof check;
    if (found) {
        memcpy(&check, contents->data + contents->length - sizeof check, sizeof check);
        strbuf_set_length(contents, contents->length - sizeof check);
        found = hash_equal(check, hash_of(contents->data, contents->length));
    }
    if (found)
        utimensat(AT_FDCWD, path, NULL, 0);
    else
        strbuf_set_length(contents, 0);
    free(path);
    return found;
}

struct entry {
    char *name;
    size_t size;
    double used;
};

static int newest_first(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return (a->used < b->used) - (a->used > b->used);
}

static void trim(const char *subfolder)
{
    DIR *folder = opendir(subfolder);
    if (!folder)
        return;
    struct entry *entries = NULL;
    size_t count = 0, kept = 0, limit = subfolder_limit();
    for (const struct dirent *found; (found = readdir(folder));) {
        struct stat status;
        if (fstatat(dirfd(folder), found->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        struct entry entry = {xstrdup(found->d_name), (size_t)status.st_size,
                              (double)status.st_mtim.tv_sec +
                                  1e-9 * (double)status.st_mtim.tv_nsec};
        ARRAY_PUSH(entries, count, entry);
    }
    if (count)
        qsort(entries, count, sizeof *entries, newest_first);
    for (size_t k = 0; k < count; k++) {
        kept += entries[k].size;
        if (kept > limit)
            unlinkat(dirfd(folder), entries[k].name, 0);
        free(entries[k].name);
    }
    free(entries);
    closedir(folder);
}

void cache_put(struct hash key, const struct strbuf *contents)
{
    char *path = entry_path(key);
    if (!path)
        return;
    char *subfolder = path_folder(path);
    struct hash check = hash_of(contents->data, contents->length);
    struct strbuf entry = {0};
    strbuf_add(&entry, contents->data, contents->length);
    strbuf_add(&entry, &check, sizeof check);
    struct error ignored;
    if (entry.length <= subfolder_limit() && folder_make(subfolder, &ignored) &&
        file_write(path, entry.data, entry.length, &ignored))
        trim(subfolder);
    strbuf_release(&entry);
    free(subfolder);
    free(path);
}
