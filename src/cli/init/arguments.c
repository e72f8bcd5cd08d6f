/* The sizes, contents and values of a kernel's arguments, from how it uses them. */
#include "cli/init/draft.h"

/* The value of each size, by how many multiply to give a buffer's. */
static const char *const SIZES[] = {"2**20", "2**20", "512", "128", "32", "16", "4"};

void arguments_follow_uses(struct draft *draft, struct formal *formal)
{
    struct amount length = amount_of_number(0);
    bool has_alias = false;
    for (const struct token *word = draft->used.code.begin; word < draft->used.code.end; word++) {
        bool is_declared =
            (word[-1].is_word && !word_in(word[-1].text, "return else")) ||
            (token_is(word - 1, "}") && token_is(word + 1, ";")) ||
            (token_is(word - 1, "*") && word[-2].is_word && word_in(word[1].text, ", )"));
        if (!token_is(word, formal->parameter.name) || word_in(word[-1].text, ". ->") ||
            is_declared)
            continue;
        const struct token *next = word + 1, *before = word - 1 - token_is(word - 1, "&"), *end;
        while (token_is(next, "."))
            next += 2;
        struct amount index = amount_of_number(1);
        if (word_in(next->text, "[ + +=")) {
            index = amount_read(draft, next + 1, false, &end);
            index.is_doubtful |= token_is(next, "[") && end != next + next->span;
            formal->reads_next |= token_is(end - 2, "+") && token_is(end - 1, "1");
            index.numerator += !index.count && !index.varies; /* x[3] is the fourth */
        } else {
            index.is_doubtful = !token_is(word - 1, "*") && !token_is(next, "->");
        }
        bool is_alias = word_in(next->text, "+ +=") || before != word - 1;
        has_alias |= is_alias;
        /* A pointer that moves by a fixed step may do so any number of times. */
        if (is_alias && !index.varies)
            index = (struct amount){1, 1, .is_doubtful = true};
        length = amount_larger(length, index);
        next = token_is(next, "[") ? token_skip(next) : next;
        bool is_assigned = token_is(next, "=");
        formal->accumulates |= token_is(before, "(") && strncmp(before[-1].text, "atom", 4) == 0;
        formal->is_written |= is_assigned;
        formal->is_read |= !is_assigned;
    }
    length.is_doubtful |=
        !length.numerator || (has_alias && !formal->accumulates && !amount_degree(length));
    if (formal->parameter.kind == PARAMETER_LOCAL && length.is_doubtful)
        length =
            amount_larger(length, amount_times(amount_times(draft->block[0], draft->block[1], 1),
                                               draft->block[2], 1));
    formal->length = length;
}

/* As in `for (int j = 0; j < n; j++)`, which every thread runs in full. */
static bool loops_over_a_size(struct draft *draft)
{
    for (const struct token *token = draft->used.code.begin; token < draft->used.code.end; token++)
        if (token_is(token, "<") && token_is(token - 3, "0") && token_is(token - 2, ";") &&
            amount_degree(amount_read(draft, token + 1, false, NULL)))
            return true;
    return false;
}

void arguments_infer(struct draft *draft)
{
    struct formal *end = draft->formals + draft->formal_count;
    struct amount whole =
        amount_times(amount_times(draft->extents[0], draft->extents[1], 1), draft->extents[2], 1);
    const char *texts = amount_text(draft, whole, true);
    for (struct formal *formal = draft->formals; formal < end; formal++) {
        formal->length = amount_of_number(1);
        if (formal->parameter.kind != PARAMETER_SCALAR && !formal->is_single)
            arguments_follow_uses(draft, formal);
        whole = amount_larger(whole, formal->length);
    }
    /* A buffer whose indices cannot be followed gets the most that another may need. */
    for (EACH_VARIABLE(draft, variable))
        if (amount_degree(whole) < 2 && !amount_power(whole, variable->name) &&
            variable->may_be_size)
            whole = amount_times(whole, amount_of_name(variable->name, SIZE_WEIGHT), 1);
    size_t degree = 0;
    for (struct formal *formal = draft->formals; formal < end; formal++) {
        if (formal->length.is_doubtful && formal->parameter.kind == PARAMETER_BUFFER)
            formal->length = amount_larger(formal->length, whole);
        /* A parameter that widens the elements, as to float4, leaves as many numbers. */
        for (EACH_VARIABLE(draft, variable))
            if (variable_sets_types(draft, variable) &&
                amount_power(formal->length, variable->name) < 0)
                formal->length = amount_times(formal->length, amount_of_name(variable->name, 1), 1);
        if (formal->parameter.kind == PARAMETER_IMAGE)
            formal->length = amount_times(draft->extents[0], draft->extents[1], 1);
        draft_append(draft, &texts, " ", amount_text(draft, formal->length, true));
        if ((size_t)amount_degree(formal->length) > degree)
            degree = (size_t)amount_degree(formal->length);
    }
    for (int k = 0; k < DIMENSIONS; k++)
        draft_append(draft, &texts, " ", amount_text(draft, draft->grid[k], true));
    for (EACH_VARIABLE(draft, variable))
        if (variable->role == ROLE_SCALAR &&
            (variable->may_be_size || draft_mentions(draft, texts, variable->name)))
            variable->role = ROLE_PROBLEM;
    draft->size = SIZES[degree < COUNT_OF(SIZES) ? degree : COUNT_OF(SIZES) - 1];
    /* Some devices take only 65535 blocks. */
    if (degree < 2 &&
        (amount_weight(draft->block[0]) < 32 || amount_weight(draft->grid[0]) > SIZE_WEIGHT / 17))
        draft->size = "2**15";
    if (degree < 2 && loops_over_a_size(draft))
        draft->size = "4096";
}

