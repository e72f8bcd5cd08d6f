#include "tune/uncopied_files.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/input_files.h"

/* A file may be both a kernel's and data, and the kernels' are visited last. */
static void mark_data(const struct spec_file *file, void *data)
{
    json_object_set_new(data, file->name.written, json_boolean(file->use != FILE_OF_KERNEL));
}

static bool is_in_toolkit(const struct device_info *device, const char *path)
{
    bool is_in = false;
    char *folders = xstrdup(device->include_folders), *rest = folders;
    for (const char *folder; !is_in && (folder = strtok_r(rest, "\n", &rest));)
        is_in = path_lies_in(path, folder);
    free(folders);
    return is_in;
}

/* Whether the compiler no longer finds this header, and finds another of its name instead. */
static bool is_replaced(json_t *found, const json_t *then, const char *path,
                        const struct device_info *device)
{
    if (*path != '/' || json_object_get(found, path) || !path_is_file(path))
        return false;
    for (void *at = json_object_iter(found); at; at = json_object_iter_next(found, at))
        if (strcmp(path_last(json_object_iter_key(at)), path_last(path)) == 0 &&
            !json_object_get(then, json_object_iter_key(at)) &&
            !is_in_toolkit(device, json_object_iter_key(at)) &&
            !json_equal(json_object_iter_value(at), json_object_get(then, path)))
            return true;
    return false;
}

bool uncopied_files_are_same(const struct sources *sources, const json_t *then,
                             const struct device_info *device, struct error *error)
{
    json_auto_t *data = json_object();
    spec_visit_data_files(sources->spec, mark_data, data);
    for (void *at = json_object_iter((json_t *)then); at;
         at = json_object_iter_next((json_t *)then, at)) {
        const char *name = json_object_iter_key(at);
        if (json_is_true(json_object_get(data, name)) ||
            (*name == '/' && is_in_toolkit(device, name)))
            continue;
        json_auto_t *change = input_change(sources->spec->folder, then, name, true);
        if (change || is_replaced(sources->found_headers, then, name, device))
            return error_set(error, ERROR_INPUT, "%s has %s, and the database has no copy of it",
                             name, change ? "changed" : "given way to another");
    }
    return true;
}
