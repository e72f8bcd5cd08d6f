#include "cli/init/declaration.h"

/* Definitions may be circular, and each lookup reads the whole source. */
enum { LOOKUP_LIMIT = 32, FIELD_LIMIT = 64 };

static const char QUALIFIERS[] =
    "volatile restrict __restrict __restrict__ global __global private __private struct register "
    "__grid_constant__ static extern __shared__ inline typename std highp mediump lowp coherent "
    "readonly writeonly __read_only __write_only read_only write_only signed";
static const char ATTRIBUTES[] = "__attribute__ __align__ alignas layout";

struct reading {
    const struct unit *unit;
    struct tokens templates;
    int lookups;
};

bool looks_like_macro(const char *word)
{
    if (strncmp(word, "block_size", strlen("block_size")) == 0 ||
        strncmp(word, "tile_size", strlen("tile_size")) == 0)
        return true;
    return *word >= 'A' && *word <= 'Z' && !strpbrk(word, "abcdefghijklmnopqrstuvwxyz");
}

/* The spec's name for a type: GLSL's vec4 is float4, and OpenCL's int8 is int32x8. */
static const char *name_in_spec(const struct unit *unit, const char *name)
{
    for (const struct type_spelling *at = unit->language->spellings; at->stem; at++) {
        size_t length = strlen(at->stem);
        if (strncmp(name, at->stem, length) == 0 &&
            (at->widths ? word_in(name + length, at->widths) : !name[length]))
            return arena_printf(unit->arena, "%s%s", at->stem_in_spec, name + length);
    }
    return name;
}

static bool take_built_in(const struct unit *unit, const char *name, struct declaration *result)
{
    struct type type;
    struct error unknown;
    name = name_in_spec(unit, name);
    if (!type_name_is_known(name) ||
        !type_from_name(unit->arena, name, unit->layout, &type, &unknown))
        return false;
    result->type = name;
    result->size = type.size;
    result->is_number = type.lane_count == 1;
    result->is_integer = result->is_number && !number_is_real(type.lanes->number);
    return true;
}

static void read_type(struct reading *reading, struct tokens tokens, struct declaration *result);
static const char *read_struct(struct reading *reading, struct tokens body);

static void take_definition(struct reading *reading, struct tokens type, struct declaration *result)
{
    const struct token *brace = tokens_find(type, "{");
    if (token_is(type.begin, "enum"))
        take_built_in(reading->unit, "int", result);
    else if (!brace)
        read_type(reading, type, result);
    else if (!token_is(type.begin, "union"))
        result->type = read_struct(reading, token_inside(brace));
}

static bool take_named(struct reading *reading, const char *name, struct declaration *result)
{
    struct tokens code = reading->unit->code, statement;
    for (const struct token *token = code.begin; token < code.end; token++) {
        if (!word_in(token->text, "typedef using struct enum"))
            continue;
        tokens_split(&(struct tokens){token, code.end}, ";", &statement);
        if (token_is(token, "typedef") && token_is(statement.end - 1, name) &&
            !(token_is(token + 1, "struct") && token + 4 == statement.end &&
              token_is(token + 2, name))) {
            take_definition(reading, (struct tokens){token + 1, statement.end - 1}, result);
            return true;
        }
        const struct token *tag = token + 1;
        if (word_in(tag->text, ATTRIBUTES))
            tag = token_skip(tag + 1);
        if (token_is(token, "typedef") || !token_is(tag, name) || !word_in(tag[1].text, "{ ="))
            continue;
        statement.begin = token_is(token, "using") ? tag + 2 : token;
        take_definition(reading, statement, result);
        return true;
    }
    return false;
}

static void resolve(struct reading *reading, const char *name, struct declaration *result)
{
    const struct macro *macro = unit_macro(reading->unit, name);
    result->written = name;
    if (reading->lookups++ >= LOOKUP_LIMIT)
        return;
    if (tokens_find(reading->templates, name))
        take_built_in(reading->unit, "float", result);
    else if (macro)
        read_type(reading, macro->body, result);
    else if (!take_named(reading, name, result) && looks_like_macro(name))
        result->is_macro_type = true;
}

