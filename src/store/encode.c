#include "store/encode.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
        hash_add_unordered(&sum, member);
    }
    return sum;
}

struct hash encode_identity(const json_t *json)
{
    struct hash hash = {0};
    if (!json || json_is_object(json)) {
        hash.low = 'o';
        hash_add_hash(&hash, object_identity(json));
    } else if (json_is_integer(json) || json_is_boolean(json)) {
        hash.low = 'i';
        hash_add_number(&hash, (uint64_t)json_integer_value(json) + json_is_true(json));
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

struct hash encode_config_key(const struct config *config)
{
    json_t *json = config_to_json(config);
    struct hash key = encode_identity(json);
    json_decref(json);
    return key;
}

/* Unlike a double, this holds any integer. */
static long double number_of(const json_t *json)
{
    return json_is_integer(json) ? (long double)json_integer_value(json)
                                 : json_real_value(json) + json_is_true(json);
}

int encode_compare(const json_t *a, const json_t *b)
{
    if (json_is_string(a) && json_is_string(b))
        return strcmp(json_string_value(a), json_string_value(b));
    if (json_is_string(a) || json_is_string(b))
        return json_is_string(a) ? 1 : -1;
    int order = 0;
    for (void *at = json_object_iter((json_t *)a); at && !order;
         at = json_object_iter_next((json_t *)a, at))
        order = encode_compare(json_object_iter_value(at),
                               json_object_get(b, json_object_iter_key(at)));
    for (size_t k = 0; !order && k < json_array_size(a); k++)
        order = encode_compare(json_array_get(a, k), json_array_get(b, k));
    order = order ? order : (number_of(a) > number_of(b)) - (number_of(a) < number_of(b));
    return order ? order : json_is_real(b) - json_is_real(a);
}

int encode_compare_configs(const struct config *a, const struct config *b)
{
    int order = 0;
    for (size_t k = 0; !order && k < a->count; k++) {
        json_t *ours = value_to_json(a->items[k].value),
               *theirs = value_to_json(config_get_at(b, k, a->items[k].name));
        order = encode_compare(ours, theirs);
        json_decref(ours);
        json_decref(theirs);
    }
    return order;
}
