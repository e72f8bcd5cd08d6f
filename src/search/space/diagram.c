#include "search/space/diagram.h"

#include <stdlib.h>

#include "base/memory.h"

struct diagram_builder diagram_begin(void)
{
    struct diagram diagram = {0};
    ARRAY_PUSH(diagram.nodes, diagram.node_count, (struct node){0});
    ARRAY_PUSH(diagram.nodes, diagram.node_count, ((struct node){.paths = 1, .count = 1}));
    return (struct diagram_builder){.diagram = diagram};
}

void diagram_add_edge(struct diagram_builder *builder, size_t base, uint32_t first, uint32_t length,
                      uint32_t child)
{
    if (child == DIAGRAM_EMPTY)
        return;
    if (builder->height > base) {
        struct edge *last = &builder->stack[builder->height - 1];
        if (last->child == child && last->first + last->length == first) {
            last->length += length;
            return;
        }
    }
    if (builder->height == builder->capacity) {
        builder->capacity = 2 * builder->capacity + 16;
        builder->stack = xrealloc(builder->stack, builder->capacity, sizeof *builder->stack);
    }
    builder->stack[builder->height++] =
        (struct edge){.first = first, .length = length, .child = child};
}

static void add_node(struct diagram *diagram, const struct edge *edges, size_t count)
{
    struct node node = {.first_edge = (uint32_t)diagram->edge_count, .edge_count = (uint32_t)count};
    bool fits = true;
    for (size_t k = 0; k < count; k++) {
        struct edge edge = edges[k];
        const struct node *child = &diagram->nodes[edge.child];
        uint64_t through;
        edge.before = node.count;
        node.paths += child->paths * edge.length;
        fits = fits && child->count &&
               !__builtin_mul_overflow(child->count, edge.length, &through) &&
               !__builtin_add_overflow(node.count, through, &node.count);
        ARRAY_PUSH(diagram->edges, diagram->edge_count, edge);
    }
    if (!fits)
        node.count = 0;
    ARRAY_PUSH(diagram->nodes, diagram->node_count, node);
}

uint32_t diagram_end_node(struct diagram_builder *builder, size_t base)
{
    size_t count = builder->height - base, node;
    if (!count)
        return DIAGRAM_EMPTY;
    builder->height = base;
    struct hash key = hash_of(builder->stack + base, count * sizeof *builder->stack);
    if (!table_get(&builder->nodes_by_edges, key, &node)) {
        node = builder->diagram.node_count;
        add_node(&builder->diagram, builder->stack + base, count);
        table_put(&builder->nodes_by_edges, key, node);
    }
    return (uint32_t)node;
}

struct diagram diagram_end(struct diagram_builder *builder, uint32_t root)
{
    table_release(&builder->nodes_by_edges);
    free(builder->stack);
    builder->diagram.root = root;
    return builder->diagram;
}

void diagram_release(struct diagram *diagram)
{
    free(diagram->nodes);
    free(diagram->edges);
    *diagram = (struct diagram){0};
}

const struct edge *diagram_edge_from(const struct diagram *diagram, uint32_t node, uint32_t value)
{
    const struct edge *edges = diagram_edges(diagram, node);
    uint32_t count = diagram->nodes[node].edge_count, low = 0, high = count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (edges[middle].first + edges[middle].length <= value)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count ? &edges[low] : NULL;
}

uint32_t diagram_take_nearest(const struct diagram *diagram, uint32_t *node, uint32_t value)
{
    const struct edge *edges = diagram_edges(diagram, *node);
    const struct edge *above = diagram_edge_from(diagram, *node, value);
    uint32_t upper = above && above->first > value ? above->first : value;
    if (above != edges) {
        const struct edge *below = (above ? above : edges + diagram->nodes[*node].edge_count) - 1;
        uint32_t lower = below->first + below->length - 1;
        if (!above || value - lower < upper - value) {
            *node = below->child;
            return lower;
        }
    }
    *node = above->child;
    return upper;
}

uint32_t diagram_take_ranked(const struct diagram *diagram, uint32_t *node, uint64_t *rank)
{
    const struct edge *edges = diagram_edges(diagram, *node);
    uint32_t low = 0, high = diagram->nodes[*node].edge_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        if (edges[middle].before <= *rank)
            low = middle;
        else
            high = middle;
    }
    *node = edges[low].child;
    uint64_t within = *rank - edges[low].before, each = diagram->nodes[*node].count;
    *rank = within % each;
    return edges[low].first + (uint32_t)(within / each);
}

uint32_t diagram_take_random(const struct diagram *diagram, uint32_t *node, struct rng *rng)
{
    const struct node *from = &diagram->nodes[*node];
    if (from->count) {
        uint64_t rank = rng_below(rng, from->count);
        return diagram_take_ranked(diagram, node, &rank);
    }
    const struct edge *edge = diagram_edges(diagram, *node), *last = edge + from->edge_count - 1;
    for (double left = rng_uniform(rng) * from->paths; edge < last; edge++) {
        left -= diagram->nodes[edge->child].paths * edge->length;
        if (left < 0)
            break;
    }
    *node = edge->child;
    return edge->first + (uint32_t)rng_below(rng, edge->length);
}
