#pragma once

#include "base/expr/node.h"

/* Constants and names, which most operands are, are evaluated inline to save a call. */
static inline struct value eval_node(const struct expr *node, struct evaluation *evaluation)
{
    if (node->kind == NODE_CONSTANT)
        return node->constant;
    if (node->kind == NODE_SLOT && !failed(evaluation->slots[node->slot]))
        return evaluation->slots[node->slot];
    return node->evaluate(node, evaluation);
}

static inline bool eval_truth(struct value value)
{
    return value.kind == VALUE_BOOL ? value.integer : value_truth(value);
}

/* `values` has room for all the operands. */
bool eval_operands(const struct expr *node, struct evaluation *evaluation, struct value *values);
