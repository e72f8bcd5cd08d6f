#include "device/opencl/text.h"

#include <stdlib.h>

#include "base/c_tokens.h"

/* Each lookup reads the whole source, and definitions may be circular. */
enum { LOOKUP_LIMIT = 16 };

struct resolution {
    struct arena arena;
    const char *source;
    struct tokens tokens; /* of the source; scanned at the first lookup */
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

static bool resolve_built_in(struct resolution *result, const char *name, bool is_unsigned)
{
    for (size_t k = 0; k < COUNT_OF(BUILT_IN); k++) {
        size_t length = strlen(BUILT_IN[k].name);
        if (strncmp(name, BUILT_IN[k].name, length) != 0 ||
            (name[length] && !word_in(name + length, "2 3 4 8 16")))
            continue;
        add_candidate(result, is_unsigned ? BUILT_IN[k].as_unsigned : BUILT_IN[k].number,
                      name[length] ? strtoul(name + length, NULL, 10) : 1);
        return true;
    }
    return false;
}

static void resolve_name(struct resolution *result, const char *name);

static void resolve_type(struct resolution *result, struct tokens type)
{
    const char *name = NULL;
    for (const struct token *token = type.begin; token < type.end; token++)
        if (!word_in(token->text, "unsigned signed const")) {
            result->unknown |= name != NULL;
            name = token->text;
        }
    name = name ? name : "int";
    if (!result->unknown && !resolve_built_in(result, name, tokens_find(type, "unsigned")))
        resolve_name(result, name);
}

/* Only `typedef TYPE name;` can be followed. The members of a struct are passed over. */
static void read_typedef(struct resolution *result, const struct token *first, const char *name)
{
    first += token_is(first, "const");
    for (const struct token *token = first; token < result->tokens.end && !token_is(token, ";");
         token = token_is(token, "{") ? token_skip(token) : token + 1) {
        if (token == first || !token_is(token, name))
            continue;
        if (token_is(token + 1, ";"))
            resolve_type(result, (struct tokens){first, token});
        else
            result->unknown = true;
    }
}

static void resolve_name(struct resolution *result, const char *name)
{
    unsigned before = result->found;
    if (!result->lookups)
        result->tokens = tokens_scan(&result->arena, result->source);
    result->unknown |= ++result->lookups > LOOKUP_LIMIT;
    for (const struct token *token = result->tokens.begin;
         token < result->tokens.end && !result->unknown; token++) {
        if (token_is(token, "typedef"))
            read_typedef(result, token + 1, name);
        else if (token_is(token, "define") && token_is(token + 1, name))
            resolve_type(result, (struct tokens){token + 2, tokens_to_line_end(token).end});
    }
    result->unknown |= result->found == before;
}

void opencl_describe_scalar(const char *source, struct kernel_parameter *parameter)
{
    struct resolution result = {.source = source};
    resolve_type(&result, tokens_scan(&result.arena, parameter->type_name));
    arena_release(&result.arena);
    if (result.unknown)
        return;
    parameter->number_known = true;
    parameter->number = result.number;
    parameter->size = result.size;
}
