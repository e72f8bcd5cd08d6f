/* The database's contents for other programs. The same results always give the same bytes. */
#pragma once

#include "report/best.h"

/* `format` may be NULL if the ending of `path`, which may be NULL too, tells it. */
const struct export_format *export_find_format(const char *format, const char *path,
                                               struct error *error);

/* `*empty` is set, and nothing written, if the filter leaves nothing that the format could show. */
bool export_write(struct store *store, const struct best_filter *filter,
                  const struct export_format *format, struct strbuf *out, bool *empty,
                  struct error *error);
