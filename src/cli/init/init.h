/* A first spec for a kernel, guessed from the text of its source. No compiler is involved. */
#pragma once

#include "base/snapshot.h"
#include "base/strbuf.h"

/* Whether a file's name ends as a kernel's does. */
bool init_takes(const char *path);

/* Appends the spec, which names the source `path_in_spec`. Every failure is an ERROR_INPUT. */
bool init_write_spec(struct snapshot *snapshot, const char *path, const char *path_in_spec,
                     struct strbuf *out, struct error *error);
