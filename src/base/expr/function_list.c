/* The built-in functions that take or give lists and text. */
#include "base/expr/function.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The steps that these count as, where an operator counts as one. */
enum { DIVISION_STEPS = 4, PRINT_STEPS = 256 };

bool function_read_range(const struct expr *node, struct evaluation *evaluation,
                         struct range *range)
{
    struct call call = {.function = node->function, .evaluation = evaluation, .count = node->count};
    int64_t bounds[FUNCTION_ARGUMENT_LIMIT] = {0, 0, 1};
    if (!eval_operands(node, evaluation, call.arguments) ||
        !call_integers(&call, bounds + (node->count == 1)))
        return false;
    *range = (struct range){bounds[0], bounds[1], bounds[2]};
    return range->step != 0 || evaluation_refuse(evaluation, "a range's step cannot be 0");
}

static struct value eval_range(const struct expr *node, struct evaluation *evaluation)
{
    struct range range;
    if (!function_read_range(node, evaluation, &range))
        return no_value();
    struct arena *scratch = evaluation_scratch(evaluation);
    uint64_t count = range_count(range);
    struct value *items = evaluation_new_items(evaluation, scratch, count);
    if (!items)
        return no_value();
    for (size_t k = 0; k < count; k++)
        items[k] = value_int(range_item(range, k));
    return value_list(scratch, items, count);
}

bool function_is_range(const struct expr *node)
{
    return node->kind == NODE_CALL && node->function->evaluate == eval_range;
}

/* Items that are being combined into one value. */
struct fold {
    enum op op;
    struct arena *arena;
    struct value result; /* for min() and max(), unset until there is an item */
};

static enum flow keep_result(struct evaluation *evaluation, struct fold *fold, struct value result)
{
    fold->result = evaluation_keep(evaluation, fold->arena, result);
    return failed(fold->result) ? FLOW_FAILED : FLOW_MORE;
}

static enum flow accumulate(struct evaluation *evaluation, struct value item, void *context)
{
    struct fold *fold = context;
    if (fold->op == OP_ADD && item.kind == fold->result.kind) {
        int64_t sum;
        if (item.kind == VALUE_REAL) {
            fold->result.real += item.real;
            return FLOW_MORE;
        }
        if (item.kind == VALUE_INT &&
            !__builtin_add_overflow(fold->result.integer, item.integer, &sum)) {
            fold->result.integer = sum;
            return FLOW_MORE;
        }
    }
    return keep_result(evaluation, fold, operator_binary(evaluation, fold->op, fold->result, item));
}

static struct value eval_total(const struct expr *node, struct evaluation *evaluation)
{
    enum op op = node->function->op;
    struct fold fold = {op, evaluation_scratch(evaluation), value_int(op == OP_MULTIPLY)};
    if (node->count == 2 && failed(fold.result = eval_node(node->operands[1], evaluation)))
        return no_value();
    if (loop_over(evaluation, node->operands[0], accumulate, &fold) == FLOW_FAILED)
        return no_value();
    return fold.result;
}

static enum flow keep_extreme(struct evaluation *evaluation, struct value item, void *context)
{
    struct fold *fold = context;
    if (fold->result.kind != VALUE_UNSET) {
        struct value beats = operator_binary(evaluation, fold->op, item, fold->result);
        if (failed(beats) || !beats.integer)
            return failed(beats) ? FLOW_FAILED : FLOW_MORE;
    }
    return keep_result(evaluation, fold, item);
}

static struct value eval_extreme(const struct expr *node, struct evaluation *evaluation)
{
    struct fold fold = {node->function->op, evaluation_scratch(evaluation), no_value()};
    if (node->count == 1) {
        if (loop_over(evaluation, node->operands[0], keep_extreme, &fold) == FLOW_FAILED)
            return no_value();
        if (failed(fold.result))
            return evaluation_fail(evaluation, "%s of an empty list", node->function->name);
        return fold.result;
    }
    for (size_t k = 0; k < node->count; k++) {
        struct value item = eval_node(node->operands[k], evaluation);
        if (failed(item) || keep_extreme(evaluation, item, &fold) == FLOW_FAILED)
            return no_value();
    }
    return fold.result;
}

static enum flow stop_at_truth(struct evaluation *evaluation, struct value item, void *context)
{
    (void)evaluation;
    return eval_truth(item) == *(const bool *)context ? FLOW_STOP : FLOW_MORE;
}

/* any() and all(): the answer is `decisive` as soon as one item's truth equals it. */
static struct value eval_quantifier(const struct expr *node, struct evaluation *evaluation)
{
    bool decisive = node->function->op == OP_OR;
    enum flow flow = loop_over(evaluation, node->operands[0], stop_at_truth, &decisive);
    return flow == FLOW_FAILED ? no_value() : value_bool((flow == FLOW_STOP) == decisive);
}

static struct value apply_list(const struct call *call)
{
    if (call->count == 0)
        return value_list(evaluation_scratch(call->evaluation), NULL, 0);
    return sequence_as_list(call->evaluation, call->arguments[0]);
}

static struct value apply_len(const struct call *call)
{
    return sequence_length(call->evaluation, call->arguments[0]);
}

static struct value apply_reversed(const struct call *call)
{
    struct value list = sequence_as_list(call->evaluation, call->arguments[0]);
    const struct value bounds[] = {no_value(), no_value(), value_int(-1)};
    return failed(list) ? list : sequence_slice(call->evaluation, list, bounds);
}

