/*
 * A set is a group of axes that rules link to each other and to no others, with the valid
 * combinations of their values. A space is the product of its sets. Each function takes a whole
 * point, and reads or writes only the set's axes.
 */
#pragma once

#include "search/space/diagram.h"
#include "search/space/rule.h"
#include "search/space/space.h"

struct rule_list {
    const struct rule **items;
    size_t count;
};

struct set {
    const struct rulebook *book; /* NULL in a space made from rows */
    size_t *axes;                /* one for each level of the diagram, ascending */
    size_t depth;
    struct diagram diagram;
    struct uncounted_set *uncounted; /* NULL if the diagram's paths are exactly the valid ones */
};

bool set_contains(const struct set *set, const uint32_t *point);
void set_sample(const struct set *set, struct rng *rng, uint32_t *point);

/*
 * Moves `point` to the first valid combination that keeps its indices above `level`, and has an
 * index of at least `from` at `level`. Some valid combination must start with the kept indices.
 */
enum walk set_seek(const struct set *set, uint32_t *point, size_t level, uint32_t from);

/* These use only the diagram, and so ignore the deferred rules of an uncounted set. */
uint32_t set_node_at(const struct set *set, const uint32_t *point, size_t level);
void set_take_random_path(const struct set *set, struct rng *rng, uint32_t *point);
void set_take_nearest_path(const struct set *set, uint32_t *point);

/*
 * Builds the diagram over the set's axes. Returns false if that takes too much memory, or more than
 * `work` steps. A step is one value tried or one expression evaluated.
 */
bool compile_rules(const struct set *set, struct rule_list rules, struct rule_tester *tester,
                   uint64_t work, struct diagram *diagram);

/*
 * For a set that is too much work to count: fills in `diagram` and `uncounted`, and looks for valid
 * combinations. Returns WALK_ENDED if there is none, and WALK_LOST if it gave up looking.
 */
enum walk uncounted_set_make(struct arena *arena, struct set *set, struct rule_list rules,
                             struct rule_tester *tester, uint64_t work);
double uncounted_set_estimate(const struct set *set);

/* Whether the deferred rules hold. */
bool uncounted_set_allows(const struct set *set, const uint32_t *point);

/* As set_sample() and set_seek(). */
void uncounted_set_sample(const struct set *set, struct rng *rng, uint32_t *point);
enum walk uncounted_set_seek(const struct set *set, uint32_t *point, size_t level, uint32_t from);
