#include "base/utf8.h"

enum { LONGEST_CHARACTER = 4, REPLACEMENT_CHARACTER = 0xfffd };

bool utf8_can_encode(uint32_t code)
{
    return code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
}

static unsigned continuations_for(uint32_t code)
{
    return (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
}

void utf8_add(struct strbuf *out, uint32_t code)
{
    static const unsigned char FIRST[] = {0, 0xc0, 0xe0, 0xf0};
    unsigned more = continuations_for(code);
    strbuf_putc(out, (char)(FIRST[more] | code >> 6 * more));
    while (more--)
        strbuf_putc(out, (char)(0x80 | (code >> 6 * more & 0x3f)));
}

size_t utf8_decode(const char *bytes, size_t room, uint32_t *code)
{
    unsigned first = *code = (unsigned char)bytes[0];
    if (first < 0x80)
        return 1;
    unsigned more = (first >= 0xc0) + (first >= 0xe0) + (first >= 0xf0);
    if (!more || more >= room || first >= 0xf8)
        return 0;
    *code &= 0x3fu >> more;
    for (unsigned k = 1; k <= more; k++) {
        if (!utf8_is_continuation(bytes[k]))
            return 0;
        *code = *code << 6 | (bytes[k] & 0x3f);
    }
    return continuations_for(*code) == more && utf8_can_encode(*code) ? more + 1 : 0;
}

size_t utf8_cut(const char *text, size_t length)
{
    while (length && utf8_is_continuation(text[length]))
        length--;
    return length;
}

void utf8_add_mended(struct strbuf *out, const char *text)
{
    while (*text) {
        size_t valid = 0, size;
        uint32_t code;
        while (text[valid] && (size = utf8_decode(text + valid, LONGEST_CHARACTER, &code)))
            valid += size;
        strbuf_add(out, text, valid);
        text += valid;
        if (*text) {
            utf8_add(out, REPLACEMENT_CHARACTER);
            text++;
        }
    }
}
