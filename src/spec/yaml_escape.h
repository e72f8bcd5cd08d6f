/*
 * Keeps YAML from taking expressions apart. YAML would split `[min(a, b)]` at the comma, stop at
 * the bracket of `{fill: x[i]}`, and read `!A` as a tag and `[1] + [2]` as a list with junk after
 * it. So each character of a plain scalar that YAML would act on is swapped for a Unicode
 * noncharacter before parsing, and back afterwards. Lines and columns stay as they were.
 */
#pragma once

#include "base/strbuf.h"

/* `text` is as encoding_decode() gives it. On failure, `*error_offset` is the byte at fault. */
bool yaml_escape(const char *text, struct strbuf *out, size_t *error_offset, struct error *error);

/* Restores a parsed scalar, in place. */
void yaml_unescape(char *text);