static void read_type(struct reading *reading, struct tokens tokens, struct declaration *result)
{
    const char *name = NULL;
    bool is_unsigned = false, after_star = false, unknown = false;
    for (const struct token *token = tokens.begin; token < tokens.end; token = token_skip(token)) {
        const struct macro *macro = unit_macro(reading->unit, token->text);
        if (token_is(token, "*")) {
            unknown |= result->is_pointer;
            result->is_pointer = after_star = true;
        } else if (word_in(token->text, "const constant __constant")) {
            result->is_const |= !after_star;
        } else if (word_in(token->text, "local __local")) {
            result->is_local = true;
        } else if (token_is(token, "unsigned")) {
            is_unsigned = true;
        } else if (token_is(token, "<")) {
            unknown = true;
        } else if (token->is_word && !after_star && !word_in(token->text, QUALIFIERS) &&
                   !word_in(token->text, ATTRIBUTES) && !(name && token_is(token, "int")) &&
                   !(macro && macro->body.begin >= macro->body.end)) {
            name = token->text;
        }
    }
    name = name ? name : "int";
    result->written = name;
    if (is_unsigned && word_in(name, "char short int long"))
        name = arena_printf(reading->unit->arena, "u%s", name);
    if (!unknown && !take_built_in(reading->unit, name, result))
        resolve(reading, name, result);
}

/* Cuts the name, and all after it, off the tokens. */
static struct declaration read_declarator(const struct unit *unit, struct tokens *tokens)
{
    struct declaration result = {.name = "argument"};
    const struct token *name = NULL, *token = tokens->begin;
    for (; token < tokens->end && !word_in(token->text, "= ["); token = token_skip(token))
        if (token->is_word && !word_in(token->text, ATTRIBUTES))
            name = token;
    if (token < tokens->end && token_is(token, "[")) {
        const struct macro *macro = unit_macro(unit, token[1].text);
        bool is_plain = token->span == 2 && !token_is(token_skip(token), "[") &&
                        token_integer(macro ? macro->body.begin : token + 1, &result.extent);
        result.extent = is_plain ? result.extent : -1;
    }
    if (name && !type_name_is_known(name->text)) {
        result.name = name->text;
        tokens->end = name;
    }
    return result;
}

struct declaration declaration_read(const struct unit *unit, struct tokens templates,
                                    struct tokens tokens)
{
    struct declaration result = read_declarator(unit, &tokens);
    read_type(&(struct reading){unit, templates, 0}, tokens, &result);
    return result;
}

static struct declaration *read_members(struct reading *reading, struct tokens body, size_t *count)
{
    struct declaration *members = NULL;
    struct tokens statement, part;
    *count = 0;
    while (tokens_split(&body, ";", &statement)) {
        struct tokens type = {0};
        while (*count <= FIELD_LIMIT && tokens_split(&statement, ",", &part)) {
            struct declaration member = read_declarator(reading->unit, &part);
            type = type.begin ? type : part;
            read_type(reading, type, &member);
            ARENA_PUSH(reading->unit->arena, members, *count, member);
        }
    }
    return members;
}

struct declaration *declaration_read_members(const struct unit *unit, struct tokens body,
                                             size_t *count)
{
    return read_members(&(struct reading){.unit = unit}, body, count);
}

static const char *read_struct(struct reading *reading, struct tokens body)
{
    size_t count, fields = 0;
    const struct declaration *members = read_members(reading, body, &count);
    struct strbuf text = {0};
    struct table names = {0};
    bool ok = count && count <= FIELD_LIMIT;
    for (const struct declaration *member = members; ok && member < members + count; member++) {
        ok = member->size && !member->is_pointer && member->extent >= 0;
        for (long k = 0; ok && (!k || k < member->extent); k++) {
            const char *name = member->extent
                                   ? arena_printf(reading->unit->arena, "%s_%ld", member->name, k)
                                   : member->name;
            ok = fields < FIELD_LIMIT && table_add(&names, hash_of_text(name), 0);
            strbuf_printf(&text, "%s%s: %s", fields++ ? ", " : "", name, member->type);
        }
    }
    const char *type = ok ? arena_printf(reading->unit->arena, "{struct: {%s}}", text.data) : NULL;
    strbuf_release(&text);
    table_release(&names);
    return type;
}

const char *declaration_struct(const struct unit *unit, struct tokens body)
{
    return read_struct(&(struct reading){.unit = unit}, body);
}
