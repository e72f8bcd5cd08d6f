/* The database's contents for other programs. The same results always give the same bytes. */
#pragma once

#include "output/export/subjects.h"

struct export_format {
    const char *name;
    const char *endings[4]; /* of files that imply it */
    bool of_winners;        /* else of every configuration */
    bool (*write)(const struct subjects *subjects, struct strbuf *out, struct error *error);
};

/* `format` may be NULL if the ending of `path`, which may be NULL too, tells it. */
const struct export_format *export_find_format(const char *format, const char *path,
                                               struct error *error);

/* `*empty` is set, and nothing written, if the selection has nothing that the format could show. */
bool export_write(const struct selection *selection, const struct export_format *format,
                  struct strbuf *out, struct strbuf *notes, bool *empty, struct error *error);
