/* The tree behind `struct expr`, and the passes over it. Only this folder includes it. */
#pragma once

#include "base/expr/operator.h"

struct function;

enum node_kind {
    NODE_CONSTANT,
    NODE_WORD,  /* a name as written; binding makes it a constant, a slot or a local */
    NODE_SLOT,  /* a name of the scope */
    NODE_LOCAL, /* a comprehension's variable */
    NODE_UNARY,
    NODE_BINARY,
    NODE_MEMBERSHIP, /* item, source; `op` is OP_IN or OP_NOT_IN */
    NODE_CHAIN,      /* two comparisons or more */
    NODE_AND,        /* two operands or more */
    NODE_OR,
    NODE_CHOICE, /* condition, if true, if false */
    NODE_LIST,
    NODE_INDEX, /* sequence, index */
    NODE_SLICE, /* sequence, start, stop, step; an unset constant stands for each one left out */
    NODE_FIELD, /* list; the field is `word` */
    NODE_CALL,  /* the arguments; `word` until it is bound, and then `function` */
    NODE_COMPREHENSION, /* one NODE_FOR */
    NODE_GENERATOR,     /* the same, but a loop over it takes the items as they are made */
    NODE_FOR,           /* source, body; a body is a NODE_FOR, a NODE_FILTER or the item */
    NODE_FILTER,        /* condition, body */
};

typedef struct value node_evaluator(const struct expr *node, struct evaluation *evaluation);

struct expr {
    enum node_kind kind;
    enum op op;
    union {
        struct value constant;
        const char *word;
        struct {
            size_t slot;
            const struct expr_name *name;
        };
        unsigned distance;    /* NODE_LOCAL: how many NODE_FORs lie between it and its own */
        const enum op *links; /* NODE_CHAIN: what stands between each operand and the next */
        const struct function *function;
        struct {
            const char *const *variables;
            size_t unpacked; /* NODE_FOR: how many variables share an item; 0 if one takes it all */
        };
    };
    node_evaluator *evaluate;
    size_t offset;   /* in the text */
    int64_t weight;  /* nodes in the tree, which is the most steps that a pass over it takes */
    unsigned height; /* 1 for a leaf */
    size_t count;
    const struct expr *operands[];
};

/* Copies `shape`, gives it the operands, and works out `evaluate`, `weight` and `height`. */
const struct expr *node_make(struct arena *arena, const struct expr *shape,
                             const struct expr *const *operands, size_t count) NEVER_NULL;

node_evaluator *node_evaluator_for(const struct expr *node);

/* The number of items in the largest array that the tree names. */
size_t node_largest_array(const struct expr *node, const struct value *slots);

/*
 * Copies a parsed tree into `arena`, resolving each name and each call. This is a separate pass
 * because a comprehension uses its variables before its `for` declares them.
 */
const struct expr *bind_names(struct arena *arena, const struct expr *parsed,
                              const struct expr_scope *scope, size_t *error_offset,
                              struct error *error);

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
