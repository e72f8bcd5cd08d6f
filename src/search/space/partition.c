#include "search/space/partition.h"

#include <stdlib.h>

#include "search/space/compile.h"
#include "search/space/uncounted_set.h"

static size_t root_of(size_t *roots, size_t axis)
{
    while (roots[axis] != axis)
        axis = roots[axis] = roots[roots[axis]];
    return axis;
}

/* For each axis, the first axis of its set. */
static size_t *link_axes(const struct rulebook *book, size_t rule_count, size_t axis_count)
{
    size_t *roots = xcalloc(axis_count, sizeof *roots);
    for (size_t axis = 0; axis < axis_count; axis++)
        roots[axis] = axis;
    for (const struct rule *rule = book->rules; rule_count--; rule++) {
        for (size_t k = 1; k < rule->axis_count; k++) {
            size_t a = root_of(roots, rule->axes[0]), b = root_of(roots, rule->axes[k]);
            roots[a > b ? a : b] = a > b ? b : a;
        }
    }
    for (size_t axis = 0; axis < axis_count; axis++)
        roots[axis] = root_of(roots, axis);
    return roots;
}

static struct diagram one_value(uint32_t index)
{
    struct diagram_builder builder = diagram_begin();
    diagram_add_edge(&builder, 0, index, 1, DIAGRAM_END);
    uint32_t root = diagram_end_node(&builder, 0);
    return diagram_end(&builder, root);
}

static enum walk solve(struct set *set, struct rule_list rules, struct rule_tester *tester,
                       uint64_t work)
{
    if (!set->book->varying[set->axes[0]])
        set->diagram = one_value(set->book->origin[set->axes[0]]);
    else if (!compile_rules(set, rules, tester, rules.count ? work : UINT64_MAX, &set->diagram))
        return uncounted_set_make(set, rules, tester, work);
    return set->diagram.root == DIAGRAM_EMPTY ? WALK_ENDED : WALK_FOUND;
}

static enum walk add_set(struct partition *partition, struct rule_tester *tester, size_t rule_count,
                         const size_t *roots, size_t root, uint64_t work)
{
    const struct rulebook *book = tester->book;
    struct set set = {.book = book};
    ARRAY_PUSH(set.axes, set.depth, root);
    for (size_t axis = root + 1; axis < book->problem->spec->parameter_count; axis++)
        if (roots[axis] == root)
            ARRAY_PUSH(set.axes, set.depth, axis);
    struct rule_list rules = {0};
    for (size_t k = 0; k < rule_count; k++)
        if (book->rules[k].axis_count && roots[book->rules[k].axes[0]] == root)
            ARRAY_PUSH(rules.items, rules.count, &book->rules[k]);
    enum walk walk = solve(&set, rules, tester, work);
    ARRAY_PUSH(partition->sets, partition->count, set);
    free(rules.items);
    return walk;
}

enum walk partition_make(struct partition *partition, const struct rulebook *book,
                         size_t rule_count, uint64_t work, bool *erred)
{
    *partition = (struct partition){0};
    size_t axis_count = book->problem->spec->parameter_count;
    size_t *roots = link_axes(book, rule_count, axis_count);
    struct rule_tester tester = rule_tester_open(book, erred);
    enum walk walk = WALK_FOUND;
    for (size_t k = 0; k < rule_count && walk == WALK_FOUND; k++)
        if (!book->rules[k].axis_count && !rule_holds(&tester, &book->rules[k], book->origin))
            walk = WALK_ENDED;
    for (size_t axis = 0; axis < axis_count && walk == WALK_FOUND; axis++)
        if (roots[axis] == axis)
            walk = add_set(partition, &tester, rule_count, roots, axis, work);
    rule_tester_close(&tester);
    free(roots);
    return walk;
}

void partition_release(struct partition *partition)
{
    for (size_t k = 0; k < partition->count; k++)
        set_release(&partition->sets[k]);
    free(partition->sets);
    *partition = (struct partition){0};
}

void partition_example(const struct partition *partition, uint32_t *point)
{
    struct rng rng = {0};
    for (size_t k = 0; k < partition->count; k++)
        if (set_seek(&partition->sets[k], point, 0, 0) != WALK_FOUND)
            set_sample(&partition->sets[k], &rng, point);
}
