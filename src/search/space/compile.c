/*
 * A depth-first search that tests each rule at the level of its last axis. The subtree below a node
 * depends only on the state of the rules that are partly bound, such as the sum of the terms known
 * so far. So the subtree for each such state is built once, and then reused.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "search/space/set.h"

/* With the tables that find them, these take about 200 MB at worst. */
enum { STATE_LIMIT = 3 << 19, NODE_LIMIT = 3 << 18, EDGE_LIMIT = 1 << 21 };

/* A partly bound rule, as it is just after one of its axes has been given a value. */
struct progress {
    const struct rule *rule;
    struct expr_parts known;
    bool knows_when_axis;
    struct hash state;
};

struct level {
    struct rule_list finished;
    struct progress **advanced, **unfinished; /* that use this axis; that use it or one above */
    size_t advanced_count, unfinished_count;
};

struct compiler {
    const struct set *set;
    struct rule_tester *tester;
    struct arena arena;
    struct level *levels;
    uint32_t *point;
    struct diagram_builder builder;
    struct table nodes_by_state;
    struct strbuf bytes;
    uint64_t work, work_limit;
    bool gave_up;
};

static struct expr_slot open_slot(const struct axis *axis)
{
    struct expr_slot slot = {.open = true, .bounded = true};
    for (size_t k = 0; slot.bounded && k < axis->count; k++) {
        slot.bounded = axis->values[k].kind == VALUE_INT || axis->values[k].kind == VALUE_BOOL;
        slot.magnitude = fmax(slot.magnitude, fabs((double)axis->values[k].integer));
    }
    return slot;
}

static void plan_rule(struct compiler *compiler, const struct rule *rule)
{
    const struct problem *problem = compiler->set->book->problem;
    const struct spec_parameter *parameters = problem->spec->parameters;
    struct arena *arena = &compiler->arena;
    struct expr_slot *slots = xcalloc(problem->spec->scope.count, sizeof *slots);
    for (size_t k = 0; rule->axis_count > 1 && k < rule->axis_count; k++)
        slots[parameters[rule->axes[k]].slot] = open_slot(&problem->axes[rule->axes[k]]);

    struct progress *progress = NULL;
    for (size_t at = 0, bound = 0; bound < rule->axis_count; at++) {
        struct level *level = &compiler->levels[at];
        size_t axis = compiler->set->axes[at];
        if (axis == rule->axes[bound]) {
            if (++bound == rule->axis_count) {
                ARENA_PUSH(arena, level->finished.items, level->finished.count, rule);
                break;
            }
            slots[parameters[axis].slot].open = false;
            progress = arena_alloc(arena, 1, sizeof *progress);
            progress->rule = rule;
            progress->known = expr_known_parts(arena, rule->expr, &problem->spec->scope, slots);
            progress->knows_when_axis = rule->when_axis <= axis;
            ARENA_PUSH(arena, level->advanced, level->advanced_count, progress);
        }
        if (progress)
            ARENA_PUSH(arena, level->unfinished, level->unfinished_count, progress);
    }
    free(slots);
}

/* Writes a value for hashing. Unlike value_hash() it tells every kind apart, even 1 from true. */
static void write_value(struct strbuf *bytes, struct value value)
{
    uint64_t words[2] = {value.kind};
    if (value.kind == VALUE_TEXT)
        words[1] = strlen(value.text);
    else if (value.kind == VALUE_LIST)
        words[1] = value.list->count;
    else
        words[1] = (uint64_t)value.integer;
    strbuf_add(bytes, words, sizeof words);
    if (value.kind == VALUE_TEXT)
        strbuf_puts(bytes, value.text);
    for (size_t k = 0; value.kind == VALUE_LIST && k < value.list->count; k++)
        write_value(bytes, value.list->items[k]);
}

