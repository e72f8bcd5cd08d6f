#include "choose/fit/family.h"

#include <math.h>

#include "base/divisor.h"
#include "base/rng.h"
#include "base/table.h"
#include "choose/dispatched.h"
#include "choose/estimate.h"
#include "choose/fit/blocks.h"

enum { WANTED_POINTS = 800, MOST_POINTS_FOR_A_SIZE = 12, ALIGNMENT = 16, ALL_PRODUCTS_UP_TO = 5 };

/* How far a made-up size lies from its own towards another, as a part of the way in logarithms. */
static const double SPREAD = 0.2;

static double least_cost(const struct fit_input *input, size_t size)
{
    double least = INFINITY;
    for (size_t k = 0; k < input->candidate_count; k++)
        least = fmin(least, input->candidates[k].costs[size]);
    return isfinite(least) ? fmin(least, input->sizes[size].best) : INFINITY;
}

struct value_range {
    double least, most;
    int64_t divisor; /* of all; 0 unless they are whole and positive */
};

static struct value_range range_of(const double *values, size_t count)
{
    struct value_range range = {values[0], values[0], 0};
    bool is_whole = true;
    for (size_t k = 0; k < count; k++) {
        range.least = fmin(range.least, values[k]);
        range.most = fmax(range.most, values[k]);
        is_whole &= values[k] >= 1 && values[k] < 0x1p53 && values[k] == floor(values[k]);
        range.divisor = is_whole ? common_divisor((int64_t)values[k], range.divisor) : 0;
    }
    return range;
}

/*
 * All values of a point move towards the same other size, which keeps relations such as m == n. A
 * whole value stays as aligned as it was.
 */
static void make_up_values(const struct family *family, struct value_range range, double *at)
{
    struct rng rng = {family->size_count};
    for (size_t point = family->size_count; point < family->point_count; point++) {
        double own = at[point % family->size_count],
               other = at[rng_below(&rng, family->size_count)];
        double way = SPREAD * rng_normal(&rng);
        at[point] = range.least > 0 ? own * pow(other / own, way) : own;
        if (range.divisor) {
            int64_t aligned = ALIGNMENT / common_divisor(ALIGNMENT, range.divisor) * range.divisor;
            double step = (double)common_divisor((int64_t)own, aligned);
            at[point] = round(at[point] / step) * step;
        }
        at[point] = fmin(fmax(at[point], range.least), range.most);
    }
}

static void add_product(struct arena *arena, struct family *family, unsigned uses)
{
    struct strbuf text = {0};
    double *at = arena_alloc(arena, family->point_count, sizeof *at);
    bool is_whole = true;
    for (size_t point = 0; point < family->point_count; point++)
        at[point] = 1;
    for (size_t k = 0; k < family->value_count; k++) {
        if (!(uses >> k & 1))
            continue;
        strbuf_printf(&text, "%s%s", text.length ? " * " : "", family->values[k].text);
        is_whole &= family->values[k].is_whole;
        for (size_t point = 0; point < family->point_count; point++)
            at[point] *= family->values[k].at[point];
    }
    struct quantity product = {uses ? arena_take_text(arena, &text) : "1", at, uses,
                               .is_whole = is_whole};
    ARENA_PUSH(arena, family->products, family->product_count, product);
}

/* Of many values, only products of very few or of nearly all. The product of all comes last. */
static void add_products(struct arena *arena, struct family *family, unsigned extents)
{
    int all = __builtin_popcount(extents);
    family->extent_count = (size_t)all;
    for (int degree = 0; degree <= all; degree++)
        for (unsigned uses = 0; uses <= extents; uses++)
            if (!(uses & ~extents) && __builtin_popcount(uses) == degree &&
                (all <= ALL_PRODUCTS_UP_TO || degree <= 2 || degree >= all - 1))
                add_product(arena, family, uses);
}

/* Gives the value at each point, and adds it to the family's `values`; NULL if it does not vary. */
static const struct quantity *add_value(struct arena *arena, const struct fit_input *input,
                                        struct family *family, const char *name, unsigned *extents)
{
    double *at = arena_alloc(arena, family->point_count, sizeof *at);
    for (size_t k = 0; k < family->size_count; k++)
        if (!value_as_real(config_get(input->sizes[family->sizes[k]].values, name), &at[k]) ||
            !isfinite(at[k]))
            return NULL;
    struct value_range range = range_of(at, family->size_count);
    if (range.least == range.most || family->value_count == VALUE_LIMIT)
        return NULL;
    make_up_values(family, range, at);
    struct quantity *value = &family->values[family->value_count];
    *value = (struct quantity){estimate_name(arena, name), at, 1U << family->value_count++,
                               .is_whole = range.divisor != 0};
    *extents |= range.least > 0 ? value->uses : 0;
    return value;
}

