/* How text and JSON are written to a database. All of it is part of the file format. */
#pragma once

#include <jansson.h>

#include "base/hash.h"
#include "base/strbuf.h"

/* The bytes in the UTF-8 character that `text` starts with; 0 if it is malformed, or the NUL. */
size_t utf8_character_size(const char *text);

/* Appends `text` with U+FFFD in place of each byte that is not valid UTF-8. */
void encode_text(struct strbuf *out, const char *text);

/* Appends compact JSON, with keys in their order and reals in the fewest digits that are exact. */
void encode_json(struct strbuf *out, const json_t *json);

/* The same for any order of keys, and for 1, 1.0 and true. NULL counts as an empty object. */
struct hash encode_identity(const json_t *json);
