#include "search/space/tangle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "search/space/compile.h"

enum {
    PROBE_LIMIT = 1 << 21,
    PROBE_HITS = 1024,  /* enough for an estimate within about 3% */
    COMMON_HITS = 16,   /* with fewer, drawing until a path is valid is too slow */
    WITNESS_LIMIT = 64, /* from probes */
    FIRST_STEPS = 1 << 23,
    SEEK_STEPS = 1 << 26,
    WANDER_STEPS_PER_AXIS = 128,
};

struct tangle {
    struct arena arena;
    struct rule_list *loose; /* for each level, those whose last axis it is */
    uint64_t probes, hits;   /* random paths tried, and found valid */
    uint32_t **witnesses;    /* valid configurations to wander from */
    size_t witness_count;
    const uint32_t *first; /* NULL if it is out of reach */
};

static size_t config_size(const struct set *set)
{
    return set->book->problem->spec->parameter_count * sizeof(uint32_t);
}

static void copy_axes(const struct set *set, uint32_t *to, const uint32_t *from)
{
    for (size_t level = 0; level < set->depth; level++)
        to[set->axes[level]] = from[set->axes[level]];
}

static bool level_holds(const struct set *set, struct judge *judge, const uint32_t *config,
                        size_t level)
{
    struct rule_list loose = set->tangle->loose[level];
    judge_bind(judge, set->axes[level], config[set->axes[level]]);
    for (size_t k = 0; k < loose.count; k++)
        if (!judge_holds(judge, loose.items[k], config))
            return false;
    return true;
}

static bool loose_rules_hold(const struct set *set, struct judge *judge, const uint32_t *config)
{
    for (size_t level = 0; level < set->depth; level++)
        if (!level_holds(set, judge, config, level))
            return false;
    return true;
}

bool tangle_allows(const struct set *set, const uint32_t *config)
{
    struct judge judge = judge_open(set->book, NULL);
    bool allowed = loose_rules_hold(set, &judge, config);
    judge_close(&judge);
    return allowed;
}

struct seeker {
    const struct set *set;
    struct judge *judge;
    uint32_t *config;
    uint64_t steps_left;
};

static enum walk seek_below(struct seeker *seeker, uint32_t node, size_t level, uint32_t from)
{
    const struct set *set = seeker->set;
    if (level == set->depth)
        return WALK_FOUND;
    for (const struct edge *edge; (edge = diagram_edge_from(&set->diagram, node, from)); from++) {
        if (!seeker->steps_left--)
            return WALK_LOST;
        from = edge->first > from ? edge->first : from;
        seeker->config[set->axes[level]] = from;
        if (!level_holds(set, seeker->judge, seeker->config, level))
            continue;
        enum walk walk = seek_below(seeker, edge->child, level + 1, 0);
        if (walk != WALK_ENDED)
            return walk;
    }
    return WALK_ENDED;
}

enum walk tangle_seek(const struct set *set, uint32_t *config, size_t level, uint32_t from)
{
    if (level == 0 && from == 0) {
        if (!set->tangle->first)
            return WALK_LOST;
        copy_axes(set, config, set->tangle->first);
        return WALK_FOUND;
    }
    struct judge judge = judge_open(set->book, NULL);
    for (size_t above = 0; above < level; above++)
        judge_bind(&judge, set->axes[above], config[set->axes[above]]);
    struct seeker seeker = {set, &judge, config, SEEK_STEPS};
    enum walk walk = seek_below(&seeker, set_node_at(set, config, level), level, from);
    judge_close(&judge);
    return walk;
}

static bool draw(const struct set *set, struct judge *judge, struct rng *rng, uint64_t tries,
                 uint32_t *config)
{
    while (tries--) {
        set_take_random_path(set, rng, config);
        if (loose_rules_hold(set, judge, config))
            return true;
    }
    return false;
}

static void nudge(const struct set *set, struct rng *rng, uint32_t *config)
{
    size_t axis = set->axes[rng_below(rng, set->depth)];
    config[axis] = (uint32_t)rng_step(rng, config[axis], set->book->problem->axes[axis].count);
}

/* A random walk over valid combinations, which tends to the uniform over those that it reaches. */
static bool wander(const struct set *set, struct judge *judge, struct rng *rng, uint32_t *config)
{
    const uint32_t *start = set->tangle->witnesses[rng_below(rng, set->tangle->witness_count)];
    uint32_t *trial = xmemdup(start, config_size(set));
    copy_axes(set, config, start);
    for (size_t step = 0; step < WANDER_STEPS_PER_AXIS * set->depth; step++) {
        do
            nudge(set, rng, trial);
        while (rng_next(rng) & 1);
        if (set_node_at(set, trial, set->depth) == DIAGRAM_END &&
            loose_rules_hold(set, judge, trial))
            copy_axes(set, config, trial);
        else
            copy_axes(set, trial, config);
    }
    bool moved = memcmp(trial, start, config_size(set)) != 0;
    free(trial);
    return moved;
}

