#include "search/space/set.h"

uint32_t set_node_at(const struct set *set, const uint32_t *point, size_t level)
{
    uint32_t node = set->diagram.root;
    for (size_t above = 0; above < level && node != DIAGRAM_EMPTY; above++) {
        uint32_t index = point[set->axes[above]];
        const struct edge *edge = diagram_edge_from(&set->diagram, node, index);
        node = edge && edge->first <= index ? edge->child : DIAGRAM_EMPTY;
    }
    return node;
}

void set_take_random_path(const struct set *set, struct rng *rng, uint32_t *point)
{
    uint32_t node = set->diagram.root;
    for (size_t level = 0; level < set->depth; level++)
        point[set->axes[level]] = diagram_take_random(&set->diagram, &node, rng);
}

void set_take_nearest_path(const struct set *set, uint32_t *point)
{
    uint32_t node = set->diagram.root;
    for (size_t level = 0; level < set->depth; level++) {
        uint32_t *index = &point[set->axes[level]];
        *index = diagram_take_nearest(&set->diagram, &node, *index);
    }
}

bool set_contains(const struct set *set, const uint32_t *point)
{
    return set_node_at(set, point, set->depth) == DIAGRAM_END &&
           (!set->uncounted || uncounted_set_allows(set, point));
}

void set_sample(const struct set *set, struct rng *rng, uint32_t *point)
{
    if (set->uncounted)
        uncounted_set_sample(set, rng, point);
    else
        set_take_random_path(set, rng, point);
}

enum walk set_seek(const struct set *set, uint32_t *point, size_t level, uint32_t from)
{
    if (set->uncounted)
        return uncounted_set_seek(set, point, level, from);
    for (uint32_t node = set_node_at(set, point, level); level < set->depth; level++, from = 0) {
        const struct edge *edge = diagram_edge_from(&set->diagram, node, from);
        if (!edge)
            return WALK_ENDED;
        point[set->axes[level]] = edge->first > from ? edge->first : from;
        node = edge->child;
    }
    return WALK_FOUND;
}
