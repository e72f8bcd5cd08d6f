/* UTF-8. Overlong forms, surrogates and what lies past U+10FFFF are malformed. */
#pragma once

#include <stdint.h>

#include "base/strbuf.h"

/* A byte that is not the first of its character. */
static inline bool utf8_is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

bool utf8_can_encode(uint32_t code);
void utf8_add(struct strbuf *out, uint32_t code);

/* The size of the first character, a NUL included; 0 if it is malformed or exceeds `room` > 0. */
size_t utf8_decode(const char *bytes, size_t room, uint32_t *code);

/* The greatest length up to `length` at which no character is cut in two. It reads that byte. */
size_t utf8_cut(const char *text, size_t length);

/* Appends `text` with U+FFFD in place of each byte that is malformed. */
void utf8_add_mended(struct strbuf *out, const char *text);
