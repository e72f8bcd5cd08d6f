#include <stdlib.h>

#include "search/space/internal.h"

struct space *space_new(const struct axis *axes, size_t axis_count)
{
    struct space *space = xcalloc(1, sizeof *space);
    space->axes = axes;
    space->axis_count = axis_count;
    space->sets = arena_alloc(&space->arena, axis_count + 1, sizeof *space->sets);
    return space;
}

struct space *space_finish(struct space *space, const bool *varying)
{
    struct space_size *size = &space->size;
    *size = (struct space_size){.total = 1, .valid = 1, .exact = true, .count = 1};
    space->lookups = arena_alloc(&space->arena, space->axis_count, sizeof *space->lookups);
    for (size_t axis = 0; axis < space->axis_count; axis++) {
        space->lookups[axis] = lookup_make(&space->arena, &space->axes[axis]);
        if (!varying || varying[axis])
            size->total *= (double)space->axes[axis].count;
    }
    space->positions = arena_alloc(&space->arena, space->axis_count, sizeof *space->positions);
    for (size_t k = 0; k < space->set_count; k++) {
        const struct set *set = &space->sets[k];
        const struct node *root = &set->diagram.nodes[set->diagram.root];
        size->valid *= set->uncounted ? uncounted_set_estimate(set) : root->paths;
        size->exact = size->exact && !set->uncounted;
        if (!size->exact || __builtin_mul_overflow(size->count, root->count, &size->count))
            size->count = 0;
        for (size_t level = 0; level < set->depth; level++)
            space->positions[set->axes[level]] = (struct position){k, level};
    }
    return space;
}

void space_free(struct space *space)
{
    if (!space)
        return;
    for (size_t k = 0; k < space->set_count; k++)
        diagram_release(&space->sets[k].diagram);
    arena_release(&space->arena);
    free(space);
}

size_t space_axis_count(const struct space *space)
{
    return space->axis_count;
}

const struct axis *space_axes(const struct space *space)
{
    return space->axes;
}

struct space_size space_size(const struct space *space)
{
    return space->size;
}

bool space_contains(const struct space *space, const uint32_t *point)
{
    for (size_t k = 0; k < space->set_count; k++)
        if (!set_contains(&space->sets[k], point))
            return false;
    return true;
}

void space_baseline(const struct space *space, uint32_t *point)
{
    for (size_t axis = 0; axis < space->axis_count; axis++)
        point[axis] = (uint32_t)space->axes[axis].default_index;
    if (!space_contains(space, point))
        space_first(space, point);
}

/* Sets the axes from `start` on to their first valid values, except those of the set `skipped`. */
static enum walk rewind_from(const struct space *space, uint32_t *point, size_t start,
                             const struct set *skipped)
{
    enum walk walk = WALK_FOUND;
    for (size_t axis = start; axis < space->axis_count && walk == WALK_FOUND; axis++) {
        const struct set *set = space_set_of(space, axis);
        size_t level = space->positions[axis].level;
        if (set != skipped && (level == 0 || set->axes[level - 1] < start))
            walk = set_seek(set, point, level, 0);
    }
    return walk;
}

enum walk space_walk_first(const struct space *space, uint32_t *point)
{
    return rewind_from(space, point, 0, NULL);
}

enum walk space_walk_next(const struct space *space, uint32_t *point)
{
    for (size_t axis = space->axis_count; axis--;) {
        if (point[axis] + 1 == space->axes[axis].count)
            continue;
        const struct set *set = space_set_of(space, axis);
        enum walk walk = set_seek(set, point, space->positions[axis].level, point[axis] + 1);
        if (walk != WALK_ENDED)
            return walk == WALK_FOUND ? rewind_from(space, point, axis + 1, set) : walk;
    }
    return WALK_ENDED;
}

void space_first(const struct space *space, uint32_t *point)
{
    struct rng rng = {0};
    for (size_t k = 0; k < space->set_count; k++)
        if (set_seek(&space->sets[k], point, 0, 0) != WALK_FOUND)
            set_sample(&space->sets[k], &rng, point);
}

bool space_next(const struct space *space, uint32_t *point)
{
    return space_walk_next(space, point) == WALK_FOUND;
}

/* The node that each set has reached, as the axes are taken in written order. */
static uint32_t *start_at_roots(const struct space *space)
{
    uint32_t *nodes = xcalloc(space->set_count, sizeof *nodes);
    for (size_t k = 0; k < space->set_count; k++)
        nodes[k] = space->sets[k].diagram.root;
    return nodes;
}

/*
 * Here and in space_index(), `left` points have the indices chosen so far. Each remaining path of
 * the present axis's set is combined with `others` paths of the other sets.
 */
void space_at(const struct space *space, uint64_t index, uint32_t *point)
{
    uint32_t *nodes = start_at_roots(space);
    uint64_t left = space->size.count;
    for (size_t axis = 0; axis < space->axis_count; axis++) {
        const struct diagram *diagram = &space_set_of(space, axis)->diagram;
        uint32_t *node = &nodes[space->positions[axis].set];
        uint64_t others = left / diagram->nodes[*node].count, rank = index / others;
        point[axis] = diagram_take_ranked(diagram, node, &rank);
        index = rank * others + index % others;
        left = others * diagram->nodes[*node].count;
    }
    free(nodes);
}

uint64_t space_index(const struct space *space, const uint32_t *point)
{
    uint32_t *nodes = start_at_roots(space);
    uint64_t left = space->size.count, index = 0;
    for (size_t axis = 0; axis < space->axis_count; axis++) {
        const struct diagram *diagram = &space_set_of(space, axis)->diagram;
        uint32_t *node = &nodes[space->positions[axis].set];
        const struct edge *edge = diagram_edge_from(diagram, *node, point[axis]);
        uint64_t others = left / diagram->nodes[*node].count;
        *node = edge->child;
        left = others * diagram->nodes[*node].count;
        index += others * edge->before + left * (point[axis] - edge->first);
    }
    free(nodes);
    return index;
}

void space_sample(const struct space *space, struct rng *rng, uint32_t *point)
{
    for (size_t k = 0; k < space->set_count; k++)
        set_sample(&space->sets[k], rng, point);
}

struct hash space_key(const struct space *space, const uint32_t *point)
{
    return hash_of(point, space->axis_count * sizeof *point);
}

void space_values(const struct space *space, const uint32_t *point, struct value *values)
{
    for (size_t axis = 0; axis < space->axis_count; axis++)
        values[axis] = space->axes[axis].values[point[axis]];
}

struct config *space_to_config(const struct space *space, const uint32_t *point)
{
    return axes_config(space->axes, space->axis_count, point);
}

static bool find_point(const struct space *space, const struct config *config,
                       bool (*find)(const struct lookup *, struct value, uint32_t *),
                       uint32_t *point)
{
    if (!config || config->count != space->axis_count)
        return false;
    for (size_t axis = 0; axis < space->axis_count; axis++)
        if (!find(&space->lookups[axis], config_get_at(config, axis, space->axes[axis].name),
                  &point[axis]))
            return false;
    return space_contains(space, point);
}

bool space_from_config(const struct space *space, const struct config *config, uint32_t *point)
{
    return find_point(space, config, lookup_find, point);
}

bool space_from_foreign_json(const struct space *space, const json_t *json, uint32_t *point)
{
    struct config *config = json_is_object(json) ? config_from_json(json) : NULL;
    bool found = find_point(space, config, lookup_find_equal, point);
    config_release(config);
    return found;
}
