#include "cli/init/amount.h"

#include <math.h>

#include "base/characters.h"
#include "cli/init/draft.h"

/* Definitions may be circular, and each lookup reads back through the source. */
enum { DEPTH_LIMIT = 32, STEPS_OF_A_PART = 50, NUMBER_LIMIT = INT32_MAX };
enum { TEXT_LIMIT = 100 };

static const struct amount UNKNOWN = {1, 1, .varies = true, .is_doubtful = true};

static const struct position {
    const char *words;
    bool has_grid, has_block, varies;
} POSITIONS[] = {
    {"get_global_id gl_GlobalInvocationID", true, true, true},
    {"get_group_id gl_WorkGroupID blockIdx", true, false, true},
    {"get_local_id gl_LocalInvocationID threadIdx", false, true, true},
    {"get_global_size", true, true, false},
    {"get_num_groups gl_NumWorkGroups gridDim", true, false, false},
    {"get_local_size gl_WorkGroupSize blockDim", false, true, false},
};

struct amount amount_of_number(long number)
{
    return (struct amount){number, .denominator = 1};
}

struct amount amount_of_name(const char *text, double weight)
{
    return (struct amount){1, 1, {{text, weight, 1}}, .count = 1};
}

struct amount amount_times(struct amount a, struct amount b, int power)
{
    a.numerator *= power > 0 ? b.numerator : b.denominator;
    a.denominator *= power > 0 ? b.denominator : b.numerator;
    a.varies |= b.varies;
    a.is_doubtful |= b.is_doubtful;
    long common = a.denominator;
    for (long other = a.numerator, rest; other; common = other, other = rest)
        rest = common % other;
    if (!a.denominator || (a.numerator /= common) > NUMBER_LIMIT ||
        (a.denominator /= common) > NUMBER_LIMIT)
        return UNKNOWN;
    for (const struct factor *factor = b.factors; factor < b.factors + b.count; factor++) {
        size_t at = 0;
        while (at < a.count && strcmp(a.factors[at].text, factor->text) != 0)
            at++;
        if (at == FACTOR_LIMIT)
            return UNKNOWN;
        if (at == a.count)
            a.factors[a.count++] = (struct factor){factor->text, factor->weight, 0};
        a.factors[at].power += power * factor->power;
        if (a.factors[at].power * a.factors[at].power > FACTOR_LIMIT)
            return UNKNOWN;
        if (!a.factors[at].power)
            memmove(&a.factors[at], &a.factors[at + 1], (--a.count - at) * sizeof *a.factors);
    }
    return a;
}

double amount_weight(struct amount amount)
{
    double weight = (double)amount.numerator / (double)amount.denominator;
    for (size_t k = 0; k < amount.count; k++)
        weight *= pow(amount.factors[k].weight, amount.factors[k].power);
    return weight;
}

int amount_degree(struct amount amount)
{
    return (int)lround(fmin(log(fmax(amount_weight(amount), 1)) / log(SIZE_WEIGHT), FACTOR_LIMIT));
}

int amount_power(struct amount amount, const char *text)
{
    for (size_t k = 0; k < amount.count; k++)
        if (strcmp(amount.factors[k].text, text) == 0)
            return amount.factors[k].power;
    return 0;
}

struct amount amount_larger(struct amount a, struct amount b)
{
    struct amount larger = amount_weight(b) > amount_weight(a) * 1.001 ? b : a;
    larger.varies = a.varies || b.varies;
    larger.is_doubtful = a.is_doubtful || b.is_doubtful;
    return larger;
}

const char *amount_text(struct draft *draft, struct amount amount, bool is_whole)
{
    const char *sides[2] = {0};
    for (const struct factor *factor = amount.factors; factor < amount.factors + amount.count;
         factor++)
        for (int k = 0; k < factor->power || k < -factor->power; k++)
            draft_append(draft, &sides[factor->power < 0], " * ", factor->text);
    if (amount.numerator != 1 || !sides[0])
        draft_append(draft, &sides[0], " * ", DRAFT_TEXT(draft, "%ld", amount.numerator));
    if (amount.denominator != 1)
        draft_append(draft, &sides[1], " * ", DRAFT_TEXT(draft, "%ld", amount.denominator));
    if (!sides[1])
        return sides[0];
    return is_whole ? DRAFT_TEXT(draft, "ceil_div(%s, %s)", sides[0], sides[1])
                    : DRAFT_TEXT(draft, strchr(sides[1], '*') ? "%s / (%s)" : "%s / %s", sides[0],
                                 sides[1]);
}

