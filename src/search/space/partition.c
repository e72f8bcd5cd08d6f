#include "search/space/partition.h"

#include <stdlib.h>

#include "search/space/compile.h"
#include "search/space/tangle.h"

static size_t leader_of(size_t *leaders, size_t axis)
{
    while (leaders[axis] != axis)
        axis = leaders[axis] = leaders[leaders[axis]];
    return axis;
}

/* For each axis, the first axis of its set. */
static size_t *link_axes(const struct rulebook *book, size_t rule_count, size_t axis_count)
{
    size_t *leaders = xcalloc(axis_count, sizeof *leaders);
    for (size_t axis = 0; axis < axis_count; axis++)
        leaders[axis] = axis;
    for (const struct rule *rule = book->rules; rule_count--; rule++) {
        for (size_t k = 1; k < rule->axis_count; k++) {
            size_t a = leader_of(leaders, rule->axes[0]), b = leader_of(leaders, rule->axes[k]);
            leaders[a > b ? a : b] = a > b ? b : a;
        }
    }
    for (size_t axis = 0; axis < axis_count; axis++)
        leaders[axis] = leader_of(leaders, axis);
    return leaders;
}

static struct diagram one_value(uint32_t index)
{
    struct diagram_builder builder = diagram_begin();
    diagram_add_edge(&builder, 0, index, 1, DIAGRAM_END);
    uint32_t root = diagram_end_node(&builder, 0);
    return diagram_end(&builder, root);
}

static enum walk solve(struct set *set, struct rule_list rules, struct judge *judge, uint64_t work)
{
    if (!set->book->varying[set->axes[0]])
        set->diagram = one_value(set->book->origin[set->axes[0]]);
    else if (!compile_rules(set, rules, judge, rules.count ? work : UINT64_MAX, &set->diagram))
        return tangle_make(set, rules, judge, work);
    return set->diagram.root == DIAGRAM_EMPTY ? WALK_ENDED : WALK_FOUND;
}

static enum walk add_set(struct partition *partition, struct judge *judge, size_t rule_count,
                         const size_t *leaders, size_t leader, uint64_t work)
{
    const struct rulebook *book = judge->book;
    struct set set = {.book = book};
    ARRAY_PUSH(set.axes, set.depth, leader);
    for (size_t axis = leader + 1; axis < book->problem->spec->parameter_count; axis++)
        if (leaders[axis] == leader)
            ARRAY_PUSH(set.axes, set.depth, axis);
    struct rule_list rules = {0};
    for (size_t k = 0; k < rule_count; k++)
        if (book->rules[k].axis_count && leaders[book->rules[k].axes[0]] == leader)
            ARRAY_PUSH(rules.items, rules.count, &book->rules[k]);
    enum walk walk = solve(&set, rules, judge, work);
    ARRAY_PUSH(partition->sets, partition->count, set);
    free(rules.items);
    return walk;
}

enum walk partition_make(struct partition *partition, const struct rulebook *book,
                         size_t rule_count, uint64_t work, bool *erred)
{
    *partition = (struct partition){0};
    size_t axis_count = book->problem->spec->parameter_count;
    size_t *leaders = link_axes(book, rule_count, axis_count);
    struct judge judge = judge_open(book, erred);
    enum walk walk = WALK_FOUND;
    for (size_t k = 0; k < rule_count && walk == WALK_FOUND; k++)
        if (!book->rules[k].axis_count && !judge_holds(&judge, &book->rules[k], book->origin))
            walk = WALK_ENDED;
    for (size_t axis = 0; axis < axis_count && walk == WALK_FOUND; axis++)
        if (leaders[axis] == axis)
            walk = add_set(partition, &judge, rule_count, leaders, axis, work);
    judge_close(&judge);
    free(leaders);
    return walk;
}

void partition_release(struct partition *partition)
{
    for (size_t k = 0; k < partition->count; k++)
        set_release(&partition->sets[k]);
    free(partition->sets);
    *partition = (struct partition){0};
}

void partition_example(const struct partition *partition, uint32_t *config)
{
    struct rng rng = {0};
    for (size_t k = 0; k < partition->count; k++)
        if (set_seek(&partition->sets[k], config, 0, 0) != WALK_FOUND)
            set_sample(&partition->sets[k], &rng, config);
}