static void advance(struct compiler *compiler, struct progress *progress)
{
    struct rule_tester *tester = compiler->tester;
    bool at_default = progress->knows_when_axis &&
                      rule_is_at_default(tester->book, progress->rule, compiler->point);
    uint64_t head[] = {(uint64_t)(progress->rule - tester->book->rules), at_default};
    strbuf_set_length(&compiler->bytes, 0);
    strbuf_add(&compiler->bytes, head, sizeof head);
    for (size_t k = 0; !at_default && k < progress->known.count; k++, compiler->work++) {
        struct value value;
        struct error error;
        if (!expr_eval(progress->known.items[k], tester->slots, &tester->scratch, &value, &error))
            value = (struct value){VALUE_UNSET, .integer = error.kind};
        write_value(&compiler->bytes, value);
    }
    if (tester->scratch.newest)
        arena_reset(&tester->scratch);
    progress->state = hash_of(compiler->bytes.data, compiler->bytes.length);
}

static struct hash state_below(struct compiler *compiler, size_t at)
{
    const struct level *level = &compiler->levels[at];
    for (size_t k = 0; k < level->advanced_count; k++)
        advance(compiler, level->advanced[k]);
    struct hash state = {at, at};
    for (size_t k = 0; k < level->unfinished_count; k++)
        hash_add_unordered(&state, level->unfinished[k]->state);
    return state;
}

static uint32_t compile_node(struct compiler *compiler, size_t at);

static uint32_t compile_child(struct compiler *compiler, size_t at)
{
    struct rule_list finished = compiler->levels[at].finished;
    for (size_t k = 0; k < finished.count; k++) {
        compiler->work++;
        if (!rule_holds(compiler->tester, finished.items[k], compiler->point))
            return DIAGRAM_EMPTY;
    }
    if (at + 1 == compiler->set->depth)
        return DIAGRAM_END;

    struct hash state = state_below(compiler, at);
    size_t node;
    if (!table_get(&compiler->nodes_by_state, state, &node)) {
        node = compile_node(compiler, at + 1);
        if (compiler->nodes_by_state.count < STATE_LIMIT)
            table_put(&compiler->nodes_by_state, state, node);
    }
    return (uint32_t)node;
}

static bool may_go_on(struct compiler *compiler)
{
    const struct diagram_builder *builder = &compiler->builder;
    compiler->gave_up |= ++compiler->work > compiler->work_limit ||
                         builder->diagram.node_count >= NODE_LIMIT ||
                         builder->diagram.edge_count + builder->height >= EDGE_LIMIT;
    return !compiler->gave_up;
}

static uint32_t compile_node(struct compiler *compiler, size_t at)
{
    const struct level *level = &compiler->levels[at];
    size_t axis = compiler->set->axes[at], base = compiler->builder.height;
    const struct rulebook *book = compiler->set->book;
    uint32_t first = book->varying[axis] ? 0 : book->origin[axis];
    uint32_t count = book->varying[axis] ? (uint32_t)book->problem->axes[axis].count : 1;
    uint32_t run = level->finished.count || level->advanced_count ? 1 : count;
    for (uint32_t index = first; index < first + count; index += run) {
        if (!may_go_on(compiler))
            return DIAGRAM_EMPTY;
        compiler->point[axis] = index;
        rule_tester_bind(compiler->tester, axis, index);
        uint32_t child = compile_child(compiler, at);
        diagram_add_edge(&compiler->builder, base, index, run, child);
    }
    return diagram_end_node(&compiler->builder, base);
}

bool compile_rules(const struct set *set, struct rule_list rules, struct rule_tester *tester,
                   uint64_t work, struct diagram *diagram)
{
    struct compiler compiler = {
        .set = set, .tester = tester, .builder = diagram_begin(), .work_limit = work};
    size_t point_size = set->book->problem->spec->parameter_count * sizeof *compiler.point;
    compiler.point = arena_copy(&compiler.arena, set->book->origin, point_size);
    compiler.levels = arena_alloc(&compiler.arena, set->depth, sizeof *compiler.levels);
    for (size_t k = 0; k < rules.count; k++)
        plan_rule(&compiler, rules.items[k]);

    uint32_t root = compile_node(&compiler, 0);
    *diagram = diagram_end(&compiler.builder, root);
    if (compiler.gave_up)
        diagram_release(diagram);
    table_release(&compiler.nodes_by_state);
    strbuf_release(&compiler.bytes);
    arena_release(&compiler.arena);
    return !compiler.gave_up;
}