struct cursor {
    struct draft *draft;
    const struct token *token;
    int depth;
    int axis; /* which part of a vector is wanted, as by the `y` of `p.y`; or -1 */
};

static struct amount read_sum(struct cursor *cursor);

static struct amount read_at(const struct cursor *outer, const struct token *first, int axis)
{
    return read_sum(&(struct cursor){outer->draft, first, outer->depth + 1, axis});
}

static const struct position *position_named(const struct token *word)
{
    for (size_t k = 0; word->is_word && k < COUNT_OF(POSITIONS); k++)
        if (word_in(word->text, POSITIONS[k].words))
            return &POSITIONS[k];
    return NULL;
}

void amount_note_ranks(struct draft *draft, const struct token *word)
{
    const struct position *position = position_named(word);
    int rank = word_in(word[2].text, "2 z xyz") ? 3 : 1 + word_in(word[2].text, "1 y xy");
    if (position && position->has_grid && position->varies && rank > draft->grid_rank)
        draft->grid_rank = rank;
    if (position && position->has_block && rank > draft->block_rank)
        draft->block_rank = rank;
}

/* What the variable was last set to, in a scope that is still open. A loop's also has its limit. */
static bool read_variable(const struct cursor *cursor, const struct token *word, int axis,
                          struct amount *amount)
{
    const struct token *token = word - 1;
    for (int closed = 0; *token->text && cursor->draft->steps++ < STEP_LIMIT; token--) {
        closed += token_is(token, "}") - (closed && token_is(token, "{"));
        if (closed || !token_is(token, word->text) || !token_is(token + 1, "="))
            continue;
        struct cursor value = {cursor->draft, token + 2, cursor->depth + 1, axis};
        *amount = read_sum(&value);
        if (!word_in(value.token->text, ", ; )"))
            *amount = amount_larger(*amount, UNKNOWN);
        if (token_is(value.token, ";") && token_is(value.token + 1, word->text) &&
            word_in(value.token[2].text, "< <= !=")) {
            *amount = amount_larger(read_at(cursor, value.token + 3, -1), *amount);
            amount->varies = true;
        }
        return true;
    }
    return false;
}

static struct amount read_name(struct cursor *cursor, const struct token *word)
{
    struct draft *draft = cursor->draft;
    const struct position *position = position_named(word);
    int axis = cursor->axis;
    bool is_part = token_is(word + 1, ".") && word_in(word[2].text, "x y z");
    if (is_part || (position && token_is(word + 1, "(")))
        axis = word_in(word[2].text, "2 z") ? 2 : word_in(word[2].text, "1 y");
    else if (token_is(word + 1, ".") && word[2].is_word && !position)
        word += 2; /* a member of a shader's block */
    for (cursor->token = word + 1; word_in(cursor->token->text, ". -> :: ( [");)
        cursor->token = cursor->token->span ? token_skip(cursor->token) : cursor->token + 2;
    struct amount amount = amount_of_number(1);
    if (position && axis >= 0) {
        amount = position->has_grid ? draft->grid[axis] : amount;
        amount = position->has_block ? amount_times(amount, draft->block[axis], 1) : amount;
        amount.varies = position->varies;
        amount.is_doubtful = false;
        return amount;
    }
    /* A conversion such as int(x) or ivec2(p), and min(a, b), are at most their first argument. */
    if (token_is(word + 1, "(") &&
        (type_name_is_known(word->text) || word_in(word->text, "min ivec2 ivec3 uvec2 uvec3")))
        return read_at(cursor, word + 2, axis);
    if (cursor->token != word + (is_part ? 3 : 1))
        return UNKNOWN;
    const struct variable *variable = variable_find(draft, word->text);
    struct tokens macro = unit_macro(&draft->unit, word->text);
    if (!variable && macro.begin < macro.end)
        return read_at(cursor, macro.begin, axis);
    if ((!variable || variable->origin == FROM_ARGUMENT) &&
        read_variable(cursor, word, axis, &amount))
        return amount;
    if (!variable || variable->role == ROLE_TYPE || variable->role == ROLE_DEFINE)
        return UNKNOWN;
    if (variable->origin == FROM_ARGUMENT && variable->axis >= 0)
        return draft->block[variable->axis];
    double weight = variable->given > 0 ? (double)variable->given : variable->axis >= 0 ? 32 : 4;
    if (variable->role != ROLE_PARAMETER && variable->given < 0)
        weight = variable->may_be_size ? SIZE_WEIGHT : SIZE_WEIGHT / 2;
    return amount_of_name(variable->name, weight);
}

