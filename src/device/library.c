#include "device/library.h"

#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

bool library_load(const char *const *files, const struct library_symbol *symbols, size_t count,
                  void *functions, struct error *error)
{
    void *library = dlopen(*files, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        error_format(error, ERROR_MACHINE, "%s", dlerror());
    while (!library && *++files)
        library = dlopen(*files, RTLD_LAZY | RTLD_LOCAL);
    for (size_t k = 0; library && k < count; k++) {
        void *address = dlsym(library, symbols[k].name);
        if (!address && !symbols[k].optional)
            return error_set(error, ERROR_MACHINE, "%s is too old: it lacks %s", *files,
                             symbols[k].name);
        memcpy((char *)functions + symbols[k].offset, &address, sizeof address);
    }
    return library;
}

const char *library_path(struct arena *arena, const void *member)
{
    void *address;
    memcpy(&address, member, sizeof address);
    Dl_info found;
    char *path = arena_alloc(arena, PATH_MAX, 1);
    return dladdr(address, &found) && realpath(found.dli_fname, path) ? path : "/";
}

const char *library_folder(struct arena *arena, const void *member)
{
    return dirname(arena_strdup(arena, library_path(arena, member)));
}
