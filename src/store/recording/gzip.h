#pragma once

#include "base/strbuf.h"

bool gzip_has_magic(const char *bytes, size_t size);

/*
 * Appends what all the members hold, and fails once that is more than `limit` bytes. Data that only
 * ends early gives what came before, and sets `*cut_off`.
 */
bool gzip_expand(const char *bytes, size_t size, size_t limit, struct strbuf *out, bool *cut_off,
                 struct error *error);
