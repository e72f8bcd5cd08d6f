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
    struct uncounted_set
        *uncounted; /* NULL if the diagram's paths are exactly the valid combinations */
};

void set_release(struct set *set);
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
