#include "base/input_files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"

static bool has_variable(const char *name)
{
    static const char *const VARIABLES[] = {HEADER_VARIABLES, LIBRARY_VARIABLES};
    for (size_t k = 0; *name == '$' && k < COUNT_OF(VARIABLES); k++)
        if (strncmp(name + 1, VARIABLES[k], strlen(VARIABLES[k])) == 0 &&
            name[1 + strlen(VARIABLES[k])] == '/')
            return true;
    return false;
}

/* A relative folder leads nowhere, as compilers run in a folder of their own. */
static json_t *hash_by_variable(const char *name)
{
    char *variable = xstrdup(name + 1), *file = strchr(variable, '/');
    *file++ = '\0';
    const char *value = getenv(variable);
    char *folders = xstrdup(value ? value : ""), *rest = folders;
    json_t *hash = NULL;
    for (const char *folder; !hash && (folder = strtok_r(rest, ":", &rest));) {
        char *path = path_join(folder, file);
        hash = *folder == '/' ? file_hash_json(path) : NULL;
        free(path);
    }
    free(folders);
    free(variable);
    return hash;
}

json_t *input_hash(const char *folder, const char *name)
{
    if (has_variable(name))
        return hash_by_variable(name);
    char *path = path_join(folder, name);
    json_t *hash = file_hash_json(path);
    free(path);
    return hash;
}

/* What a variable has offered is listed by its path too. */
static bool is_on_this_machine(const char *folder, const json_t *list, const json_t *hash)
{
    bool is_here = false;
    for (void *at = json_object_iter((json_t *)list); at && !is_here;
         at = json_object_iter_next((json_t *)list, at)) {
        char *path = path_join(folder, json_object_iter_key(at));
        is_here = json_equal(json_object_iter_value(at), hash) && path_is_file(path);
        free(path);
    }
    return is_here;
}

json_t *input_change(const char *folder, const json_t *list, const char *name, bool will_compile)
{
    const json_t *then = json_object_get(list, name);
    json_t *now = input_hash(folder, name);
    if (!now && will_compile && *name != '/' &&
        (!has_variable(name) || is_on_this_machine(folder, list, then)))
        now = json_string(FILE_IS_ABSENT);
    if (!json_equal(now, then))
        return now;
    json_decref(now);
    return NULL;
}

struct timespec input_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return now;
}

static bool is_before(struct timespec a, struct timespec b)
{
    return a.tv_sec == b.tv_sec ? a.tv_nsec < b.tv_nsec : a.tv_sec < b.tv_sec;
}

/* A stamp in the future is from a file server's clock, and says nothing. */
bool input_was_written_since(const char *folder, const char *name, struct timespec start)
{
    char *path = path_join(folder, name);
    struct stat status;
    bool was_written = stat(path, &status) == 0 && !is_before(status.st_ctim, start) &&
                       status.st_ctim.tv_sec <= input_clock().tv_sec + 1;
    free(path);
    return was_written;
}
