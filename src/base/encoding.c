#include "base/encoding.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"

enum { BYTE_ORDER_MARK = 0xfeff };

char *encoding_plain_lines(const char *text)
{
    char *plain = xstrdup(text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0));
    char *out = plain + strcspn(plain, "\r");
    for (const char *at = out; *at; at++)
        if (*at != '\r' || at[1] != '\n')
            *out++ = (char)(*at == '\r' ? '\n' : *at);
    *out = '\0';
    return plain;
}

/* YAML's rule: a text starts with a byte order mark or with an ASCII character. */
static const char *encoding_of(const char *bytes, size_t size)
{
    if (size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || (bytes[0] && !bytes[1])))
        return "UTF-16LE";
    if (size >= 2 && (memcmp(bytes, "\xfe\xff", 2) == 0 || (!bytes[0] && bytes[1])))
        return "UTF-16BE";
    return "UTF-8";
}

static bool refuse_malformed(const char *encoding, struct error *error)
{
    return error_set(error, ERROR_INPUT, "this is not valid %.6s; save the file as UTF-8",
                     encoding);
}

/* Appends as much as is valid. */
static bool convert(const char *bytes, size_t size, struct strbuf *out, struct error *error)
{
    const char *encoding = encoding_of(bytes, size);
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return error_set(error, ERROR_MACHINE, "this system's iconv cannot read %s", encoding);
    size_t room = size + size / 2; /* two bytes of UTF-16 become at most three */
    char *end = strbuf_reserve(out, room);
    iconv(converter, (char **)&bytes, &size, &end, &room);
    iconv_close(converter);
    strbuf_set_length(out, (size_t)(end - out->data));
    return !size || refuse_malformed(encoding, error);
}

/* YAML breaks lines at U+0085, U+2028 and U+2029, where editors do not. */
static bool is_printable(uint32_t code)
{
    return code == '\t' || code == '\n' ||
           !(code < ' ' || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029 ||
             (code >= 0xfdd0 && code <= 0xfdef) || code == 0xfffe || code == 0xffff);
}

/*
 * Ends the text at the first character that is not allowed. Drops a byte order mark at the start
 * of any line, which is where joining two files leaves one.
 */
static bool check_characters(char *text, struct error *error)
{
    char *out = text;
    bool ok = true;
    for (const char *at = text, *end = at + strlen(at); ok && at < end;) {
        uint32_t code = (unsigned char)*at;
        size_t size = code < 0x80 ? 1 : utf8_decode(at, (size_t)(end - at), &code);
        if (!size)
            ok = refuse_malformed("UTF-8", error); /* iconv lets code points past U+10FFFF by */
        else if (!is_printable(code))
            ok = error_set(error, ERROR_INPUT, "the control character U+%04X is not allowed",
                           (unsigned)code);
        else if (code == BYTE_ORDER_MARK && (out == text || out[-1] == '\n'))
            at += size;
        else
            while (size--)
                *out++ = *at++;
    }
    *out = '\0';
    return ok;
}

bool encoding_decode(struct arena *arena, const char *bytes, size_t size, const char *nul_message,
                     const char **text, struct error *error)
{
    /* Each step sees only what precedes the last one's fault, so the first fault is reported. */
    struct strbuf utf8 = {0};
    bool ok = convert(bytes, size, &utf8, error);
    if (strlen(strbuf_text(&utf8)) < utf8.length)
        ok = error_set(error, ERROR_INPUT, "%s", nul_message);
    char *plain = encoding_plain_lines(strbuf_text(&utf8));
    strbuf_release(&utf8);
    ok &= check_characters(plain, error);
    *text = arena_strdup(arena, plain);
    free(plain);
    return ok;
}
