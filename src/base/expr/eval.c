/* Each node points to the function that evaluates it. The common cases are settled here. */
#include <string.h>

#include "base/expr/function.h"
#include "base/suggest.h"

#define ALWAYS_INLINE inline __attribute__((always_inline))

bool eval_operands(const struct expr *node, struct evaluation *evaluation, struct value *values)
{
    for (size_t k = 0; k < node->count; k++)
        if (failed(values[k] = eval_node(node->operands[k], evaluation)))
            return false;
    return true;
}

/* Evaluates a name's definition. eval_node() calls this only if the name's slot is unset. */
static struct value eval_definition(const struct expr *node, struct evaluation *evaluation)
{
    const struct expr *definition = node->name->definition;
    if (!definition)
        return evaluation_fail(evaluation, "'%s' has no value here", node->name->name);
    if (!evaluation_spend(evaluation, definition->weight) ||
        !evaluation_descend(evaluation, definition->height))
        return no_value();
    struct value value = eval_node(definition, evaluation);
    evaluation->depth -= definition->height;
    return value;
}

static struct value eval_local(const struct expr *node, struct evaluation *evaluation)
{
    const struct binding *binding = evaluation->bindings;
    for (unsigned k = 0; k < node->distance; k++)
        binding = binding->outer;
    return binding->item;
}

static struct value eval_unary(const struct expr *node, struct evaluation *evaluation)
{
    struct value a = eval_node(node->operands[0], evaluation);
    return failed(a) ? a : operator_unary(evaluation, node->op, a);
}

/* Fast paths. They give VALUE_UNSET for any case that operator_binary() must handle. */
static ALWAYS_INLINE struct value quick_comparison(enum op op, bool less, bool equal, bool greater)
{
    switch (op) {
    case OP_EQUAL:
        return value_bool(equal);
    case OP_NOT_EQUAL:
        return value_bool(!equal);
    case OP_LESS:
        return value_bool(less);
    case OP_LESS_EQUAL:
        return value_bool(less | equal);
    case OP_GREATER:
        return value_bool(greater);
    case OP_GREATER_EQUAL:
        return value_bool(greater | equal);
    default:
        return no_value();
    }
}

static ALWAYS_INLINE struct value quick_on_integers(enum op op, int64_t a, int64_t b)
{
    int64_t result;
    /* Dividing in 32 bits takes a fraction of the time on many processors. */
    bool small_division = (uint64_t)(a | b) <= UINT32_MAX && b != 0;
    switch (op) {
    case OP_ADD:
        return __builtin_add_overflow(a, b, &result) ? no_value() : value_int(result);
    case OP_SUBTRACT:
        return __builtin_sub_overflow(a, b, &result) ? no_value() : value_int(result);
    case OP_MULTIPLY:
        return __builtin_mul_overflow(a, b, &result) ? no_value() : value_int(result);
    case OP_DIVIDE:
        return small_division ? value_real((double)a / (double)b) : no_value();
    case OP_FLOOR_DIVIDE:
        return small_division ? value_int((uint32_t)a / (uint32_t)b) : no_value();
    case OP_MODULO:
        return small_division ? value_int((uint32_t)a % (uint32_t)b) : no_value();
    default:
        return quick_comparison(op, a<b, a == b, a> b);
    }
}

static ALWAYS_INLINE bool is_small_count(double real)
{
    return real >= 1 && real <= UINT32_MAX && (uint32_t)real == real;
}

static ALWAYS_INLINE struct value quick_on_reals(enum op op, double a, double b)
{
    switch (op) {
    case OP_ADD:
        return value_real(a + b);
    case OP_SUBTRACT:
        return value_real(a - b);
    case OP_MULTIPLY:
        return value_real(a * b);
    case OP_DIVIDE:
        return b != 0 ? value_real(a / b) : no_value();
    case OP_MODULO: /* for constraints such as `a % (b / c) == 0` */
        return is_small_count(a) && is_small_count(b) ? value_real((uint32_t)a % (uint32_t)b)
                                                      : no_value();
    default:
        return quick_comparison(op, a<b, a == b, a> b);
    }
}

static ALWAYS_INLINE bool is_exact_real(struct value value)
{
    return value.kind == VALUE_REAL ||
           (value.kind == VALUE_INT && value.integer == (int32_t)value.integer);
}

static ALWAYS_INLINE struct value apply(struct evaluation *evaluation, enum op op, struct value a,
                                        struct value b)
{
    struct value result = no_value();
    if (a.kind == VALUE_INT && b.kind == VALUE_INT)
        result = quick_on_integers(op, a.integer, b.integer);
    else if (is_exact_real(a) && is_exact_real(b))
        result = quick_on_reals(op, a.kind == VALUE_REAL ? a.real : (double)a.integer,
                                b.kind == VALUE_REAL ? b.real : (double)b.integer);
    return failed(result) ? operator_binary(evaluation, op, a, b) : result;
}

