/* Going through the items of a sequence, a range or a generator without making a list of them. */
#include <string.h>

#include "base/expr/function.h"

/* A loop takes about as much stack as this many operators. */
enum { LOOP_LEVELS = 4 };

/* Past this many items, a comprehension is counted first, to check its size before allocating. */
enum { UNCOUNTED_LIMIT = 1 << 16 };

/* Visits the items of `source`, or those of `range` if `source` is unset. */
static enum flow visit_items(struct evaluation *evaluation, struct value source, struct range range,
                             loop_visit *visit, void *context)
{
    if (!evaluation_descend(evaluation, LOOP_LEVELS))
        return FLOW_FAILED;
    struct temporaries temporaries = {.outer = evaluation->temporaries};
    evaluation->temporaries = &temporaries;
    uint64_t count = source.kind == VALUE_UNSET ? range_count(range) : value_count(source);
    enum flow flow = FLOW_MORE;
    for (uint64_t k = 0; k < count && flow == FLOW_MORE; k++) {
        struct value item = source.kind == VALUE_UNSET ? value_int(range_item(range, k))
                                                       : value_item(source, k, &temporaries.arena);
        flow = evaluation_spend(evaluation, 1) ? visit(evaluation, item, context) : FLOW_FAILED;
        if (temporaries.arena.newest)
            arena_reset(&temporaries.arena);
    }
    arena_release(&temporaries.arena);
    evaluation->temporaries = temporaries.outer;
    evaluation->depth -= LOOP_LEVELS;
    return flow;
}

/* A range that indexes an array may be as long as the array. */
static enum flow loop_over_range(struct evaluation *evaluation, const struct expr *call,
                                 loop_visit *visit, void *context)
{
    struct range range;
    if (!function_read_range(call, evaluation, &range))
        return FLOW_FAILED;
    uint64_t count = range_count(range);
    if (count > VALUE_LIST_LIMIT &&
        count > node_largest_array(evaluation->root, evaluation->slots) &&
        !evaluation_allows_count(evaluation, count))
        return FLOW_FAILED;
    return visit_items(evaluation, no_value(), range, visit, context);
}

/* One `for` of a comprehension, while it runs. */
struct clause {
    const struct expr *node;
    const struct binding *outer;
    loop_visit *visit;
    void *context;
};

static loop_visit visit_clause;

static enum flow run_body(struct evaluation *evaluation, const struct expr *body, loop_visit *visit,
                          void *context)
{
    for (; body->kind == NODE_FILTER; body = body->operands[1]) {
        struct value condition = eval_node(body->operands[0], evaluation);
        if (failed(condition) || !eval_truth(condition))
            return failed(condition) ? FLOW_FAILED : FLOW_MORE;
    }
    if (body->kind == NODE_FOR) {
        struct clause clause = {body, evaluation->bindings, visit, context};
        return loop_over(evaluation, body->operands[0], visit_clause, &clause);
    }
    struct value item = eval_node(body, evaluation);
    return failed(item) ? FLOW_FAILED : visit(evaluation, item, context);
}

static bool can_unpack(struct evaluation *evaluation, struct value item, size_t variables)
{
    struct value length = sequence_length(evaluation, item);
    return !failed(length) &&
           ((size_t)length.integer == variables ||
            evaluation_refuse(evaluation, "cannot unpack %zu items into %zu names",
                              (size_t)length.integer, variables));
}

static enum flow visit_clause(struct evaluation *evaluation, struct value item, void *context)
{
    const struct clause *clause = context;
    const struct expr *body = clause->node->operands[1];
    if (!evaluation_spend(evaluation, body->weight) ||
        (clause->node->unpacked && !can_unpack(evaluation, item, clause->node->unpacked)))
        return FLOW_FAILED;
    /* If the source is a generator, its variables are in scope here. Hide them from the body. */
    const struct binding *source_bindings = evaluation->bindings;
    struct binding binding = {item, clause->outer};
    evaluation->bindings = &binding;
    enum flow flow = run_body(evaluation, body, clause->visit, clause->context);
    evaluation->bindings = source_bindings;
    return flow;
}

bool loop_is_lazy(const struct expr *source)
{
    return source->kind == NODE_GENERATOR || function_is_range(source);
}

enum flow loop_over(struct evaluation *evaluation, const struct expr *source, loop_visit *visit,
                    void *context)
{
    if (source->kind == NODE_GENERATOR)
        return run_body(evaluation, source->operands[0], visit, context);
    if (function_is_range(source))
        return loop_over_range(evaluation, source, visit, context);
    struct value items = eval_node(source, evaluation);
    if (!failed(items) && !value_has_items(items))
        items = sequence_as_list(evaluation, items);
    return failed(items) ? FLOW_FAILED
                         : visit_items(evaluation, items, (struct range){0}, visit, context);
}

struct collection {
    struct arena *arena;
    struct value *items;
    size_t count, capacity; /* items past the capacity are only counted */
};

static enum flow collect_item(struct evaluation *evaluation, struct value item, void *context)
{
    struct collection *collection = context;
    if (collection->count == collection->capacity && collection->capacity < UNCOUNTED_LIMIT) {
        collection->capacity = collection->capacity ? 4 * collection->capacity : 16;
        struct value *items =
            evaluation_new_items(evaluation, collection->arena, collection->capacity);
        if (!items)
            return FLOW_FAILED;
        if (collection->count)
            memcpy(items, collection->items, collection->count * sizeof *items);
        collection->items = items;
    }
    size_t place = collection->count++;
    if (place >= collection->capacity)
        return evaluation_allows_count(evaluation, collection->count) ? FLOW_MORE : FLOW_FAILED;
    collection->items[place] = evaluation_keep(evaluation, collection->arena, item);
    return failed(collection->items[place]) ? FLOW_FAILED : FLOW_MORE;
}

struct value loop_collect(const struct expr *source, struct evaluation *evaluation)
{
    struct collection all = {.arena = evaluation_scratch(evaluation)};
    while (run_body(evaluation, source->operands[0], collect_item, &all) != FLOW_FAILED) {
        if (all.count <= all.capacity)
            return value_list(all.arena, all.items, all.count);
        all.capacity = all.count;
        all.count = 0;
        all.items = evaluation_new_items(evaluation, all.arena, all.capacity);
        if (!all.items)
            break;
    }
    return no_value();
}

static enum flow stop_at_equal(struct evaluation *evaluation, struct value item, void *context)
{
    const struct value *wanted = context;
    if (item.kind == VALUE_INT && wanted->kind == VALUE_INT)
        return item.integer == wanted->integer ? FLOW_STOP : FLOW_MORE;
    struct value equal = operator_binary(evaluation, OP_EQUAL, *wanted, item);
    return failed(equal) ? FLOW_FAILED : equal.integer ? FLOW_STOP : FLOW_MORE;
}

struct value loop_find(struct evaluation *evaluation, struct value wanted,
                       const struct expr *source)
{
    enum flow flow = loop_over(evaluation, source, stop_at_equal, &wanted);
    return flow == FLOW_FAILED ? no_value() : value_bool(flow == FLOW_STOP);
}