/* qsort() is not stable, cannot stop at an error, and is undefined where a NaN breaks the order. */
static bool merge_sort(struct evaluation *evaluation, struct value *items, struct value *spare,
                       size_t count)
{
    size_t half = count / 2;
    if (half == 0)
        return true;
    if (!evaluation_spend(evaluation, (int64_t)count) ||
        !merge_sort(evaluation, items, spare, half) ||
        !merge_sort(evaluation, items + half, spare, count - half))
        return false;
    memcpy(spare, items, half * sizeof *items);
    for (size_t left = 0, right = half, to = 0; left < half; to++) {
        struct value take_right = value_bool(false);
        if (right < count)
            take_right = operator_binary(evaluation, OP_LESS, items[right], spare[left]);
        if (failed(take_right))
            return false;
        items[to] = take_right.integer ? items[right++] : spare[left++];
    }
    return true;
}

static struct value sorted_list(struct evaluation *evaluation, const struct value *unsorted,
                                size_t count)
{
    struct arena *scratch = evaluation_scratch(evaluation);
    struct value *items = evaluation_new_items(evaluation, scratch, count);
    struct value *spare = items ? evaluation_new_items(evaluation, scratch, count / 2) : NULL;
    if (!spare)
        return no_value();
    for (size_t k = 0; k < count; k++)
        items[k] = unsorted[k];
    return merge_sort(evaluation, items, spare, count) ? value_list(scratch, items, count)
                                                       : no_value();
}

static struct value apply_sorted(const struct call *call)
{
    struct value list = sequence_as_list(call->evaluation, call->arguments[0]);
    return failed(list) ? list : sorted_list(call->evaluation, list.list->items, list.list->count);
}

static struct value apply_str(const struct call *call)
{
    struct evaluation *evaluation = call->evaluation;
    if (call->arguments[0].kind == VALUE_TEXT)
        return call->arguments[0];
    int64_t size;
    if (!evaluation_measure(evaluation, call->arguments[0], &size) ||
        !evaluation_spend(evaluation, PRINT_STEPS * (size + 1)))
        return no_value();
    struct strbuf printed = {0};
    value_print_literal(&printed, call->arguments[0]);
    char *text = evaluation_new_text(evaluation, printed.length);
    if (text)
        memcpy(text, strbuf_text(&printed), printed.length);
    strbuf_release(&printed);
    return text ? value_text(text) : no_value();
}

static struct value apply_pow2(const struct call *call)
{
    double bounds[2];
    struct value powers[63];
    size_t count = 0;
    if (!call_reals(call, bounds))
        return no_value();
    for (size_t k = 0; k < COUNT_OF(powers); k++) {
        struct value power = value_int(INT64_C(1) << k);
        if (value_compare(call->arguments[0], power) <= VALUE_EQUAL &&
            value_compare(power, call->arguments[1]) <= VALUE_EQUAL)
            powers[count++] = power;
    }
    return sorted_list(call->evaluation, powers, count);
}

/* Each power of a prime factor multiplies the divisors that the smaller primes gave. */
static bool find_divisors(struct evaluation *evaluation, int64_t number, struct value **divisors,
                          size_t *count)
{
    ARRAY_PUSH(*divisors, *count, value_int(1));
    for (int64_t prime = 2; number > 1;) {
        if (!evaluation_spend(evaluation, DIVISION_STEPS))
            return false;
        for (size_t known = *count; number % prime == 0; number /= prime)
            for (size_t k = 0; k < known; k++) {
                struct value divisor = value_int((*divisors)[*count - known].integer * prime);
                ARRAY_PUSH(*divisors, *count, divisor);
            }
        prime = prime > number / prime ? number : prime + 1;
    }
    return true;
}

static struct value apply_divisors(const struct call *call)
{
    int64_t number;
    if (!call_integers(call, &number))
        return no_value();
    if (number < 1)
        return evaluation_fail(call->evaluation, "divisors needs a positive integer, not %" PRId64,
                               number);
    struct value *divisors = NULL, list = no_value();
    size_t count = 0;
    if (find_divisors(call->evaluation, number, &divisors, &count))
        list = sorted_list(call->evaluation, divisors, count);
    free(divisors);
    return list;
}

const struct function LIST_FUNCTIONS[] = {
    {"range", 1, 3, .evaluate = eval_range},
    {"sum", 1, 2, .evaluate = eval_total, .op = OP_ADD, .reads_all_items = true},
    {"prod", 1, 1, .evaluate = eval_total, .op = OP_MULTIPLY, .reads_all_items = true},
    {"min", 1, FUNCTION_ANY_COUNT, .evaluate = eval_extreme, .op = OP_LESS,
     .reads_all_items = true},
    {"max", 1, FUNCTION_ANY_COUNT, .evaluate = eval_extreme, .op = OP_GREATER,
     .reads_all_items = true},
    {"any", 1, 1, .evaluate = eval_quantifier, .op = OP_OR},
    {"all", 1, 1, .evaluate = eval_quantifier, .op = OP_AND},
    {"list", 0, 1, .apply = apply_list},
    {"tuple", 0, 1, .apply = apply_list},
    {"len", 1, 1, .apply = apply_len},
    {"reversed", 1, 1, .apply = apply_reversed},
    {"sorted", 1, 1, .apply = apply_sorted},
    {"str", 1, 1, .apply = apply_str},
    {"pow2", 2, 2, .apply = apply_pow2},
    {"divisors", 1, 1, .apply = apply_divisors},
    {0},
};