static void add_points(struct arena *arena, const struct fit_input *input, struct family *family)
{
    const struct config *first = input->sizes[family->sizes[0]].values;
    const struct quantity **varying = arena_alloc(arena, first->count, sizeof *varying);
    unsigned extents = 0;
    for (size_t k = 0; k < first->count; k++)
        varying[k] = add_value(arena, input, family, first->items[k].name, &extents);
    add_products(arena, family, extents);

    struct config_item *items = arena_copy(arena, first->items, first->count * sizeof *items);
    family->points = arena_alloc(arena, family->point_count, sizeof *family->points);
    for (size_t point = 0; point < family->point_count; point++) {
        const struct config *own = input->sizes[family->sizes[point % family->size_count]].values;
        for (size_t k = 0; k < first->count; k++)
            if (!varying[k] || !(varying[k]->uses & extents))
                items[k].value = config_get_at(own, k, items[k].name);
            else
                items[k].value = varying[k]->is_whole ? value_int((int64_t)varying[k]->at[point])
                                                      : value_real(varying[k]->at[point]);
        family->points[point] = config_create(items, first->count);
    }
}

static void add_members(struct arena *arena, const struct fit_input *input, struct family *family)
{
    for (size_t k = 0; k < input->candidate_count; k++) {
        const struct fit_candidate *candidate = &input->candidates[k];
        double *costs = arena_alloc(arena, family->size_count, sizeof *costs);
        bool has_passed = false;
        for (size_t size = 0; size < family->size_count; size++) {
            costs[size] = candidate->costs[family->sizes[size]];
            has_passed |= isfinite(costs[size]) != 0;
        }
        struct member member = {.candidate = k, .config = candidate->config, .costs = costs};
        if (has_passed && !candidate->keeps_to_measured_sizes)
            ARENA_PUSH(arena, family->members, family->member_count, member);
    }
    const struct problem *problem = input->sizes[family->sizes[0]].problem;
    if (problem)
        blocks_add(arena, problem, family);
}

static void complete(struct arena *arena, const struct fit_input *input, struct family *family)
{
    struct rng rng = {family->size_count};
    for (size_t k = family->size_count; k > 1; k--) {
        size_t other = rng_below(&rng, k), size = family->sizes[other];
        family->sizes[other] = family->sizes[k - 1];
        family->sizes[k - 1] = size;
    }
    double *best = arena_alloc(arena, family->size_count, sizeof *best);
    for (size_t k = 0; k < family->size_count; k++)
        best[k] = least_cost(input, family->sizes[k]);
    family->best = best;
    size_t for_each = 1 + WANTED_POINTS / input->size_count;
    family->point_count = family->size_count *
                          (for_each < MOST_POINTS_FOR_A_SIZE ? for_each : MOST_POINTS_FOR_A_SIZE);
    family->compute_units = input->device ? input->device->compute_units : 0;
    add_points(arena, input, family);
    add_members(arena, input, family);
}

struct family *families_create(struct arena *arena, const struct fit_input *input, size_t *count)
{
    struct family *families = NULL;
    struct table positions = {0};
    *count = 0;
    for (size_t size = 0; size < input->size_count; size++) {
        if (!isfinite(least_cost(input, size)))
            continue;
        struct hash key =
            dispatch_category_key(input->sizes[size].values, input->sizes[size].values);
        size_t position = *count;
        if (!families || !table_get(&positions, key, &position)) {
            table_put(&positions, key, position);
            ARENA_PUSH(arena, families, *count, (struct family){0});
        }
        ARENA_PUSH(arena, families[position].sizes, families[position].size_count, size);
    }
    table_release(&positions);
    for (size_t k = 0; k < *count; k++)
        complete(arena, input, &families[k]);
    return families;
}

void families_release(struct family *families, size_t count)
{
    for (size_t k = 0; k < count; k++)
        for (size_t point = 0; point < families[k].point_count; point++)
            config_release(families[k].points[point]);
}