/* A scalar that is only ever added is an offset. */
static const char *scalar_value(struct draft *draft, const struct variable *variable)
{
    if (variable && variable->role == ROLE_PROBLEM)
        return variable->name;
    if (variable && variable->axis >= 0)
        return amount_text(draft, draft->block[variable->axis], true);
    for (const struct token *word = draft->used.code.begin; variable && word < draft->used.code.end;
         word++)
        if (token_is(word, variable->written) &&
            (word_in(word[-1].text, "+ += [") || token_is(word + 1, "+")))
            return "0";
    return "1";
}

static struct variable *variable_of(struct draft *draft, const struct formal *formal)
{
    struct variable *variable = variable_find(draft, formal->parameter.name);
    return variable && variable->origin == FROM_ARGUMENT ? variable : NULL;
}

static const char *describe_buffer(struct draft *draft, const struct formal *formal)
{
    struct element element = formal->parameter.element;
    struct amount length = formal->length;
    if (!formal->type && element.size)
        length = amount_times(length, amount_of_number((long)element.size), 1);
    const char *size = amount_text(draft, length, true), *values = NULL;
    if (formal->parameter.kind == PARAMETER_LOCAL)
        return DRAFT_TEXT(draft, ", local: %s", size);
    for (size_t k = 0; formal->is_single && formal->type && k < formal->member_count; k++)
        draft_append(draft, &values, ", ",
                     scalar_value(draft, variable_of(draft, &formal->members[k])));
    const char *fill = values ? DRAFT_TEXT(draft, ", fill: [%s]", values)
                       : formal->accumulates || !formal->type   ? ", fill: 0"
                       : formal->is_read || !formal->is_written ? ", fill: random"
                                                                : "";
    if (formal->parameter.kind != PARAMETER_IMAGE)
        return DRAFT_TEXT(
            draft, ", size: %s%s%s", size,
            formal->reads_next && !formal->is_written && !length.is_doubtful ? " + 1" : "", fill);
    for (unsigned k = 0; k < (formal->parameter.dimensions ? formal->parameter.dimensions : 2); k++)
        draft_append(draft, &values, ", ", amount_text(draft, draft->extents[k], true));
    return DRAFT_TEXT(draft, ", image: [%s]%s%s", values,
                      formal->is_normalized ? ", normalized: true" : "", fill);
}

static void write_argument(struct draft *draft, const struct formal *formal, struct strbuf *out)
{
    enum parameter_kind kind = formal->parameter.kind;
    struct variable *variable = kind == PARAMETER_SCALAR ? variable_of(draft, formal) : NULL;
    if (variable && !table_add(&draft->names, hash_of(&variable, sizeof(void *)), 0))
        variable = NULL; /* a later number of a shader's vector */
    const char *name = variable ? variable->name : draft_unique_name(draft, formal->parameter.name);
    const char *type = formal->type ? formal->type : "uint8", *rest = "", *comment = NULL;
    if (kind == PARAMETER_SAMPLER) {
        draft_write(out, "set how it samples",
                    "  %s: {sampler: {filter: nearest, address: clamp, normalized: false}}", name);
        return;
    }
    if (kind != PARAMETER_SCALAR) {
        rest = describe_buffer(draft, formal);
        comment = formal->is_single            ? "set the values"
                  : kind == PARAMETER_IMAGE    ? "check the type of a pixel"
                  : formal->length.is_doubtful ? "a guess: the source does not show its size"
                                               : NULL;
    } else if (!variable || variable->role != ROLE_PROBLEM) {
        rest = DRAFT_TEXT(draft, ", value: %s", formal->type ? scalar_value(draft, variable) : "0");
        comment = variable && variable->axis >= 0 ? NULL : "set the value";
        if (!formal->type)
            type = DRAFT_TEXT(draft, "{struct: {bytes: \"uint8[%zu]\"}}",
                              formal->parameter.element.size);
    }
    draft_write(out, formal->type ? comment : "bytes: the compiler does not tell its members",
                "  %s: {type: %s%s}", name, type, rest);
}

void arguments_write(struct draft *draft, struct strbuf *out)
{
    if (draft->formal_count)
        draft_write(out, "check each size, in elements", "arguments:");
    for (size_t k = 0; k < draft->formal_count; k++)
        write_argument(draft, &draft->formals[k], out);
}
