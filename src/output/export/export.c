#include "output/export/export.h"

#include <string.h>

#include "base/suggest.h"

static const struct export_format FORMATS[] = {
    {"header", {".h", ".hh", ".hpp", ".cuh"}, SCOPE_EXPORTED_WINNERS, export_header},
    {"defines", {NULL}, SCOPE_EXPORTED_WINNERS, export_defines},
    {"json", {".json"}, SCOPE_EXPORTED_WINNERS, export_json},
    {"csv", {".csv"}, SCOPE_EXPORTED_ROWS, export_csv},
    {"t4", {NULL}, SCOPE_EXPORTED_ROWS, export_t4},
};

static bool implies(const char *path, const struct export_format *format)
{
    const char *ending = path ? strrchr(path, '.') : NULL;
    for (size_t k = 0; ending && k < COUNT_OF(format->endings) && format->endings[k]; k++)
        if (strcmp(ending, format->endings[k]) == 0)
            return true;
    return false;
}

const struct export_format *export_find_format(const char *format, const char *path,
                                               struct error *error)
{
    struct suggestion suggestion = {.typed = format ? format : ""};
    for (const struct export_format *each = FORMATS; each < FORMATS + COUNT_OF(FORMATS); each++) {
        if (format ? strcmp(format, each->name) == 0 : implies(path, each))
            return each;
        suggestion_offer(&suggestion, each->name);
    }
    error_set(error, ERROR_INPUT, "export needs --format header, defines, json, csv or t4%s",
              suggestion_hint(&suggestion));
    return NULL;
}

static bool require_same(const char *kind, const char *first, const char *other, const char *advice,
                         struct error *error)
{
    return strcmp(first, other) == 0 ||
           error_set(error, ERROR_INPUT,
                     "this format holds one %s, and there are results for '%s' and '%s'; %s", kind,
                     first, other, advice);
}

bool export_require_one(const struct result *results, size_t count, bool one_device,
                        struct error *error)
{
    const struct heading *first = &results->heading;
    bool ok = true;
    for (size_t k = 1; ok && k < count; k++)
        ok = require_same("name", first->name, results[k].heading.name, "name its spec", error);
    for (size_t k = 1; ok && one_device && k < count; k++)
        ok = require_same("backend", first->backend, results[k].heading.backend,
                          "pick one with --backend", error);
    for (size_t k = 1; ok && one_device && k < count; k++)
        ok = require_same("device", first->device, results[k].heading.device,
                          "pick one with --device", error);
    return ok;
}
