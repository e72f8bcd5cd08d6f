#include "spec/encoding.h"

#include <stdint.h>

#include <string.h>

#include "base/utf8.h"

enum { BYTE_ORDER_MARK = 0xfeff };

struct decoder {
    const unsigned char *at, *end;
    enum { UTF8, UTF16_LITTLE, UTF16_BIG } encoding;
};

static bool take_utf8(struct decoder *decoder, uint32_t *code)
{
    size_t size =
        utf8_decode((const char *)decoder->at, (size_t)(decoder->end - decoder->at), code);
    decoder->at += size;
    return size;
}

static bool take_unit(struct decoder *decoder, uint32_t *unit)
{
    if (decoder->end - decoder->at < 2)
        return false;
    bool big = decoder->encoding == UTF16_BIG;
    *unit = (uint32_t)decoder->at[!big] << 8 | decoder->at[big];
    decoder->at += 2;
    return true;
}

static bool take_utf16(struct decoder *decoder, uint32_t *code)
{
    uint32_t low;
    if (!take_unit(decoder, code))
        return false;
    if (utf8_can_encode(*code))
        return true;
    if (*code >= 0xdc00 || !take_unit(decoder, &low) || low < 0xdc00 || low > 0xdfff)
        return false;
    *code = 0x10000 + ((*code - 0xd800) << 10) + (low - 0xdc00);
    return true;
}

/* YAML breaks lines at U+0085, U+2028 and U+2029, where editors do not. */
static bool is_printable(uint32_t code)
{
    return code == '\t' || code == '\n' ||
           !(code < ' ' || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029 ||
             (code >= 0xfdd0 && code <= 0xfdef) || code == 0xfffe || code == 0xffff);
}

static bool decode(struct decoder decoder, struct strbuf *out, struct error *error)
{
    for (uint32_t code = 0, previous = 0; decoder.at < decoder.end; previous = code) {
        if (!(decoder.encoding == UTF8 ? take_utf8 : take_utf16)(&decoder, &code))
            return error_set(error, ERROR_INPUT, "this is not valid %s; save the file as UTF-8",
                             decoder.encoding == UTF8 ? "UTF-8" : "UTF-16");
        bool starts_line = !out->length || out->data[out->length - 1] == '\n';
        if ((code == BYTE_ORDER_MARK && starts_line) || (code == '\n' && previous == '\r'))
            continue;
        if (code == 0)
            return error_set(error, ERROR_INPUT, "a NUL character; a spec is UTF-8 or UTF-16 text");
        if (code != '\r' && !is_printable(code))
            return error_set(error, ERROR_INPUT, "the control character U+%04X is not allowed",
                             (unsigned)code);
        utf8_add(out, code == '\r' ? '\n' : code);
    }
    return true;
}

bool encoding_decode(struct arena *arena, const char *bytes, size_t size, const char **text,
                     struct error *error)
{
    const unsigned char *start = (const unsigned char *)bytes;
    struct decoder decoder = {start, start + size, UTF8};
    if (size >= 2 && (memcmp(start, "\xff\xfe", 2) == 0 || (start[0] && !start[1])))
        decoder.encoding = UTF16_LITTLE;
    else if (size >= 2 && (memcmp(start, "\xfe\xff", 2) == 0 || (!start[0] && start[1])))
        decoder.encoding = UTF16_BIG;
    struct strbuf out = {0};
    bool decoded = decode(decoder, &out, error);
    *text = arena_take_text(arena, &out);
    return decoded;
}
