#include "measure/worker/disk_cache.h"

#include <fcntl.h>
#include <fts.h>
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
bool disk_cache_get(struct hash key, struct strbuf *contents)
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

static int newest_first(const FTSENT **left, const FTSENT **right)
{
    struct timespec a = (*left)->fts_statp->st_mtim, b = (*right)->fts_statp->st_mtim;
    return a.tv_sec == b.tv_sec ? (int)(b.tv_nsec - a.tv_nsec) : a.tv_sec < b.tv_sec ? 1 : -1;
}

static void trim(char *subfolder)
{
    FTS *walk = fts_open((char *[]){subfolder, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR,
                         newest_first);
    size_t kept = 0, limit = subfolder_limit();
    for (const FTSENT *entry; walk && (entry = fts_read(walk));)
        if (entry->fts_info == FTS_F && entry->fts_level == 1 &&
            (kept += (size_t)entry->fts_statp->st_size) > limit)
            unlink(entry->fts_path);
    if (walk)
        fts_close(walk);
}

void disk_cache_put(struct hash key, struct strbuf *contents)
{
    char *path = entry_path(key);
    if (!path)
        return;
    char *subfolder = path_folder(path);
    struct hash check = hash_of(contents->data, contents->length);
    strbuf_add(contents, &check, sizeof check);
    struct error ignored;
    if (contents->length <= subfolder_limit() && folder_make(subfolder, &ignored) &&
        file_write(path, contents->data, contents->length, &ignored))
        trim(subfolder);
    strbuf_set_length(contents, contents->length - sizeof check);
    free(subfolder);
    free(path);
}
