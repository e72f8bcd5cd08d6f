/* The database's contents for other programs. The same results always give the same bytes. */
#pragma once

#include "report/best.h"
#include "spec/spec.h"

/* `format` may be NULL if the ending of `path`, which may be NULL too, tells it. */
const struct export_format *export_find_format(const char *format, const char *path,
                                               struct error *error);

/*
 * `*empty` is set, and nothing written, if the filter leaves nothing that the format could show.
 * `present` is the spec that the user named, or NULL; it bears only on the `warnings`, which are
 * lines, the last without its newline.
 */
bool export_write(struct store *store, const struct best_filter *filter, const struct spec *present,
                  const struct export_format *format, struct strbuf *out, struct strbuf *warnings,
                  bool *empty, struct error *error);