static struct amount read_part(struct cursor *cursor)
{
    const struct token *token = cursor->token;
    while (token_is(token, "(") && token->span &&
           (is_word_part(*token_skip(token)->text) || token_is(token_skip(token), "(")))
        token = token_skip(token); /* a cast */
    if (token_is(token, "static_cast") && *(token = tokens_in_angles(token + 1).end)->text)
        token++;
    cursor->token = token;
    if (!is_word_part(*token->text) && !token_is(token, "("))
        return UNKNOWN;
    cursor->token = token_skip(token);
    long number;
    if (cursor->depth > DEPTH_LIMIT || (cursor->draft->steps += STEPS_OF_A_PART) > STEP_LIMIT)
        return UNKNOWN;
    if (token_integer(token, &number) || word_in(token->text, "true false"))
        return amount_of_number(token->is_word ? token_is(token, "true") : number);
    if (token->is_word)
        return read_name(cursor, token);
    struct cursor inner = {cursor->draft, token + 1, cursor->depth + 1, cursor->axis};
    struct amount amount = token->span ? read_sum(&inner) : UNKNOWN;
    return inner.token == token + token->span ? amount : UNKNOWN;
}

static bool is_number(struct amount amount)
{
    return !amount.count && !amount.varies && amount.denominator == 1;
}

static struct amount read_term(struct cursor *cursor)
{
    struct amount a = read_part(cursor);
    while (word_in(cursor->token->text, "* / %")) {
        char operation = *cursor->token++->text;
        struct amount b = read_part(cursor);
        if (operation != '*' && is_number(a) && is_number(b) && b.numerator)
            a.numerator = operation == '/' ? a.numerator / b.numerator : a.numerator % b.numerator;
        else if (operation == '%')
            a = amount_times(b, (struct amount){1, 1, .varies = true}, 1);
        else
            a = amount_times(a, b, operation == '*' ? 1 : -1);
    }
    return a;
}

static struct amount read_sum(struct cursor *cursor)
{
    struct draft *draft = cursor->draft;
    struct amount a = read_term(cursor);
    while (word_in(cursor->token->text, "+ -")) {
        const char *sign = cursor->token++->text;
        struct amount b = read_term(cursor);
        long sum = a.numerator + (*sign == '+' ? b.numerator : -b.numerator);
        if (is_number(a) && is_number(b))
            a = sum >= 0 && sum <= NUMBER_LIMIT ? amount_of_number(sum) : UNKNOWN;
        else if (*sign == '-')
            a.varies |= b.varies;
        else if (amount_degree(a) && amount_weight(a) < GRID_WEIGHT &&
                 amount_weight(a) == amount_weight(b))
            a = amount_times(amount_larger(a, b), amount_of_number(2),
                             1); /* all sizes start equal */
        else if (a.varies || b.varies || !a.numerator || !b.numerator || amount_degree(a) ||
                 amount_degree(b) || strlen(amount_text(draft, a, true)) > TEXT_LIMIT ||
                 strlen(amount_text(draft, b, true)) > TEXT_LIMIT)
            a = amount_larger(a, b);
        else
            a = amount_of_name(DRAFT_TEXT(draft, "(%s + %s)", amount_text(draft, a, true),
                                          amount_text(draft, b, true)),
                               amount_weight(a) + amount_weight(b));
    }
    return a;
}

struct amount amount_read(struct draft *draft, const struct token *first, bool only_term,
                          const struct token **end)
{
    struct cursor cursor = {draft, first, 0, -1};
    struct amount amount = only_term ? read_term(&cursor) : read_sum(&cursor);
    if (end)
        *end = cursor.token;
    return amount;
}

bool amount_read_number(struct draft *draft, const struct token *first, long *number)
{
    struct amount amount = amount_read(draft, first, false, &first);
    *number = amount.numerator;
    return is_number(amount) && !word_in(first->text, "<< ? & | ^");
}
