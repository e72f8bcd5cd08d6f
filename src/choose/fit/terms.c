#include "choose/fit/terms.h"

#include <math.h>

/* How many blocks share a compute unit is up to the compiler, so the times must tell. */
static const unsigned DEPTHS[] = {2, 3, 4, 5, 6, 8, 12, 16}, LEAST_DEPTHS[] = {2, 3, 4, 6};

enum { TELLING_DEPTH = 2, TELLING_LEAST_DEPTH = 4 }; /* these two stand for all in the few terms */

static void add(struct arena *arena, struct terms *terms, struct term term, size_t times)
{
    term.times = times;
    ARENA_PUSH(arena, terms->items, terms->count, term);
}

const struct quantity *terms_parts(const struct terms *terms)
{
    unsigned split = terms->division->split;
    const struct quantity *extent =
        split ? &terms->member->grids[(split - 1) / AXIS_COUNT].extents[(split - 1) % AXIS_COUNT]
              : NULL;
    return extent && extent->text && terms->division->steps.count ? extent : NULL;
}

const struct quantity *terms_cluster(const struct terms *terms, unsigned launch)
{
    const struct member *member = terms->member;
    bool has_idle = false;
    for (size_t k = 0; k <= LARGE_CLUSTER; k++)
        has_idle |= terms->division->idle_units[k] > 0;
    return has_idle && launch < member->launch_count && member->grids[launch].cluster.text
               ? &member->grids[launch].cluster
               : NULL;
}

static void add_launch(struct arena *arena, struct terms *terms, unsigned launch, bool all)
{
    const struct cuts *steps = &terms->division->steps;
    struct term term = {.count = COUNT_WAVES, .launch = launch, .depth = 1};
    add(arena, terms, term, TERM_STEPS);
    if (steps->count)
        add(arena, terms, term, 0);
    if (all && terms_parts(terms))
        add(arena, terms, term, TERM_IS_SPLIT);
    for (size_t k = 0; all && k < steps->count; k++)
        if (steps->items[k].product)
            add(arena, terms, term, steps->items[k].product);
    for (size_t k = 0; k < COUNT_OF(DEPTHS); k++) {
        if (!all && DEPTHS[k] != TELLING_DEPTH)
            continue;
        term.depth = DEPTHS[k];
        add(arena, terms, term, TERM_STEPS);
    }
    term.count = COUNT_WAVES_AT_LEAST;
    for (size_t k = 0; k < COUNT_OF(LEAST_DEPTHS); k++) {
        if (!all && LEAST_DEPTHS[k] != TELLING_LEAST_DEPTH)
            continue;
        term.depth = LEAST_DEPTHS[k];
        add(arena, terms, term, TERM_STEPS);
    }
    term.count = COUNT_BLOCKS;
    add(arena, terms, term, TERM_STEPS);
    if (all && steps->count)
        add(arena, terms, term, 0);
}

struct terms terms_list(struct arena *arena, const struct family *family,
                        const struct member *member, const struct division *division, bool all)
{
    struct terms terms = {.family = family, .member = member, .division = division};
    const struct term plain = {.count = COUNT_NONE};
    for (size_t k = 0; k < (all ? family->product_count : 1); k++)
        add(arena, &terms, plain, k);
    if (division->steps.count)
        add(arena, &terms, plain, TERM_STEPS);
    if (terms_parts(&terms))
        add(arena, &terms, plain, TERM_IS_SPLIT);
    for (unsigned k = 0; k < member->launch_count + (division->blocks.count > 0); k++)
        add_launch(arena, &terms, k, all);
    return terms;
}

static double *evaluate_cuts(struct arena *arena, const struct family *family,
                             const struct cuts *cuts, struct size_set points)
{
    double *counts = arena_alloc(arena, points.count, sizeof *counts);
    for (size_t row = 0; row < points.count; row++)
        counts[row] = 1;
    for (const struct cut *cut = cuts->items; cut < cuts->items + cuts->count; cut++) {
        const double *at = family->products[cut->product].at;
        for (size_t row = 0; row < points.count; row++)
            counts[row] *= !cut->product    ? cut->tile
                           : cut->tile == 1 ? at[points.items[row]]
                                            : ceil(at[points.items[row]] / cut->tile);
    }
    return counts;
}

