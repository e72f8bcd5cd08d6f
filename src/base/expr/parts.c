/*
 * Partial evaluation: the parts of an expression that can be computed while only some of its names
 * have values. Counting a space uses them to merge partial configurations that behave alike.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/expr/function.h"

/* Expanded definitions can make a tree huge or deep. Past these limits, each name is a part. */
enum { VISIT_LIMIT = 1 << 18, DEPTH_LIMIT = 1000 };

struct splitter {
    struct arena *arena;
    const struct expr_slot *slots;
    struct expr_parts parts;
    size_t visits, depth;
    bool gave_up;
};

struct facts {
    bool open;
    unsigned reach; /* how many enclosing `for`s bind variables that it may use */
    /*
     * A bound on the result. It is finite only for integer arithmetic whose terms or factors can be
     * reordered without overflow.
     */
    double magnitude;
};

static const struct expr *unfold(const struct expr *node)
{
    return node->kind == NODE_SLOT ? node->name->definition : NULL;
}

/* The node whose operands this one adds or subtracts, or NULL. */
static const struct expr *terms_of(const struct expr *node)
{
    if (node->kind == NODE_CALL && node->count == 1 && node->operands[0]->kind == NODE_LIST &&
        strcmp(node->function->name, "sum") == 0)
        return node->operands[0];
    bool is_operator = node->kind == NODE_UNARY || node->kind == NODE_BINARY;
    return is_operator && (node->op == OP_ADD || node->op == OP_SUBTRACT) ? node : NULL;
}

static const struct expr *factors_of(const struct expr *node)
{
    return node->kind == NODE_BINARY && node->op == OP_MULTIPLY ? node : NULL;
}

static struct facts examine(struct splitter *splitter, const struct expr *node);

static struct facts examine_operands(struct splitter *splitter, const struct expr *node)
{
    const struct expr *terms = terms_of(node), *holder = terms ? terms : node;
    struct facts facts = {0};
    double sum = 0, product = 1;
    for (size_t k = 0; k < holder->count; k++) {
        struct facts operand = examine(splitter, holder->operands[k]);
        if (node->kind == NODE_FOR && k == 1 && operand.reach)
            operand.reach--;
        facts.open |= operand.open;
        facts.reach = operand.reach > facts.reach ? operand.reach : facts.reach;
        sum += operand.magnitude;
        product *= fmax(1, operand.magnitude);
    }
    bool divides =
        node->kind == NODE_BINARY && (node->op == OP_FLOOR_DIVIDE || node->op == OP_MODULO);
    double magnitude = terms || divides ? sum : factors_of(node) ? product : INFINITY;
    facts.magnitude = magnitude < 0x1p62 ? magnitude : INFINITY;
    return facts;
}

static struct facts examine(struct splitter *splitter, const struct expr *node)
{
    struct facts facts = {.magnitude = INFINITY};
    splitter->gave_up |= ++splitter->visits > VISIT_LIMIT || splitter->depth > DEPTH_LIMIT;
    if (splitter->gave_up)
        return facts;
    splitter->depth++;
    if (unfold(node)) {
        facts = examine(splitter, unfold(node));
    } else if (node->kind == NODE_SLOT) {
        struct expr_slot slot = splitter->slots[node->slot];
        facts = (struct facts){slot.open, .magnitude = slot.bounded ? slot.magnitude : INFINITY};
    } else if (node->kind == NODE_LOCAL) {
        facts.reach = node->distance + 1;
    } else if (node->kind != NODE_CONSTANT) {
        facts = examine_operands(splitter, node);
    } else if (node->constant.kind == VALUE_INT) {
        facts.magnitude = fabs((double)node->constant.integer);
    }
    splitter->depth--;
    return facts;
}

/* A lazy node is never a part: its consumer may stop before an item that would fail. */
static bool is_part(const struct expr *node, struct facts facts)
{
    return !facts.open && !facts.reach && node->kind != NODE_FOR && node->kind != NODE_FILTER &&
           !loop_is_lazy(node);
}