static ALWAYS_INLINE struct value eval_operator(const struct expr *node,
                                                struct evaluation *evaluation, enum op op)
{
    struct value a = eval_node(node->operands[0], evaluation);
    if (failed(a))
        return a;
    struct value b = eval_node(node->operands[1], evaluation);
    return failed(b) ? b : apply(evaluation, op, a, b);
}

/* An evaluator for each operator, so that the C compiler drops the other operators' cases. */
#define OPERATOR_EVALUATOR(name, op)                                                               \
    static struct value name(const struct expr *node, struct evaluation *evaluation)               \
    {                                                                                              \
        return eval_operator(node, evaluation, op);                                                \
    }

OPERATOR_EVALUATOR(eval_add, OP_ADD)
OPERATOR_EVALUATOR(eval_subtract, OP_SUBTRACT)
OPERATOR_EVALUATOR(eval_multiply, OP_MULTIPLY)
OPERATOR_EVALUATOR(eval_divide, OP_DIVIDE)
OPERATOR_EVALUATOR(eval_floor_divide, OP_FLOOR_DIVIDE)
OPERATOR_EVALUATOR(eval_modulo, OP_MODULO)
OPERATOR_EVALUATOR(eval_equal, OP_EQUAL)
OPERATOR_EVALUATOR(eval_not_equal, OP_NOT_EQUAL)
OPERATOR_EVALUATOR(eval_less, OP_LESS)
OPERATOR_EVALUATOR(eval_less_equal, OP_LESS_EQUAL)
OPERATOR_EVALUATOR(eval_greater, OP_GREATER)
OPERATOR_EVALUATOR(eval_greater_equal, OP_GREATER_EQUAL)
OPERATOR_EVALUATOR(eval_binary, node->op)

static struct value eval_membership(const struct expr *node, struct evaluation *evaluation)
{
    if (!loop_is_lazy(node->operands[1]))
        return eval_binary(node, evaluation);
    struct value item = eval_node(node->operands[0], evaluation);
    struct value found = failed(item) ? item : loop_find(evaluation, item, node->operands[1]);
    return failed(found) ? found : value_bool(found.integer == (node->op == OP_IN));
}

static struct value eval_chain(const struct expr *node, struct evaluation *evaluation)
{
    struct value left = eval_node(node->operands[0], evaluation);
    if (failed(left))
        return left;
    for (size_t k = 1; k < node->count; k++) {
        struct value right = eval_node(node->operands[k], evaluation);
        struct value holds =
            failed(right) ? right : apply(evaluation, node->links[k - 1], left, right);
        if (failed(holds) || !holds.integer)
            return holds;
        left = right;
    }
    return value_bool(true);
}

static struct value eval_logic(const struct expr *node, struct evaluation *evaluation)
{
    for (size_t k = 0; k + 1 < node->count; k++) {
        struct value value = eval_node(node->operands[k], evaluation);
        if (failed(value) || eval_truth(value) == (node->kind == NODE_OR))
            return value;
    }
    return eval_node(node->operands[node->count - 1], evaluation);
}

static struct value eval_choice(const struct expr *node, struct evaluation *evaluation)
{
    struct value condition = eval_node(node->operands[0], evaluation);
    if (failed(condition))
        return condition;
    return eval_node(node->operands[eval_truth(condition) ? 1 : 2], evaluation);
}

static struct value eval_list(const struct expr *node, struct evaluation *evaluation)
{
    struct arena *scratch = evaluation_scratch(evaluation);
    struct value *items = evaluation_new_items(evaluation, scratch, node->count);
    if (!items || !eval_operands(node, evaluation, items))
        return no_value();
    return value_list(scratch, items, node->count);
}

static struct value eval_index(const struct expr *node, struct evaluation *evaluation)
{
    struct value sequence = eval_node(node->operands[0], evaluation);
    if (failed(sequence))
        return sequence;
    struct value index = eval_node(node->operands[1], evaluation);
    if (index.kind == VALUE_INT && value_has_items(sequence) &&
        (uint64_t)index.integer < value_count(sequence))
        return value_item(sequence, (size_t)index.integer, evaluation_scratch(evaluation));
    return failed(index) ? index : sequence_index(evaluation, sequence, index);
}

static struct value eval_slice(const struct expr *node, struct evaluation *evaluation)
{
    struct value values[4];
    for (size_t k = 0; k < COUNT_OF(values); k++) {
        values[k] = eval_node(node->operands[k], evaluation);
        if (failed(values[k]) && node->operands[k]->kind != NODE_CONSTANT)
            return no_value();
    }
    return sequence_slice(evaluation, values[0], values + 1);
}

