/* Which macros are left for a tuner to set, and what values they may plausibly take. */
#include "base/data/type.h"
#include "cli/init/draft.h"

enum { MACRO_LIMIT = 64 };

/* How the languages' own macros start, up to their first underscore. */
static const char BUILT_IN[] =
    "CLK CL CUDA CUDART CU GL KT FLT DBL HALF FP INT UINT LONG ULONG LLONG ULLONG SHRT USHRT CHAR "
    "UCHAR SCHAR INT32 UINT32 INT64 UINT64 HUGE NULL NAN INFINITY MAXFLOAT VULKAN TRUE FALSE";
static const char OPERATORS[] = "== != < > <= >= % * / + -";
/* What follows the M_ of a mathematical constant. */
static const char MATHEMATICAL[] = "PI E SQRT2 SQRT1 LN2 LN10 LOG2E LOG10E 1 2";

static bool starts_with_part(const char *word, const char *parts)
{
    char first[16] = {0};
    size_t length = strcspn(word, "_");
    return length < sizeof first && word_in(memcpy(first, word, length), parts);
}

static bool is_built_in(const char *word)
{
    if (strncmp(word, "M_", 2) == 0)
        return starts_with_part(word + 2, MATHEMATICAL);
    return starts_with_part(word, BUILT_IN) || strcmp(word, "SIZE_MAX") == 0;
}

/* Whether the word is used as a type, as in `T x` or `const T *x`. */
static bool names_type(const struct token *token)
{
    return (token[1].is_word && !token_is(token + 1, "in")) ||
           (token_is(token + 1, "*") && (word_in(token[2].text, ") __restrict__ restrict const") ||
                                         word_in(token[-1].text, "const global __global")));
}

/* Whether this use shows that the word is no macro, but a variable, function, member or type. */
static bool is_declaration(const struct token *token)
{
    if (word_in(token[-1].text, ". -> :: struct class typename enum union namespace") ||
        word_in(token[1].text, "= [ ( . -> :: {"))
        return true;
    if (names_type(token) || token_is(token + 1, "*"))
        return false;
    if (token_is(token - 1, "*"))
        return type_name_is_known(token[-2].text);
    return token_is(token - 1, "}") ||
           (token[-1].is_word && !word_in(token[-1].text, "return case else"));
}

static void mark_declared(struct table *declared, struct tokens tokens)
{
    bool in_list = false; /* as in `int M, N;` */
    for (const struct token *token = tokens.begin; token < tokens.end; token++) {
        const struct token *brace =
            token_is(token, "enum") ? tokens_find((struct tokens){token, token + 6}, "{ ;") : NULL;
        for (size_t k = 1; brace && k < brace->span; k++)
            if (brace[k].is_word && word_in(brace[k - 1].text, "{ ,")) /* an enumerator */
                table_put(declared, hash_of_text(brace[k].text), 0);
        if (!token->is_word) {
            in_list &= token_is(token, ",");
            continue;
        }
        in_list = is_declaration(token) || (in_list && word_in(token[1].text, ", ;"));
        if (in_list)
            table_put(declared, hash_of_text(token->text), 0);
    }
}

struct draft_parameter *parameters_find(const struct draft *draft, const char *written)
{
    for (size_t k = 0; k < draft->parameter_count; k++)
        if (draft->parameters[k]->written && strcmp(draft->parameters[k]->written, written) == 0)
            return draft->parameters[k];
    return NULL;
}

/* False unless the value is one integer or boolean, perhaps in brackets. */
static bool read_source_value(struct tokens value, long *source_value)
{
    if (value.begin + 3 == value.end && value.begin->span == 2)
        value = token_inside(value.begin);
    if (value.begin >= value.end || value.begin + 1 != value.end)
        return false;
    *source_value = token_is(value.begin, "true");
    return word_in(value.begin->text, "true false") || token_integer(value.begin, source_value);
}

struct draft_parameter *parameters_add(struct draft *draft, const char *name, const char *written,
                                       struct tokens value)
{
    struct draft_parameter *parameter = arena_alloc(draft->unit->arena, 1, sizeof *parameter);
    *parameter =
        (struct draft_parameter){.name = draft_unique_name(draft, name), .written = written};
    if (!value.begin || !read_source_value(value, &parameter->source_value))
        parameter->source_value = -1;
    parameter->is_switch = name_has_part(name, "use enable with has is do") ||
                           (value.begin && word_in(value.begin->text, "true false"));
    ARENA_PUSH(draft->unit->arena, draft->parameters, draft->parameter_count, parameter);
    return parameter;
}

static bool is_argument_type(const struct draft *draft, const char *word)
{
    for (size_t k = 0; k < draft->kernel_count; k++)
        for (size_t at = 0; at < draft->kernels[k].formal_count; at++) {
            const struct declaration *declaration = &draft->kernels[k].formals[at].declaration;
            if (declaration->is_macro_type && strcmp(declaration->written, word) == 0)
                return true;
        }
    return false;
}

