/* Computes the parts of an expression that a loop would otherwise compute again and again. */
#include <limits.h>
#include <stdlib.h>

#include "base/expr/sequence.h"
#include "base/table.h"

/* A range or a generator that takes more steps is left lazy, and not made into a list. */
enum { LAZY_STEP_LIMIT = 1 << 16 };

/* The reach of a part that depends on a varying slot. */
enum { REACH_VARYING = INT_MAX };

struct part {
    const struct expr *node;
    unsigned reach; /* how many enclosing `for`s bind variables it may use; 0 if constant */
};

struct specializer {
    struct arena *arena;
    const bool *varying;
    struct evaluation evaluation; /* one for all the parts, so that they share its limits */
    struct table places;          /* of the slots in `defined` */
    struct part *defined;
    size_t defined_count;
};

static struct part specialize(struct specializer *specializer, const struct expr *node);

/* The slot stays in the tree, under a name whose definition is specialized. */
static struct part specialize_definition(struct specializer *specializer, const struct expr *node)
{
    const struct expr *definition = node->name->definition;
    if (!definition || !evaluation_descend(&specializer->evaluation, definition->height))
        return (struct part){node, REACH_VARYING};
    struct part part = specialize(specializer, definition);
    specializer->evaluation.depth -= definition->height;
    if (part.node->kind == NODE_CONSTANT && !specializer->varying[node->slot])
        return part;
    struct expr_name name = {node->name->name, part.node};
    struct expr shape = *node;
    shape.name = arena_copy(specializer->arena, &name, sizeof name);
    return (struct part){node_make(specializer->arena, &shape, NULL, 0),
                         specializer->varying[node->slot] ? REACH_VARYING : part.reach};
}

static struct part specialize_slot(struct specializer *specializer, const struct expr *node)
{
    struct value value = specializer->evaluation.slots[node->slot];
    if (value.kind != VALUE_UNSET && !specializer->varying[node->slot])
        return (struct part){expr_constant(specializer->arena, value), 0};
    struct hash key = hash_of(&node->slot, sizeof node->slot);
    size_t place;
    if (specializer->defined && table_get(&specializer->places, key, &place))
        return specializer->defined[place];
    struct part part = specialize_definition(specializer, node);
    table_put(&specializer->places, key, specializer->defined_count);
    ARRAY_PUSH(specializer->defined, specializer->defined_count, part);
    return part;
}

static const struct expr *compute(struct specializer *specializer, const struct expr *node)
{
    struct evaluation *evaluation = &specializer->evaluation, trial = *evaluation;
    if (!evaluation_spend(evaluation, node->weight))
        return node;
    struct value value;
    if (loop_is_lazy(node)) {
        trial.steps_left = LAZY_STEP_LIMIT;
        trial.has_array_steps = true;
        value = eval_node(node, &trial);
        evaluation->steps_left -=
            failed(value) ? LAZY_STEP_LIMIT : LAZY_STEP_LIMIT - trial.steps_left;
    } else {
        value = eval_node(node, evaluation);
    }
    return failed(value) ? node : expr_constant(specializer->arena, value);
}

static struct part specialize_operands(struct specializer *specializer, const struct expr *node)
{
    const struct expr **operands = xcalloc(node->count, sizeof *operands);
    unsigned reach = 0;
    for (size_t k = 0; k < node->count; k++) {
        struct part part = specialize(specializer, node->operands[k]);
        if (node->kind == NODE_FOR && k == 1 && part.reach != 0 && part.reach != REACH_VARYING)
            part.reach--;
        reach = part.reach > reach ? part.reach : reach;
        operands[k] = part.node;
        if (node->kind == NODE_CHOICE && k == 0 && part.node->kind == NODE_CONSTANT) {
            free(operands);
            return specialize(specializer,
                              node->operands[value_truth(part.node->constant) ? 1 : 2]);
        }
    }
    const struct expr *made = node_make(specializer->arena, node, operands, node->count);
    free(operands);
    bool is_clause = node->kind == NODE_FOR || node->kind == NODE_FILTER;
    return (struct part){reach == 0 && !is_clause ? compute(specializer, made) : made, reach};
}

static struct part specialize(struct specializer *specializer, const struct expr *node)
{
    if (node->kind == NODE_CONSTANT)
        return (struct part){node, 0};
    if (node->kind == NODE_LOCAL)
        return (struct part){node, node->distance + 1};
    if (node->kind == NODE_SLOT)
        return specialize_slot(specializer, node);
    return specialize_operands(specializer, node);
}

static const struct expr *specialize_root(struct evaluation evaluation, const bool *varying)
{
    struct error ignored;
    evaluation.error = &ignored;
    struct specializer specializer = {evaluation.results, varying, .evaluation = evaluation};
    const struct expr *specialized = specialize(&specializer, evaluation.root).node;
    table_release(&specializer.places);
    free(specializer.defined);
    return specialized;
}

const struct expr *expr_specialize_within(struct arena *arena, const struct expr *expr,
                                          const struct value *slots, const bool *varying,
                                          int64_t steps)
{
    return specialize_root(evaluation_start(expr, slots, steps, arena, NULL), varying);
}

const struct expr *expr_specialize_wide(struct arena *arena, const struct expr *expr,
                                        const struct value *slots, const bool *varying)
{
    struct evaluation evaluation = evaluation_start(expr, slots, EXPR_STEP_LIMIT, arena, NULL);
    evaluation.is_wide = true;
    return specialize_root(evaluation, varying);
}

const struct expr *expr_specialize(struct arena *arena, const struct expr *expr,
                                   const struct value *slots, const bool *varying)
{
    return expr_specialize_within(arena, expr, slots, varying, EXPR_STEP_LIMIT);
}