static void add_part(struct splitter *splitter, const struct expr *node)
{
    if (node->kind != NODE_CONSTANT)
        ARENA_PUSH(splitter->arena, splitter->parts.items, splitter->parts.count, node);
}

static void split(struct splitter *splitter, const struct expr *node);

/* Applies `op` to `*total` and each known term or factor, however they are nested. */
static void gather(struct splitter *splitter, const struct expr *node, enum op op,
                   const struct expr **total)
{
    const struct expr *holder = op == OP_MULTIPLY ? factors_of(node) : terms_of(node);
    if (node->kind == NODE_CONSTANT)
        return;
    if (!examine(splitter, node).open) {
        struct expr shape = {.kind = NODE_BINARY, .op = op};
        *total = node_make(splitter->arena, &shape, (const struct expr *[]){*total, node}, 2);
    } else if (unfold(node)) {
        gather(splitter, unfold(node), op, total);
    } else if (!holder) {
        split(splitter, node);
    } else {
        enum op opposite = op == OP_ADD ? OP_SUBTRACT : OP_ADD;
        for (size_t k = 0; k < holder->count; k++) {
            bool negated = holder == node && node->op == OP_SUBTRACT && k + 1 == node->count;
            gather(splitter, holder->operands[k], negated ? opposite : op, total);
        }
    }
}

/*
 * In `a and b and open` or `a < b < c < open`, makes the known operands at the start one part.
 * Returns the index of the first operand that is still to be split.
 */
static size_t split_known_start(struct splitter *splitter, const struct expr *node)
{
    bool is_chain = node->kind == NODE_CHAIN;
    if (!is_chain && node->kind != NODE_AND && node->kind != NODE_OR)
        return 0;
    size_t known = 0;
    while (known < node->count &&
           is_part(node->operands[known], examine(splitter, node->operands[known])))
        known++;
    if (known < (is_chain ? 3 : 2))
        return 0;
    add_part(splitter, node_make(splitter->arena, node, node->operands, known));
    return known - is_chain;
}

static void split(struct splitter *splitter, const struct expr *node)
{
    struct facts facts = examine(splitter, node);
    if (splitter->gave_up)
        return;
    if (is_part(node, facts)) {
        add_part(splitter, node);
    } else if (unfold(node)) {
        split(splitter, unfold(node));
    } else if (isfinite(facts.magnitude) && (terms_of(node) || factors_of(node))) {
        enum op op = factors_of(node) ? OP_MULTIPLY : OP_ADD;
        const struct expr *total = expr_constant(splitter->arena, value_int(op == OP_MULTIPLY));
        gather(splitter, node, op, &total);
        add_part(splitter, total);
    } else {
        for (size_t k = split_known_start(splitter, node); k < node->count; k++)
            split(splitter, node->operands[k]);
    }
}

static void split_into_names(struct splitter *splitter, const struct expr *expr,
                             const struct expr_scope *scope)
{
    bool *used = xcalloc(scope->count, sizeof *used);
    expr_mark_names_transitively(expr, used);
    splitter->parts = (struct expr_parts){0};
    for (size_t slot = 0; slot < scope->count; slot++) {
        struct expr shape = {.kind = NODE_SLOT, .slot = slot, .name = &scope->names[slot]};
        if (used[slot] && !splitter->slots[slot].open && !shape.name->definition)
            add_part(splitter, node_make(splitter->arena, &shape, NULL, 0));
    }
    free(used);
}

struct expr_parts expr_known_parts(struct arena *arena, const struct expr *expr,
                                   const struct expr_scope *scope, const struct expr_slot *slots)
{
    struct splitter splitter = {.arena = arena, .slots = slots};
    split(&splitter, expr);
    if (splitter.gave_up)
        split_into_names(&splitter, expr, scope);
    return splitter.parts;
}
