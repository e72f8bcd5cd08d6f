/*
 * A set that is too much work to count. Its diagram includes as many rules as the work limit
 * allows. The other rules are deferred: they are tested on each path that is taken through the
 * diagram.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "search/space/set.h"

enum {
    PROBE_LIMIT = 1 << 21,
    PROBE_HITS = 1024,  /* enough for an estimate within about 3% */
    COMMON_HITS = 16,   /* with fewer, drawing until a path is valid is too slow */
    EXAMPLE_LIMIT = 64, /* of those that probes find */
    FIRST_STEPS = 1 << 23,
    SEEK_STEPS = 1 << 26,
    WALK_STEPS_PER_AXIS = 128,
};

struct uncounted_set {
    struct arena *arena;
    struct rule_list *deferred; /* for each level, the rules whose last axis is there */
    uint64_t probes, hits;      /* random paths tried, and found valid */
    uint32_t **examples;        /* valid points, where random walks start */
    size_t example_count;
    const uint32_t *first; /* the first valid point; NULL if it was not found */
};

static size_t point_size(const struct set *set)
{
    return set->book->problem->spec->parameter_count * sizeof(uint32_t);
}

static void copy_axes(const struct set *set, uint32_t *to, const uint32_t *from)
{
    for (size_t level = 0; level < set->depth; level++)
        to[set->axes[level]] = from[set->axes[level]];
}

static bool level_holds(const struct set *set, struct rule_tester *tester, const uint32_t *point,
                        size_t level)
{
    struct rule_list deferred = set->uncounted->deferred[level];
    rule_tester_bind(tester, set->axes[level], point[set->axes[level]]);
    for (size_t k = 0; k < deferred.count; k++)
        if (!rule_holds(tester, deferred.items[k], point))
            return false;
    return true;
}

static bool deferred_rules_hold(const struct set *set, struct rule_tester *tester,
                                const uint32_t *point)
{
    for (size_t level = 0; level < set->depth; level++)
        if (!level_holds(set, tester, point, level))
            return false;
    return true;
}

bool uncounted_set_allows(const struct set *set, const uint32_t *point)
{
    struct rule_tester tester = rule_tester_open(set->book, NULL);
    bool allowed = deferred_rules_hold(set, &tester, point);
    rule_tester_close(&tester);
    return allowed;
}

struct seek {
    const struct set *set;
    struct rule_tester *tester;
    uint32_t *point;
    uint64_t steps_left;
};

static enum walk seek_below(struct seek *seek, uint32_t node, size_t level, uint32_t from)
{
    const struct set *set = seek->set;
    if (level == set->depth)
        return WALK_FOUND;
    for (const struct edge *edge; (edge = diagram_edge_from(&set->diagram, node, from)); from++) {
        if (!seek->steps_left--)
            return WALK_LOST;
        from = edge->first > from ? edge->first : from;
        seek->point[set->axes[level]] = from;
        if (!level_holds(set, seek->tester, seek->point, level))
            continue;
        enum walk walk = seek_below(seek, edge->child, level + 1, 0);
        if (walk != WALK_ENDED)
            return walk;
    }
    return WALK_ENDED;
}

enum walk uncounted_set_seek(const struct set *set, uint32_t *point, size_t level, uint32_t from)
{
    if (level == 0 && from == 0) {
        if (!set->uncounted->first)
            return WALK_LOST;
        copy_axes(set, point, set->uncounted->first);
        return WALK_FOUND;
    }
    struct rule_tester tester = rule_tester_open(set->book, NULL);
    for (size_t above = 0; above < level; above++)
        rule_tester_bind(&tester, set->axes[above], point[set->axes[above]]);
    struct seek seek = {set, &tester, point, SEEK_STEPS};
    enum walk walk = seek_below(&seek, set_node_at(set, point, level), level, from);
    rule_tester_close(&tester);
    return walk;
}

static bool draw(const struct set *set, struct rule_tester *tester, struct rng *rng, uint64_t tries,
                 uint32_t *point)
{
    while (tries--) {
        set_take_random_path(set, rng, point);
        if (deferred_rules_hold(set, tester, point))
            return true;
    }
    return false;
}

/* Samples by a random walk over valid combinations. Returns whether it left its start. */
static bool random_walk(const struct set *set, struct rule_tester *tester, struct rng *rng,
                        uint32_t *point)
{
    const uint32_t *start = set->uncounted->examples[rng_below(rng, set->uncounted->example_count)];
    uint32_t *trial = xmemdup(start, point_size(set));
    copy_axes(set, point, start);
    for (size_t step = 0; step < WALK_STEPS_PER_AXIS * set->depth; step++) {
        do {
            size_t axis = set->axes[rng_below(rng, set->depth)];
            trial[axis] =
                (uint32_t)rng_step(rng, trial[axis], set->book->problem->axes[axis].count);
        } while (rng_next(rng) & 1);
        if (set_node_at(set, trial, set->depth) == DIAGRAM_END &&
            deferred_rules_hold(set, tester, trial))
            copy_axes(set, point, trial);
        else
            copy_axes(set, trial, point);
    }
    bool moved = memcmp(trial, start, point_size(set)) != 0;
    free(trial);
    return moved;
}

