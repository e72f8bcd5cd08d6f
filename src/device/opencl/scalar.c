#include "device/opencl/scalar.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Each lookup reads the whole source, and definitions may be circular. */
enum { LOOKUP_LIMIT = 16 };

struct token {
    const char *text;
    size_t length; /* 0 at the end */
};

struct resolution {
    const char *source;
    unsigned lookups, found;
    bool unknown; /* one of the definitions could not be followed */
    size_t size;  /* 0 if they differ */
    enum number number;
};

static const struct {
    const char *name;
    enum number number, as_unsigned;
} BUILT_IN[] = {
    {"char", NUMBER_INT8, NUMBER_UINT8},      {"uchar", NUMBER_UINT8, NUMBER_UINT8},
    {"short", NUMBER_INT16, NUMBER_UINT16},   {"ushort", NUMBER_UINT16, NUMBER_UINT16},
    {"int", NUMBER_INT32, NUMBER_UINT32},     {"uint", NUMBER_UINT32, NUMBER_UINT32},
    {"long", NUMBER_INT64, NUMBER_UINT64},    {"ulong", NUMBER_UINT64, NUMBER_UINT64},
    {"half", NUMBER_HALF, NUMBER_HALF},       {"float", NUMBER_FLOAT, NUMBER_FLOAT},
    {"double", NUMBER_DOUBLE, NUMBER_DOUBLE},
};

static const char *skip_blank(const char *text)
{
    for (;;) {
        if (isspace((unsigned char)*text)) {
            text++;
        } else if (strncmp(text, "//", 2) == 0) {
            text += strcspn(text, "\n");
        } else if (strncmp(text, "/*", 2) == 0) {
            const char *end = strstr(text + 2, "*/");
            text = end ? end + 2 : text + strlen(text);
        } else {
            return text;
        }
    }
}

static struct token token_at(const char *text)
{
    struct token token = {skip_blank(text), 0};
    while (isalnum((unsigned char)token.text[token.length]) || token.text[token.length] == '_')
        token.length++;
    if (*token.text == '"')
        token.length = 1 + strcspn(token.text + 1, "\"\n");
    if (*token.text == '"' ? token.text[token.length] == '"' : !token.length && *token.text)
        token.length++;
    return token;
}

static struct token token_after(struct token token)
{
    return token_at(token.text + token.length);
}

static bool token_equal(struct token a, struct token b)
{
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

static bool token_is(struct token token, const char *word)
{
    return token_equal(token, (struct token){word, strlen(word)});
}

static void add_candidate(struct resolution *result, enum number number, size_t lanes)
{
    size_t size = number_info(number)->size * (lanes == 3 ? 4 : lanes);
    if (result->found++ == 0) {
        result->number = number;
        result->size = size;
    }
    bool real = number_is_real(number);
    if (real != number_is_real(result->number))
        result->unknown = true;
    if (size != result->size || (real && number != result->number))
        result->size = 0;
}

static bool resolve_built_in(struct resolution *result, struct token name, bool is_unsigned)
{
    for (size_t k = 0; k < COUNT_OF(BUILT_IN); k++) {
        size_t length = strlen(BUILT_IN[k].name);
        if (name.length < length || memcmp(name.text, BUILT_IN[k].name, length) != 0 ||
            strspn(name.text + length, "0123456789") != name.length - length)
            continue;
        size_t lanes = length == name.length ? 1 : strtoul(name.text + length, NULL, 10);
        bool is_vector = lanes == 2 || lanes == 3 || lanes == 4 || lanes == 8 || lanes == 16;
        if (!is_vector && length != name.length)
            return false;
        add_candidate(result, is_unsigned ? BUILT_IN[k].as_unsigned : BUILT_IN[k].number, lanes);
        return true;
    }
    return false;
}

static void resolve_name(struct resolution *result, struct token name);

/* The type that is spelled from `token` up to `end`. */
static void resolve_type(struct resolution *result, struct token token, const char *end)
{
    struct token name = {NULL, 0};
    bool is_unsigned = false;
    for (; token.length && token.text < end; token = token_after(token)) {
        if (token_is(token, "unsigned"))
            is_unsigned = true;
        else if (token_is(token, "const") || token_is(token, "signed"))
            continue;
        else if (name.text)
            result->unknown = true;
        else
            name = token;
    }
    if (!name.text)
        name = token_at("int");
    if (!result->unknown && !resolve_built_in(result, name, is_unsigned))
        resolve_name(result, name);
}

static void read_typedef(struct resolution *result, struct token first, struct token name)
{
    int depth = 0;
    if (token_is(first, "const"))
        first = token_after(first);
    for (struct token token = first; token.length; token = token_after(token)) {
        depth += token_is(token, "{") - token_is(token, "}");
        if (depth == 0 && token_is(token, ";"))
            return;
        if (depth || token.text == first.text || !token_equal(token, name))
            continue;
        struct token next = token_after(token);
        if (token_is(next, ";"))
            resolve_type(result, first, token.text);
        else
            result->unknown = true;
    }
}

static void resolve_name(struct resolution *result, struct token name)
{
    unsigned before = result->found;
    if (++result->lookups > LOOKUP_LIMIT)
        result->unknown = true;
    for (struct token token = token_at(result->source), next; token.length && !result->unknown;
         token = next) {
        next = token_after(token);
        if (token_is(token, "typedef"))
            read_typedef(result, next, name);
        else if (token_is(token, "define") && token_equal(next, name))
            resolve_type(result, token_after(next), next.text + strcspn(next.text, "\n"));
    }
    if (result->found == before)
        result->unknown = true;
}

void opencl_describe_scalar(const char *source, struct kernel_parameter *parameter)
{
    struct resolution result = {.source = source};
    const char *name = parameter->type_name;
    resolve_type(&result, token_at(name), name + strlen(name));
    if (result.unknown)
        return;
    parameter->number_known = true;
    parameter->number = result.number;
    parameter->size = result.size;
}
