#include "base/expr/operator.h"

#include <string.h>

#include "base/expr/complex_number.h"
#include "base/expr/sequence.h"

const char *operator_symbol(enum op op)
{
    static const char *const SYMBOLS[OP_COUNT] = {
        "+",  "-",  "*", "/",  "//", "%",  "**", "<<",     ">>",  "&",  "^",   "|",
        "==", "!=", "<", "<=", ">",  ">=", "in", "not in", "and", "or", "not", "~",
    };
    return SYMBOLS[op];
}

struct value operator_unary(struct evaluation *evaluation, enum op op, struct value a)
{
    if (op == OP_NOT)
        return value_bool(!value_truth(a));
    if (a.kind == VALUE_COMPLEX && op != OP_INVERT)
        return op == OP_ADD
                   ? a
                   : value_complex(evaluation_scratch(evaluation), -a.parts[0], -a.parts[1]);
    if (!value_is_number(a))
        return evaluation_fail(evaluation, "cannot apply '%s' to %s", operator_symbol(op),
                               value_kind_name(a));
    if (op == OP_INVERT)
        return arithmetic_apply(evaluation, OP_BIT_XOR, a, value_int(-1));
    if (a.kind == VALUE_REAL)
        return value_real(op == OP_SUBTRACT ? -a.real : a.real);
    return arithmetic_apply(evaluation, op, value_int(0), a);
}

static struct value refuse_operands(struct evaluation *evaluation, enum op op, struct value a,
                                    struct value b)
{
    return evaluation_fail(evaluation, "cannot apply '%s' to %s and %s", operator_symbol(op),
                           value_kind_name(a), value_kind_name(b));
}

static struct value compare(struct evaluation *evaluation, enum op op, struct value a,
                            struct value b)
{
    if (!value_is_number(a) && !value_is_number(b) &&
        !(evaluation_spend_on(evaluation, a) && evaluation_spend_on(evaluation, b)))
        return no_value();
    enum value_order order = value_compare(a, b);
    if (op == OP_EQUAL || op == OP_NOT_EQUAL)
        return value_bool((order == VALUE_EQUAL) == (op == OP_EQUAL));
    if (order == VALUE_INCOMPARABLE && value_has_items(a) && value_has_items(b))
        return evaluation_fail(evaluation, "cannot order lists whose items differ in kind");
    if (order == VALUE_INCOMPARABLE || a.kind == VALUE_COMPLEX || b.kind == VALUE_COMPLEX)
        return refuse_operands(evaluation, op, a, b);
    if (order == VALUE_EQUAL)
        return value_bool(op == OP_LESS_EQUAL || op == OP_GREATER_EQUAL);
    return value_bool(order == (op == OP_LESS || op == OP_LESS_EQUAL ? VALUE_LESS : VALUE_GREATER));
}

static struct value contains(struct evaluation *evaluation, struct value item, struct value source)
{
    if (value_has_items(source))
        return loop_find(evaluation, item, &(struct expr){NODE_CONSTANT, .constant = source});
    if (item.kind != VALUE_TEXT || source.kind != VALUE_TEXT)
        return refuse_operands(evaluation, OP_IN, item, source);
    if (!evaluation_spend_on(evaluation, item) || !evaluation_spend_on(evaluation, source))
        return no_value();
    return value_bool(strstr(source.text, item.text) != NULL);
}

struct value operator_binary(struct evaluation *evaluation, enum op op, struct value a,
                             struct value b)
{
    if (op == OP_IN || op == OP_NOT_IN) {
        struct value found = contains(evaluation, a, b);
        return failed(found) ? found : value_bool(found.integer == (op == OP_IN));
    }
    if (op >= OP_EQUAL)
        return compare(evaluation, op, a, b);
    bool a_is_number = value_is_number(a), b_is_number = value_is_number(b);
    if (a_is_number && b_is_number)
        return arithmetic_apply(evaluation, op, a, b);
    if (a.kind == VALUE_COMPLEX || b.kind == VALUE_COMPLEX) {
        double x[2], y[2];
        return (op <= OP_DIVIDE || op == OP_POWER) && value_as_complex(a, x) &&
                       value_as_complex(b, y)
                   ? complex_apply(evaluation, op, x, y)
                   : refuse_operands(evaluation, op, a, b);
    }
    if (op == OP_ADD && !a_is_number && !b_is_number && value_has_items(a) == value_has_items(b))
        return sequence_join(evaluation, a, b);
    if (op == OP_MULTIPLY && a_is_number != b_is_number)
        return sequence_repeat(evaluation, a_is_number ? b : a, a_is_number ? a : b);
    return refuse_operands(evaluation, op, a, b);
}
