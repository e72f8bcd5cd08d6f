#include "output/export/export.h"

#include <string.h>

#include "base/suggest.h"
#include "output/export/formats.h"
#include "store/survey.h"

static const struct export_format FORMATS[] = {
    {"header", {".h", ".hh", ".hpp", ".cuh"}, true, write_header},
    {"defines", {NULL}, true, write_defines},
    {"json", {".json"}, true, write_json},
    {"csv", {".csv"}, false, write_csv},
    {"t4", {NULL}, false, write_t4},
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

bool export_write(const struct selection *selection, const struct export_format *format,
                  struct strbuf *out, struct strbuf *notes, bool *empty, struct error *error)
{
    struct subjects subjects;
    struct strbuf text = {0};
    bool ok = subjects_read(selection, format->of_winners, &subjects, error);
    subjects.notes = notes;
    *empty = !subjects.count;
    ok = ok && (*empty || format->write(&subjects, &text, error));
    if (ok)
        strbuf_add(out, text.data, text.length);
    strbuf_release(&text);
    subjects_release(&subjects);
    return ok;
}