static void add_macro(struct draft *draft, const struct token *token, struct tokens value,
                      bool in_condition)
{
    bool is_type = !value.begin &&
                   (is_argument_type(draft, token->text) || (!in_condition && names_type(token)));
    if (!is_type && !value.begin && !in_condition && name_is_size(token->text) &&
        !draft->has_size_argument) {
        draft_add_size(draft, token->text, true);
        return;
    }
    struct draft_parameter *parameter = parameters_add(draft, token->text, token->text, value);
    parameter->is_macro = true;
    parameter->text = is_type ? "float" : NULL;
    const struct token *tested = tokens_find(draft->unit->conditions, token->text);
    parameter->is_switch |=
        tested && !word_in(tested[1].text, OPERATORS) && !word_in(tested[-1].text, OPERATORS);
}

static void add_macros(struct draft *draft, struct table *declared, struct tokens tokens,
                       bool in_condition)
{
    for (const struct token *token = tokens.begin; token < tokens.end; token++) {
        if (!token->is_word || draft->parameter_count + draft->size_count >= MACRO_LIMIT ||
            parameters_find(draft, token->text) || draft_find_size(draft, token->text))
            continue;
        const struct macro *macro = unit_macro(draft->unit, token->text);
        long source_value;
        if (macro && macro->is_default && read_source_value(macro->body, &source_value))
            add_macro(draft, token, macro->body, in_condition);
        else if (!macro && looks_like_macro(token->text) && !is_built_in(token->text) &&
                 !table_get(declared, hash_of_text(token->text), NULL))
            add_macro(draft, token, (struct tokens){0}, in_condition);
    }
}

static void add_macros_of_device_code(struct draft *draft, struct table *declared)
{
    struct tokens rest = draft->unit->code;
    for (const struct token *token = rest.begin; token < rest.end; token++) {
        if (opens_host_function(draft->unit, token)) {
            draft->has_host_code = true;
            add_macros(draft, declared, (struct tokens){rest.begin, token}, false);
            rest.begin = token + token->span;
        }
        if (token_is(token - 1, ")"))
            token += token->span;
    }
    add_macros(draft, declared, rest, false);
}

void parameters_from_macros(struct draft *draft)
{
    const struct unit *unit = draft->unit;
    struct table declared = {0};
    mark_declared(&declared, unit->code);
    mark_declared(&declared, unit->directives);
    for (size_t k = 0; k < draft->kernel_count; k++)
        for (size_t at = 0; at < draft->kernels[k].formal_count; at++) {
            const struct declaration *declaration = &draft->kernels[k].formals[at].declaration;
            table_put(&declared, hash_of_text(declaration->name), 0);
            draft->has_size_argument |= declares_size(&draft->kernels[k], declaration);
        }
    add_macros_of_device_code(draft, &declared);
    add_macros(draft, &declared, unit->directives, false);
    add_macros(draft, &declared, unit->conditions, true);
    table_release(&declared);
}

/* The values are `low`, and its doublings up to `high`; 0 is followed by 1. */
static void plausible_range(const struct draft_parameter *parameter, long *low, long *high)
{
    static const long BLOCKS[DIMENSIONS][DIMENSIONS][2] = {
        {{32, 512}}, {{8, 32}, {2, 16}}, {{8, 32}, {2, 8}, {1, 4}}};
    *low = 1;
    *high = 8;
    if (parameter->block_rank) {
        *low = BLOCKS[parameter->block_rank - 1][parameter->dimension][0];
        *high = BLOCKS[parameter->block_rank - 1][parameter->dimension][1];
        while (parameter->most && *high > 1 && *high > parameter->most)
            *high /= 2;
        *low = *low < *high ? *low : *high;
    } else if (parameter->source_value == 0 ||
               (parameter->is_switch && parameter->source_value <= 1)) {
        *low = 0;
        *high = 1;
    } else if (parameter->source_value > 2) {
        *low = parameter->source_value % 2 ? parameter->source_value : parameter->source_value / 2;
        *high = parameter->source_value * 2;
    }
}

struct entry parameter_entry(struct draft *draft, const struct draft_parameter *parameter)
{
    const char *values = parameter->text;
    long low, high, source_value = parameter->source_value;
    plausible_range(parameter, &low, &high);
    for (long value = low; !parameter->text && (value <= high || source_value >= 0);) {
        long next =
            source_value >= 0 && (source_value <= value || value > high) ? source_value : value;
        draft_append(draft, &values, ", ", DRAFT_TEXT(draft, "%ld", next));
        source_value = next == source_value ? -1 : source_value;
        value = next != value ? value : value ? 2 * value : 1;
    }
    const char *rest = parameter->source_value > low
                           ? DRAFT_TEXT(draft, ", default: %ld", parameter->source_value)
                           : "";
    if (!parameter->is_macro)
        rest = DRAFT_TEXT(draft, "%s, define: false", rest);
    values = DRAFT_TEXT(draft, *rest ? "{values: [%s]%s}" : "[%s]%s", values, rest);
    return (struct entry){parameter->name, values, NULL};
}
