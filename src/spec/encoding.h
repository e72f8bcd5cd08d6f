/* The bytes of a spec, however an editor saved them, as one kind of text. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/*
 * Takes UTF-8 or UTF-16, with or without a byte order mark, and any line ending. Gives UTF-8 whose
 * only control characters are tabs and newlines, and which holds none of U+FDD0 to U+FDEF. On
 * failure `*text` is what came before the fault.
 */
bool encoding_decode(struct arena *arena, const char *bytes, size_t size, const char **text,
                     struct error *error);