static struct value eval_field(const struct expr *node, struct evaluation *evaluation)
{
    struct value list = eval_node(node->operands[0], evaluation);
    if (failed(list))
        return list;
    double parts[2];
    bool is_imaginary = list.kind != VALUE_LIST && strcmp(node->word, "imag") == 0;
    if (value_as_complex(list, parts) && (is_imaginary || strcmp(node->word, "real") == 0))
        return is_imaginary || list.kind == VALUE_COMPLEX ? value_real(parts[is_imaginary]) : list;
    size_t count = list.kind == VALUE_LIST && list.list->names ? list.list->count : 0;
    for (size_t k = 0; k < count; k++)
        if (strcmp(list.list->names[k], node->word) == 0)
            return list.list->items[k];
    struct suggestion suggestion = {.typed = node->word};
    for (size_t k = 0; k < count; k++)
        suggestion_offer(&suggestion, list.list->names[k]);
    return evaluation_fail(evaluation, "%s has no field '%s'%s",
                           count ? "the struct" : value_kind_name(list), node->word,
                           suggestion_hint(&suggestion));
}

static struct value eval_call(const struct expr *node, struct evaluation *evaluation)
{
    if (node->function->evaluate)
        return node->function->evaluate(node, evaluation);
    struct call call = {.function = node->function, .evaluation = evaluation, .count = node->count};
    if (!eval_operands(node, evaluation, call.arguments))
        return no_value();
    return node->function->apply(&call);
}

node_evaluator *node_evaluator_for(const struct expr *node)
{
    static node_evaluator *const BY_OPERATOR[OP_COUNT] = {
        [OP_ADD] = eval_add,
        [OP_SUBTRACT] = eval_subtract,
        [OP_MULTIPLY] = eval_multiply,
        [OP_DIVIDE] = eval_divide,
        [OP_FLOOR_DIVIDE] = eval_floor_divide,
        [OP_MODULO] = eval_modulo,
        [OP_EQUAL] = eval_equal,
        [OP_NOT_EQUAL] = eval_not_equal,
        [OP_LESS] = eval_less,
        [OP_LESS_EQUAL] = eval_less_equal,
        [OP_GREATER] = eval_greater,
        [OP_GREATER_EQUAL] = eval_greater_equal,
    };
    static node_evaluator *const BY_KIND[NODE_FILTER + 1] = {
        [NODE_SLOT] = eval_definition,
        [NODE_LOCAL] = eval_local,
        [NODE_UNARY] = eval_unary,
        [NODE_BINARY] = eval_binary,
        [NODE_MEMBERSHIP] = eval_membership,
        [NODE_CHAIN] = eval_chain,
        [NODE_AND] = eval_logic,
        [NODE_OR] = eval_logic,
        [NODE_CHOICE] = eval_choice,
        [NODE_LIST] = eval_list,
        [NODE_INDEX] = eval_index,
        [NODE_SLICE] = eval_slice,
        [NODE_FIELD] = eval_field,
        [NODE_CALL] = eval_call,
        [NODE_COMPREHENSION] = loop_collect,
        [NODE_GENERATOR] = loop_collect,
    };
    if (node->kind == NODE_BINARY && BY_OPERATOR[node->op])
        return BY_OPERATOR[node->op];
    return BY_KIND[node->kind];
}

static ALWAYS_INLINE bool eval_root(struct evaluation *evaluation, struct value *result)
{
    struct value value = eval_node(evaluation->root, evaluation);
    if (failed(value) && evaluation->root->kind == NODE_CONSTANT)
        return evaluation_refuse(evaluation, "a value is missing");
    if (failed(value) || (value.kind == VALUE_LIST && !evaluation_spend_on(evaluation, value)))
        return false;
    *result = value;
    return true;
}

bool expr_eval_within(const struct expr *expr, const struct value *slots, int64_t steps,
                      struct arena *scratch, struct value *result, struct error *error)
{
    struct evaluation evaluation = evaluation_start(expr, slots, steps, scratch, error);
    return eval_root(&evaluation, result);
}

bool expr_eval_wide(const struct expr *expr, const struct value *slots, struct arena *scratch,
                    struct value *result, struct error *error)
{
    struct evaluation evaluation = evaluation_start(expr, slots, EXPR_STEP_LIMIT, scratch, error);
    evaluation.is_wide = true;
    return eval_root(&evaluation, result);
}

bool expr_eval(const struct expr *expr, const struct value *slots, struct arena *scratch,
               struct value *result, struct error *error)
{
    return expr_eval_within(expr, slots, EXPR_STEP_LIMIT, scratch, result, error);
}