/* A launch's blocks and waves, at some points. */
struct launch_counts {
    double *blocks, *waves;
};

static struct launch_counts evaluate_launch(struct arena *arena, const struct terms *terms,
                                            unsigned launch, struct size_set points)
{
    const struct division *division = terms->division;
    bool is_told = launch < terms->member->launch_count;
    struct launch_counts counts = {
        is_told ? arena_alloc(arena, points.count, sizeof(double))
                : evaluate_cuts(arena, terms->family, &division->blocks, points),
        arena_alloc(arena, points.count, sizeof(double))};
    const struct quantity *cluster = terms_cluster(terms, launch);
    for (size_t row = 0; row < points.count; row++) {
        size_t point = points.items[row];
        if (is_told)
            counts.blocks[row] = terms->member->grids[launch].blocks.at[point];
        double idle = cluster ? division->idle_units[cluster_place(cluster->at[point])] : 0;
        counts.waves[row] = ceil(counts.blocks[row] / (division->compute_units - idle));
    }
    return counts;
}

static double count_at(const struct term *term, struct launch_counts counts, size_t row)
{
    if (term->count == COUNT_NONE)
        return 1;
    if (term->count == COUNT_BLOCKS)
        return counts.blocks[row];
    double waves = counts.waves[row];
    if (term->count == COUNT_WAVES_AT_LEAST)
        return waves < term->depth ? term->depth : waves;
    return term->depth == 1 ? waves : ceil(waves / term->depth);
}

static double *evaluate_steps(struct arena *arena, const struct terms *terms,
                              struct size_set points)
{
    double *steps = evaluate_cuts(arena, terms->family, &terms->division->steps, points);
    const struct quantity *parts = terms_parts(terms);
    for (size_t row = 0; parts && row < points.count; row++)
        steps[row] = ceil(steps[row] / fmax(parts->at[points.items[row]], 1));
    return steps;
}

size_t terms_quantities(struct arena *arena, const struct terms *terms,
                        struct quantity quantities[ROLE_COUNT])
{
    size_t *items = arena_alloc(arena, terms->family->point_count, sizeof *items), count = 0;
    struct size_set all = {items, terms->family->point_count};
    for (size_t point = 0; point < all.count; point++)
        items[point] = point;
    if (terms_parts(terms))
        quantities[count++] = (struct quantity){.at = terms_parts(terms)->at, .role = ROLE_PARTS};
    if (terms->division->steps.count)
        quantities[count++] =
            (struct quantity){.at = evaluate_steps(arena, terms, all), .role = ROLE_STEPS};
    if (terms->member->launch_count || terms->division->blocks.count) {
        struct launch_counts first = evaluate_launch(arena, terms, 0, all);
        quantities[count++] = (struct quantity){.at = first.blocks, .role = ROLE_BLOCKS};
        quantities[count++] = (struct quantity){.at = first.waves, .role = ROLE_WAVES};
    }
    return count;
}

double *terms_evaluate(struct arena *arena, const struct terms *terms, struct size_set points,
                       const double *scales)
{
    const double *steps = evaluate_steps(arena, terms, points);
    const struct quantity *parts = terms_parts(terms);
    struct launch_counts launches[LAUNCH_LIMIT + 1] = {0};
    double *matrix = arena_alloc(arena, terms->count * points.count, sizeof *matrix);
    for (size_t k = 0; k < terms->count; k++) {
        const struct term term = terms->items[k];
        if (term.count != COUNT_NONE && !launches[term.launch].blocks)
            launches[term.launch] = evaluate_launch(arena, terms, term.launch, points);
        double *column = matrix + k * points.count;
        for (size_t row = 0; row < points.count; row++) {
            size_t point = points.items[row];
            double times = term.times == TERM_STEPS ? steps[row]
                           : term.times == TERM_IS_SPLIT
                               ? parts && parts->at[point] > 1
                               : terms->family->products[term.times].at[point];
            column[row] = scales[row] * count_at(&term, launches[term.launch], row) * times;
        }
    }
    return matrix;
}