void uncounted_set_sample(const struct set *set, struct rng *rng, uint32_t *point)
{
    const struct uncounted_set *uncounted = set->uncounted;
    struct rule_tester tester = rule_tester_open(set->book, NULL);
    bool done = uncounted->hits < COMMON_HITS &&
                (random_walk(set, &tester, rng, point) || !uncounted->hits);
    if (!done && !draw(set, &tester, rng, PROBE_LIMIT, point))
        random_walk(set, &tester, rng, point);
    rule_tester_close(&tester);
}

double uncounted_set_estimate(const struct set *set)
{
    const struct uncounted_set *uncounted = set->uncounted;
    double hits = uncounted->hits ? (double)uncounted->hits : 0.5;
    return fmax(
        1, round(set->diagram.nodes[set->diagram.root].paths * hits / (double)uncounted->probes));
}

static int compare_widths(const void *left, const void *right)
{
    const struct rule *a = *(const struct rule *const *)left;
    const struct rule *b = *(const struct rule *const *)right;
    if (a->axis_count != b->axis_count)
        return a->axis_count < b->axis_count ? -1 : 1;
    return (a > b) - (a < b);
}

static void defer_rule(struct set *set, const struct rule *rule)
{
    size_t level = 0;
    while (set->axes[level] != rule->axes[rule->axis_count - 1])
        level++;
    struct rule_list *deferred = &set->uncounted->deferred[level];
    ARENA_PUSH(set->uncounted->arena, deferred->items, deferred->count, rule);
}

/* Tries to add each rule to the diagram, those with the fewest axes first, and defers the rest. */
static void build_diagram(struct set *set, struct rule_list rules, struct rule_tester *tester,
                          uint64_t work)
{
    struct rule_list taken = {
        arena_copy(set->uncounted->arena, rules.items, rules.count * sizeof *rules.items), 0};
    qsort(taken.items, rules.count, sizeof *taken.items, compare_widths);
    compile_rules(set, taken, tester, UINT64_MAX, &set->diagram);
    for (size_t k = 0; k < rules.count; k++) {
        struct diagram diagram;
        taken.items[taken.count++] = taken.items[k];
        if (taken.count < rules.count &&
            compile_rules(set, taken, tester, work / 2 / rules.count, &diagram)) {
            diagram_release(&set->diagram);
            set->diagram = diagram;
        } else {
            defer_rule(set, taken.items[--taken.count]);
        }
    }
}

static const uint32_t *add_example(struct set *set, const uint32_t *point)
{
    struct uncounted_set *uncounted = set->uncounted;
    uint32_t *copy = arena_copy(uncounted->arena, point, point_size(set));
    ARENA_PUSH(uncounted->arena, uncounted->examples, uncounted->example_count, copy);
    return copy;
}

/*
 * Valid points that are too rare to sample tend to lie at the defaults, or on the diagonal from all
 * axes' first values to their last.
 */
static void try_likely_points(struct set *set, struct rule_tester *tester, uint32_t *point)
{
    enum { STOPS = 64 };
    copy_axes(set, point, set->book->origin);
    for (size_t stop = 0; stop <= STOPS + 1; stop++) {
        for (size_t level = 0; stop && level < set->depth; level++) {
            size_t axis = set->axes[level], last = set->book->problem->axes[axis].count - 1;
            point[axis] = (uint32_t)(last * (stop - 1) / STOPS);
        }
        set_take_nearest_path(set, point);
        if (deferred_rules_hold(set, tester, point))
            add_example(set, point);
    }
}

enum walk uncounted_set_make(struct arena *arena, struct set *set, struct rule_list rules,
                             struct rule_tester *tester, uint64_t work)
{
    struct uncounted_set *uncounted = set->uncounted = arena_alloc(arena, 1, sizeof *uncounted);
    uncounted->arena = arena;
    uncounted->deferred = arena_alloc(uncounted->arena, set->depth, sizeof *uncounted->deferred);
    build_diagram(set, rules, tester, work);
    if (set->diagram.root == DIAGRAM_EMPTY)
        return WALK_ENDED;

    uint32_t *point = arena_copy(uncounted->arena, set->book->origin, point_size(set));
    struct seek seek = {set, tester, point, FIRST_STEPS};
    enum walk walk = seek_below(&seek, set->diagram.root, 0, 0);
    if (walk == WALK_ENDED)
        return walk;
    if (walk == WALK_FOUND)
        uncounted->first = add_example(set, point);
    struct rng rng = {0};
    for (; uncounted->probes < PROBE_LIMIT && uncounted->hits < PROBE_HITS; uncounted->probes++)
        if (draw(set, tester, &rng, 1, point) && uncounted->hits++ < EXAMPLE_LIMIT)
            add_example(set, point);
    try_likely_points(set, tester, point);
    return uncounted->example_count ? WALK_FOUND : WALK_LOST;
}
