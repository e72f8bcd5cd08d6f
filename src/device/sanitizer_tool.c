#include "device/sanitizer_tool.h"

#include <string.h>

#include "base/file.h"

const char *const *sanitizer_keep_list(struct arena *arena, const char *const *list)
{
    size_t count = 0;
    while (list[count])
        count++;
    return arena_copy(arena, list, (count + 1) * sizeof *list);
}

const char *sanitizer_find_file(struct arena *arena, const char *folders, const char *const *names)
{
    char *rest = arena_strdup(arena, folders ? folders : "");
    for (const char *folder; (folder = strtok_r(rest, ":\n", &rest));)
        for (const char *const *name = names; *name; name++) {
            const char *path = arena_printf(arena, "%s/%s", folder, *name);
            if (path_is_file(path))
                return path;
        }
    return NULL;
}
