/*
 * A decision diagram: a tree with a level for each of some axes, in which equal subtrees are stored
 * once. Each path from the root picks a value at every level, and no path is a dead end.
 */
#pragma once

#include "base/rng.h"
#include "base/table.h"

enum { DIAGRAM_EMPTY, DIAGRAM_END }; /* the node with no paths; the node where all paths end */

/* Consecutive values that lead to the same node. */
struct edge {
    uint32_t first, length, child;
    uint32_t unused; /* zero, as edges are hashed whole */
    uint64_t before; /* paths through the node's earlier edges */
};

struct node {
    uint32_t first_edge, edge_count; /* in ascending order of values */
    double paths;
    uint64_t count; /* `paths` exactly, or 0 if that does not fit */
};

struct diagram {
    struct node *nodes;
    struct edge *edges;
    size_t node_count, edge_count;
    uint32_t root;
};

/*
 * Builds a diagram from the bottom up. The nodes that are being built, one for each level, keep
 * their edges on one stack.
 */
struct diagram_builder {
    struct diagram diagram;
    struct table nodes_by_edges;
    struct edge *stack;
    size_t height, capacity;
};

struct diagram_builder diagram_begin(void);

/* Adds to the node that was begun when the stack's height was `base`. Values must ascend. */
void diagram_add_edge(struct diagram_builder *builder, size_t base, uint32_t first, uint32_t length,
                      uint32_t child);
uint32_t diagram_end_node(struct diagram_builder *builder, size_t base);
struct diagram diagram_end(struct diagram_builder *builder, uint32_t root);
void diagram_release(struct diagram *diagram);

static inline const struct edge *diagram_edges(const struct diagram *diagram, uint32_t node)
{
    return diagram->edges + diagram->nodes[node].first_edge;
}

/* The first edge with a value of at least `value`, or NULL. */
const struct edge *diagram_edge_from(const struct diagram *diagram, uint32_t node, uint32_t value);

/* Each of these picks a value at `*node`, and moves `*node` down. */
uint32_t diagram_take_nearest(const struct diagram *diagram, uint32_t *node, uint32_t value);
uint32_t diagram_take_random(const struct diagram *diagram, uint32_t *node, struct rng *rng);

/* Follows path number `*rank`, and updates `*rank` for the child. The node must have a `count`. */
uint32_t diagram_take_ranked(const struct diagram *diagram, uint32_t *node, uint64_t *rank);
