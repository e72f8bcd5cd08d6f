/* Text files, however an editor or a spreadsheet saved them. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/*
 * Takes UTF-8 or UTF-16, with or without a byte order mark, and any line ending. Gives UTF-8 whose
 * only control characters are tabs and newlines, and which holds none of U+FDD0 to U+FDEF.
 * `nul_message` is the error for a NUL. On failure `*text` is what came before the fault.
 */
bool encoding_decode(struct arena *arena, const char *bytes, size_t size, const char *nul_message,
                     const char **text, struct error *error);

/*
 * A copy without a UTF-8 byte order mark, in which each CRLF or CR is a newline; the caller frees
 * it. Other bytes stay, because compilers accept a source whose comments are in any encoding.
 */
char *encoding_plain_lines(const char *text) NEVER_NULL;