void tangle_sample(const struct set *set, struct rng *rng, uint32_t *config)
{
    const struct tangle *tangle = set->tangle;
    struct judge judge = judge_open(set->book, NULL);
    bool done = tangle->hits < COMMON_HITS && (wander(set, &judge, rng, config) || !tangle->hits);
    if (!done && !draw(set, &judge, rng, PROBE_LIMIT, config))
        wander(set, &judge, rng, config);
    judge_close(&judge);
}

double tangle_estimate(const struct set *set)
{
    const struct tangle *tangle = set->tangle;
    double hits = tangle->hits ? (double)tangle->hits : 0.5;
    return fmax(1,
                round(set->diagram.nodes[set->diagram.root].paths * hits / (double)tangle->probes));
}

static int compare_widths(const void *left, const void *right)
{
    const struct rule *a = *(const struct rule *const *)left;
    const struct rule *b = *(const struct rule *const *)right;
    if (a->axis_count != b->axis_count)
        return a->axis_count < b->axis_count ? -1 : 1;
    return (a > b) - (a < b);
}

static void loosen(struct set *set, const struct rule *rule)
{
    size_t level = 0;
    while (set->axes[level] != rule->axes[rule->axis_count - 1])
        level++;
    struct rule_list *loose = &set->tangle->loose[level];
    ARENA_PUSH(&set->tangle->arena, loose->items, loose->count, rule);
}

/* Offers the diagram each rule in turn, the narrowest first. */
static void take_in_rules(struct set *set, struct rule_list rules, struct judge *judge,
                          uint64_t work)
{
    struct rule_list taken = {xmemdup(rules.items, rules.count * sizeof *rules.items), 0};
    qsort(taken.items, rules.count, sizeof *taken.items, compare_widths);
    compile_rules(set, taken, judge, UINT64_MAX, &set->diagram);
    for (size_t k = 0; k < rules.count; k++) {
        struct diagram diagram;
        taken.items[taken.count++] = taken.items[k];
        if (taken.count < rules.count &&
            compile_rules(set, taken, judge, work / 2 / rules.count, &diagram)) {
            diagram_release(&set->diagram);
            set->diagram = diagram;
        } else {
            loosen(set, taken.items[--taken.count]);
        }
    }
    free(taken.items);
}

static const uint32_t *add_witness(struct set *set, const uint32_t *config)
{
    struct tangle *tangle = set->tangle;
    uint32_t *copy = arena_copy(&tangle->arena, config, config_size(set));
    ARENA_PUSH(&tangle->arena, tangle->witnesses, tangle->witness_count, copy);
    return copy;
}

static void probe(struct set *set, struct judge *judge, uint32_t *config)
{
    struct tangle *tangle = set->tangle;
    struct rng rng = {0};
    for (; tangle->probes < PROBE_LIMIT && tangle->hits < PROBE_HITS; tangle->probes++)
        if (draw(set, judge, &rng, 1, config) && tangle->hits++ < WITNESS_LIMIT)
            add_witness(set, config);
}

/* Rare valid points tend to lie at the defaults, or where all values are alike small or large. */
static void try_landmarks(struct set *set, struct judge *judge, uint32_t *config)
{
    enum { STOPS = 64 };
    copy_axes(set, config, set->book->origin);
    for (size_t stop = 0; stop <= STOPS + 1; stop++) {
        for (size_t level = 0; stop && level < set->depth; level++) {
            size_t axis = set->axes[level], last = set->book->problem->axes[axis].count - 1;
            config[axis] = (uint32_t)(last * (stop - 1) / STOPS);
        }
        set_take_nearest_path(set, config);
        if (loose_rules_hold(set, judge, config))
            add_witness(set, config);
    }
}

enum walk tangle_make(struct set *set, struct rule_list rules, struct judge *judge, uint64_t work)
{
    struct tangle *tangle = set->tangle = xcalloc(1, sizeof *tangle);
    tangle->loose = arena_alloc(&tangle->arena, set->depth, sizeof *tangle->loose);
    take_in_rules(set, rules, judge, work);
    if (set->diagram.root == DIAGRAM_EMPTY)
        return WALK_ENDED;

    uint32_t *config = arena_copy(&tangle->arena, set->book->origin, config_size(set));
    struct seeker seeker = {set, judge, config, FIRST_STEPS};
    enum walk walk = seek_below(&seeker, set->diagram.root, 0, 0);
    if (walk == WALK_ENDED)
        return walk;
    if (walk == WALK_FOUND)
        tangle->first = add_witness(set, config);
    probe(set, judge, config);
    try_landmarks(set, judge, config);
    return tangle->witness_count ? WALK_FOUND : WALK_LOST;
}

void tangle_free(struct tangle *tangle)
{
    if (tangle)
        arena_release(&tangle->arena);
    free(tangle);
}
