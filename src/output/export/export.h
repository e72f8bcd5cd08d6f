/* The database's contents for other programs. The same results always give the same bytes. */
#pragma once

#include "output/printer.h"

struct export_format {
    const char *name;
    const char *endings[4]; /* of files that imply it */
    enum result_scope scope;
    print_results *print; /* given at least one result */
};

print_results export_header, export_embedded_header, export_defines, export_json, export_csv,
    export_t4;

/* `format` may be NULL if the ending of `path`, which may be NULL too, tells it. */
const struct export_format *export_find_format(const char *format, const char *path,
                                               struct error *error);

/*
 * The results again, in `arena`. Where --set leaves a list of problems, a dispatch has one for each
 * of those in place of its variants: that of the variant which it picks, moved to that problem.
 */
const struct result *export_at_set_problems(struct arena *arena, const struct result *results,
                                            size_t *count);

/* For a format that has no room for several names or, with `one_device`, for several devices. */
bool export_require_one(const struct result *results, size_t count, bool one_device,
                        struct error *error);
