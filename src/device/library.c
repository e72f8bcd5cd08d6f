#include "device/library.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static bool find_symbols(void *library, const char *file, const struct library_symbol *symbols,
                         size_t count, char *functions, struct error *error)
{
    for (size_t k = 0; k < count; k++) {
        void *address = dlsym(library, symbols[k].name);
        if (!address && !symbols[k].optional)
            return error_set(error, ERROR_MACHINE, "%s is too old: it lacks %s", file,
                             symbols[k].name);
        memcpy(functions + symbols[k].offset, &address, sizeof address);
    }
    return true;
}

bool library_load(const char *const *files, const struct library_symbol *symbols, size_t count,
                  void *functions, struct error *error)
{
    for (const char *const *file = files; *file; file++) {
        void *library = dlopen(*file, RTLD_LAZY | RTLD_LOCAL);
        if (library)
            return find_symbols(library, *file, symbols, count, functions, error);
        if (file == files)
            error_format(error, ERROR_MACHINE, "%s", dlerror());
    }
    return false;
}

char *library_path(const void *member)
{
    void *address;
    memcpy(&address, member, sizeof address);
    Dl_info found;
    return dladdr(address, &found) ? realpath(found.dli_fname, NULL) : NULL;
}
