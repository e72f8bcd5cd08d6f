#include "store/recording/gzip.h"

#include <limits.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

enum { CHUNK = 1 << 16, GZIP_HEADER = 16 };

bool gzip_has_magic(const char *bytes, size_t size)
{
    return size >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0;
}

bool gzip_expand(const char *bytes, size_t size, size_t limit, struct strbuf *out, bool *cut_off,
                 struct error *error)
{
    z_stream stream = {.next_in = (const Bytef *)bytes,
                       .avail_in = size < UINT_MAX ? (uInt)size : UINT_MAX};
    int code = inflateInit2(&stream, MAX_WBITS + GZIP_HEADER);
    while (code == Z_OK && out->length <= limit) {
        stream.next_out = (Bytef *)strbuf_reserve(out, CHUNK);
        stream.avail_out = CHUNK;
        code = inflate(&stream, Z_NO_FLUSH);
        strbuf_set_length(out, out->length + CHUNK - stream.avail_out);
        if (code == Z_STREAM_END && gzip_has_magic((const char *)stream.next_in, stream.avail_in))
            code = inflateReset(&stream);
    }
    *cut_off = code == Z_BUF_ERROR;
    bool ok =
        out->length <= limit ||
        error_set(error, ERROR_INPUT, "it expands to more than the limit of %zu MiB", limit >> 20);
    if (ok && code != Z_STREAM_END && !*cut_off)
        ok = error_set(error, ERROR_INPUT, "the gzip data is damaged: %s",
                       stream.msg ? stream.msg : zError(code));
    inflateEnd(&stream);
    return ok;
}
