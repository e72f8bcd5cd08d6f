/* Divides the axes into sets that share no rule, so that each set can be counted on its own. */
#include "search/space/internal.h"

static size_t root_of(size_t *roots, size_t axis)
{
    while (roots[axis] != axis)
        axis = roots[axis] = roots[roots[axis]];
    return axis;
}

/* For each axis, the first axis of its set. */
static size_t *link_axes(struct space *space, size_t rule_count)
{
    size_t *roots = arena_alloc(&space->arena, space->axis_count, sizeof *roots);
    for (size_t axis = 0; axis < space->axis_count; axis++)
        roots[axis] = axis;
    for (const struct rule *rule = space->book->rules; rule_count--; rule++) {
        for (size_t k = 1; k < rule->axis_count; k++) {
            size_t a = root_of(roots, rule->axes[0]), b = root_of(roots, rule->axes[k]);
            roots[a > b ? a : b] = a > b ? b : a;
        }
    }
    for (size_t axis = 0; axis < space->axis_count; axis++)
        roots[axis] = root_of(roots, axis);
    return roots;
}

static enum walk add_set(struct space *space, struct rule_tester *tester, size_t rule_count,
                         const size_t *roots, size_t root)
{
    const struct rulebook *book = space->book;
    struct set *set = &space->sets[space->set_count++];
    set->book = book;
    for (size_t axis = root; axis < space->axis_count; axis++)
        if (roots[axis] == root)
            ARENA_PUSH(&space->arena, set->axes, set->depth, axis);
    struct rule_list rules = {0};
    for (size_t k = 0; k < rule_count; k++)
        if (book->rules[k].axis_count && roots[book->rules[k].axes[0]] == root)
            ARENA_PUSH(&space->arena, rules.items, rules.count, &book->rules[k]);
    if (!compile_rules(set, rules, tester, rules.count ? space->work : UINT64_MAX, &set->diagram))
        return uncounted_set_make(&space->arena, set, rules, tester, space->work);
    return set->diagram.root == DIAGRAM_EMPTY ? WALK_ENDED : WALK_FOUND;
}

enum walk space_partition(struct space *space, size_t rule_count, bool *erred)
{
    const struct rulebook *book = space->book;
    size_t *roots = link_axes(space, rule_count);
    struct rule_tester tester = rule_tester_open(book, erred);
    enum walk walk = WALK_FOUND;
    for (size_t k = 0; k < rule_count && walk == WALK_FOUND; k++)
        if (!book->rules[k].axis_count && !rule_holds(&tester, &book->rules[k], book->origin))
            walk = WALK_ENDED;
    for (size_t axis = 0; axis < space->axis_count && walk == WALK_FOUND; axis++)
        if (roots[axis] == axis)
            walk = add_set(space, &tester, rule_count, roots, axis);
    rule_tester_close(&tester);
    return walk;
}
