#include "base/expr/node.h"

#include <stdlib.h>

const struct expr *node_make(struct arena *arena, const struct expr *shape,
                             const struct expr *const *operands, size_t count)
{
    struct expr *node = arena_alloc(arena, 1, sizeof *node + count * sizeof *operands);
    *node = *shape;
    node->count = count;
    node->weight = 1;
    node->height = 1;
    for (size_t k = 0; k < count; k++) {
        node->operands[k] = operands[k];
        node->weight += operands[k]->weight;
        if (operands[k]->height >= node->height)
            node->height = operands[k]->height + 1;
    }
    node->evaluate = node_evaluator_for(node);
    return node;
}

const struct expr *expr_constant(struct arena *arena, struct value value)
{
    return node_make(arena, &(struct expr){NODE_CONSTANT, .constant = value}, NULL, 0);
}

const struct expr *expr_list(struct arena *arena, const struct expr *const *items, size_t count)
{
    for (size_t k = 0; k < count; k++)
        if (items[k]->kind != NODE_CONSTANT)
            return node_make(arena, &(struct expr){.kind = NODE_LIST}, items, count);
    struct value *values = arena_alloc(arena, count, sizeof *values);
    for (size_t k = 0; k < count; k++)
        values[k] = items[k]->constant;
    return expr_constant(arena, value_list(arena, values, count));
}

/* Definitions still to visit. A long chain of them would overflow the stack in a recursion. */
struct pending {
    const struct expr **definitions;
    size_t count;
};

static void mark_names(const struct expr *node, bool *used, struct pending *pending)
{
    if (node->kind == NODE_SLOT && !used[node->slot]) {
        used[node->slot] = true;
        if (pending && node->name->definition)
            ARRAY_PUSH(pending->definitions, pending->count, node->name->definition);
    }
    for (size_t k = 0; k < node->count; k++)
        mark_names(node->operands[k], used, pending);
}

void expr_mark_names(const struct expr *expr, bool *used)
{
    mark_names(expr, used, NULL);
}

void expr_mark_names_transitively(const struct expr *expr, bool *used)
{
    struct pending pending = {0};
    mark_names(expr, used, &pending);
    for (size_t k = 0; k < pending.count; k++)
        mark_names(pending.definitions[k], used, &pending);
    free(pending.definitions);
}

static void add_terms(struct arena *arena, const struct expr *node, const struct expr ***terms,
                      size_t *count)
{
    if (node->kind == NODE_AND) {
        for (size_t k = 0; k < node->count; k++)
            add_terms(arena, node->operands[k], terms, count);
    } else if (node->kind == NODE_CHAIN) {
        for (size_t k = 0; k + 1 < node->count; k++) {
            struct expr link = {.kind = NODE_BINARY, .op = node->links[k]};
            ARENA_PUSH(arena, *terms, *count, node_make(arena, &link, node->operands + k, 2));
        }
    } else {
        ARENA_PUSH(arena, *terms, *count, node);
    }
}

const struct expr *const *expr_split(struct arena *arena, const struct expr *expr, size_t *count)
{
    const struct expr **terms = NULL;
    *count = 0;
    add_terms(arena, expr, &terms, count);
    return terms;
}
