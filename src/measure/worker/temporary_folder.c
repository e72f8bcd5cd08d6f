#include "measure/worker/temporary_folder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"

static char *own_path;
static bool is_made;

static char *path_for(uint64_t key)
{
    const char *parent = getenv("TMPDIR");
    return xasprintf("%s/ktune-%016" PRIx64, parent && *parent == '/' ? parent : "/tmp", key);
}

void temporary_folder_set_key(uint64_t key)
{
    own_path = path_for(key);
}

const char *temporary_folder_get(struct error *error)
{
    /* One that is there at the first call is someone else's. A cleaner may remove ours later. */
    if (mkdir(own_path, S_IRWXU) == 0 || (is_made && errno == EEXIST)) {
        is_made = true;
        return own_path;
    }
    error_format(error, ERROR_MACHINE, "cannot make the folder %s: %s", own_path, strerror(errno));
    return NULL;
}

void temporary_folder_remove(uint64_t key)
{
    char *path = path_for(key);
    folder_remove(path);
    free(path);
}
