#include "store/encode.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t utf8_character_size(const char *text)
{
    static const uint32_t LEAST[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return bytes[0] != 0;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    size_t size = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7fU >> size);
    for (size_t k = 1; k < size; k++) {
        if ((bytes[k] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[k] & 0x3f);
    }
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < LEAST[size] || code > 0x10ffff || surrogate ? 0 : size;
}

void encode_text(struct strbuf *out, const char *text)
{
    while (*text) {
        size_t valid = 0, size;
        while ((size = utf8_character_size(text + valid)))
            valid += size;
        strbuf_add(out, text, valid);
        text += valid;
        if (*text) {
            strbuf_puts(out, "\xef\xbf\xbd");
            text++;
        }
    }
}

static int append(const char *bytes, size_t size, void *out)
{
    strbuf_add(out, bytes, size);
    return 0;
}

static int exact_digits(double real)
{
    for (int digits = 15; digits < 17; digits++) {
        char text[32];
        snprintf(text, sizeof text, "%.*g", digits, real);
        if (strtod(text, NULL) == real)
            return digits;
    }
    return 17;
}

static void encode_scalar(struct strbuf *out, const json_t *json)
{
    int digits = json_is_real(json) ? exact_digits(json_real_value(json)) : 0;
    json_dump_callback(json, append, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits));
}

static void encode_object(struct strbuf *out, const json_t *object)
{
    const char *name, *separator = "";
    json_t *value;
    strbuf_putc(out, '{');
    json_object_foreach((json_t *)object, name, value)
    {
        json_t *key = json_string_nocheck(name);
        strbuf_puts(out, separator);
        encode_scalar(out, key);
        json_decref(key);
        strbuf_putc(out, ':');
        encode_json(out, value);
        separator = ",";
    }
    strbuf_putc(out, '}');
}

/* Jansson has one precision for a whole document, at which 0.1 is 0.10000000000000001. */
void encode_json(struct strbuf *out, const json_t *json)
{
    if (json_is_object(json)) {
        encode_object(out, json);
    } else if (json_is_array(json)) {
        strbuf_putc(out, '[');
        for (size_t k = 0; k < json_array_size(json); k++) {
            strbuf_puts(out, k ? "," : "");
            encode_json(out, json_array_get(json, k));
        }
        strbuf_putc(out, ']');
    } else {
        encode_scalar(out, json);
    }
}

/* A sum of its members' hashes, which no order changes. */
static struct hash object_identity(const json_t *object)
{
    struct hash sum = {0};
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)object, name, value)
    {
        struct hash member = encode_identity(value);
        hash_add_text(&member, name);
        sum.low += member.low;
        sum.high += member.high;
    }
    return sum;
}

static bool as_integer(const json_t *json, int64_t *integer)
{
    if (json_is_real(json)) {
        double real = json_real_value(json);
        if (real != trunc(real) || real < -0x1p63 || real >= 0x1p63)
            return false;
        *integer = (int64_t)real;
        return true;
    }
    *integer = json_is_integer(json) ? json_integer_value(json) : json_is_true(json);
    return json_is_integer(json) || json_is_boolean(json);
}

struct hash encode_identity(const json_t *json)
{
    struct hash hash = {0};
    int64_t integer;
    if (!json || json_is_object(json)) {
        hash.low = 'o';
        hash_add_hash(&hash, object_identity(json));
    } else if (as_integer(json, &integer)) {
        hash.low = 'i';
        hash_add_number(&hash, (uint64_t)integer);
    } else if (json_is_real(json)) {
        double real = json_real_value(json);
        hash.low = 'r';
        hash_add(&hash, &real, sizeof real);
    } else if (json_is_string(json)) {
        hash.low = 't';
        hash_add(&hash, json_string_value(json), json_string_length(json));
    } else if (json_is_array(json)) {
        hash.low = 'a';
        for (size_t k = 0; k < json_array_size(json); k++)
            hash_add_hash(&hash, encode_identity(json_array_get(json, k)));
    }
    return hash;
}
