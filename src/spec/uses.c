/* Which formulas use which names: cycles, and names used where they have no value. */
#include "base/characters.h"
#include "spec/reader.h"

struct use {
    struct formula formula;
    const struct node *node;
    unsigned sees;
    struct context context;
};

void uses_add(struct reader *reader, const struct formula *formula, const struct node *node,
              unsigned sees)
{
    struct use use = {*formula, node, sees, reader->context};
    if (formula->expr)
        ARENA_PUSH(reader->arena, reader->uses, reader->use_count, use);
}

struct ordering {
    struct reader *reader;
    struct arena scratch;
    const struct spec_named *items;
    size_t count;
    bool transitively;
    unsigned *heights; /* of each item's longest chain of uses; 0 until it is ordered */
    size_t *order, ordered;
    size_t path[DEFINITION_DEPTH_LIMIT];
};

static bool refuse_cycle(struct ordering *ordering, size_t start, size_t depth)
{
    const struct spec_named *first = &ordering->items[ordering->path[start]];
    const char *chain = "";
    for (size_t k = start; k < depth; k++)
        chain = arena_printf(&ordering->scratch, "%s%.40s -> ", chain,
                             ordering->items[ordering->path[k]].name);
    return place_error(first->formula.place, ordering->reader->error,
                       "'%.80s' depends on itself: %s%.40s", first->name, chain, first->name);
}

static bool refuse_chain(struct ordering *ordering, size_t index)
{
    return place_error(ordering->items[index].formula.place, ordering->reader->error,
                       "names depend on each other more than %d deep", DEFINITION_DEPTH_LIMIT);
}

static bool order_item(struct ordering *ordering, size_t index, size_t depth)
{
    if (ordering->heights[index])
        return true;
    for (size_t k = 0; k < depth; k++)
        if (ordering->path[k] == index)
            return refuse_cycle(ordering, k, depth);
    if (depth == DEFINITION_DEPTH_LIMIT)
        return refuse_chain(ordering, ordering->path[0]);
    ordering->path[depth] = index;
    bool *used = arena_alloc(&ordering->scratch, ordering->reader->spec->scope.count, sizeof *used);
    (ordering->transitively ? expr_mark_names_transitively
                            : expr_mark_names)(ordering->items[index].formula.expr, used);
    unsigned height = 0;
    for (size_t k = 0; k < ordering->count; k++) {
        if (!used[ordering->items[k].slot])
            continue;
        if (!order_item(ordering, k, depth + 1))
            return false;
        height = ordering->heights[k] > height ? ordering->heights[k] : height;
    }
    ordering->heights[index] = height + 1;
    ordering->order[ordering->ordered++] = index;
    return height < DEFINITION_DEPTH_LIMIT || refuse_chain(ordering, index);
}

bool uses_order(struct reader *reader, const struct spec_named *items, size_t count,
                bool transitively, size_t **order)
{
    struct ordering ordering = {
        .reader = reader, .items = items, .count = count, .transitively = transitively};
    ordering.heights = arena_alloc(&ordering.scratch, count, sizeof *ordering.heights);
    ordering.order = arena_alloc(reader->arena, count, sizeof *ordering.order);
    bool ordered = true;
    for (size_t k = 0; ordered && k < count; k++)
        ordered = order_item(&ordering, k, 0);
    if (order)
        *order = ordering.order;
    arena_release(&ordering.scratch);
    return ordered;
}

static bool check_definitions(struct reader *reader)
{
    struct spec_named *items = NULL;
    size_t count = 0;
    for (size_t slot = 0; slot < reader->spec->scope.count; slot++) {
        struct spec_named item = {reader->scope_names[slot].name, slot,
                                  reader->names[slot].definition};
        if (item.formula.expr)
            ARENA_PUSH(reader->arena, items, count, item);
    }
    return uses_order(reader, items, count, false, NULL);
}

/* The slot itself, and then every name that its definition depends on. */
static struct spec_indices dependencies_of(struct reader *reader, size_t slot, bool *used)
{
    struct spec_indices found = {0};
    size_t count = reader->spec->scope.count;
    ARENA_PUSH(reader->arena, found.items, found.count, slot);
    memset(used, 0, count * sizeof *used);
    if (reader->names[slot].definition.expr)
        expr_mark_names_transitively(reader->names[slot].definition.expr, used);
    for (size_t other = 0; other < count; other++)
        if (used[other])
            ARENA_PUSH(reader->arena, found.items, found.count, other);
    return found;
}

static bool has_value(const struct reader *reader, const struct use *use, size_t slot)
{
    for (const struct loop *loop = use->context.loop; loop; loop = loop->outer)
        if (loop->slot == slot)
            return true;
    return reader->names[slot].kind & (use->sees | (use->context.is_in_kernel ? NAME_LOOP : 0));
}

static struct place place_of_name(const struct use *use, const char *name)
{
    const char *text = use->node ? use->node->text : "";
    for (const char *at = text; (at = strstr(at, name)); at++)
        if ((at == text || !is_word_part(at[-1])) && !is_word_part(at[strlen(name)]))
            return node_place_at(use->node, (size_t)(at - text));
    return use->formula.place;
}

static bool refuse_use(struct reader *reader, const struct use *use, size_t named, size_t slot)
{
    const char *name = reader->scope_names[named].name;
    enum name_kind kind = reader->names[slot].kind;
    const char *through =
        named == slot ? "" : arena_printf(reader->arena, "'%.80s' depends on ", name);
    const char *where = kind == NAME_LOOP
                            ? "outside its loop"
                            : arena_printf(reader->arena, "in '%s'", use->context.key);
    return place_error(place_of_name(use, name), reader->error,
                       "%s'%.80s'%s %s, %s has no value %s", through,
                       reader->scope_names[slot].name, named == slot ? " is" : ",",
                       names_describe(kind), named == slot ? "and" : "which", where);
}

static bool check_use(struct reader *reader, const struct use *use,
                      const struct spec_indices *dependencies, bool *used)
{
    size_t count = reader->spec->scope.count;
    memset(used, 0, count * sizeof *used);
    expr_mark_names(use->formula.expr, used);
    for (size_t named = 0; named < count; named++)
        for (size_t k = 0; used[named] && k < dependencies[named].count; k++) {
            size_t slot = dependencies[named].items[k];
            if (!has_value(reader, use, slot))
                return refuse_use(reader, use, named, slot);
            reader->names[slot].is_digested |= use->context.is_digested;
            reader->spec->uses_device |= reader->names[slot].kind == NAME_DEVICE;
        }
    return true;
}

bool uses_check(struct reader *reader)
{
    if (!check_definitions(reader))
        return false;
    size_t count = reader->spec->scope.count;
    bool *used = arena_alloc(reader->arena, count, sizeof *used);
    struct spec_indices *dependencies = arena_alloc(reader->arena, count, sizeof *dependencies);
    for (size_t slot = 0; slot < count; slot++)
        dependencies[slot] = dependencies_of(reader, slot, used);
    for (size_t k = 0; k < reader->use_count; k++)
        if (!check_use(reader, &reader->uses[k], dependencies, used))
            return false;
    return true;
}
