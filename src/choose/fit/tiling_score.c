#include "choose/fit/tiling_score.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "choose/fit/least_squares.h"

enum { FEWEST_SIZES = 8, LARGEST_PARAMETER = 1 << 20 };

static const double NOISE = 0.01; /* a relative error that is as good as none */
static const double SHARED = 0.7; /* the part of an error of all members that is let pass */
static const double PRICE = 2;    /* of each part of a tiling, times the count of sizes */

static void add_parameter(struct scorer *scorer, size_t position, const char *name)
{
    const struct family *family = scorer->family;
    double *values = arena_alloc(&scorer->arena, family->member_count, sizeof *values), sum = 0;
    for (size_t k = 0; k < family->member_count; k++) {
        int64_t value;
        bool is_count =
            value_as_int(config_get_at(family->members[k].config, position, name), &value) &&
            value > 0 && value <= LARGEST_PARAMETER;
        values[k] = is_count ? (double)value : 1;
        sum += log(values[k]);
    }
    if (sum == 0)
        return;
    scorer->parameter_logs[scorer->parameter_count] = sum / (double)family->member_count;
    scorer->parameters[scorer->parameter_count++] = values;
}

static void add_member(struct scorer *scorer, size_t index)
{
    size_t rows = scorer->sizes.count;
    struct scored_member member = {index, 0, arena_alloc(&scorer->arena, rows, sizeof(double)),
                                   arena_alloc(&scorer->arena, rows, sizeof(double))};
    for (size_t row = 0; row < rows; row++) {
        double cost = scorer->family->members[index].costs[scorer->sizes.items[row]];
        if (!isfinite(cost))
            continue;
        member.passed++;
        member.scales[row] = 1 / cost;
        member.targets[row] = 1;
    }
    if (member.passed < FEWEST_SIZES)
        return;
    scorer->members[scorer->member_count++] = member;
    for (size_t row = 0; row < rows; row++)
        scorer->passed[row] += member.targets[row];
}

void scorer_start(struct scorer *scorer, const struct family *family, struct size_set sizes)
{
    sizes.count = sizes.count < SCORED_SIZES ? sizes.count : SCORED_SIZES;
    *scorer = (struct scorer){.family = family, .sizes = sizes};
    const struct config *first = family->members[0].config;
    for (size_t k = 0; k < first->count && scorer->parameter_count < PARAMETER_LIMIT; k++)
        add_parameter(scorer, k, first->items[k].name);

    size_t count = family->member_count, stride = (count + SCORED_MEMBERS - 1) / SCORED_MEMBERS;
    for (size_t start = 0; start < stride; start++)
        for (size_t k = start; k < count && scorer->member_count < SCORED_MEMBERS; k += stride)
            add_member(scorer, k);

    scorer->product_logs = arena_alloc(&scorer->arena, family->product_count, sizeof(double));
    for (size_t k = 0; k < family->product_count; k++)
        for (size_t row = 0; row < sizes.count; row++)
            scorer->product_logs[k] +=
                log(family->products[k].at[sizes.items[row]]) / (double)sizes.count;
}

void scorer_release(struct scorer *scorer)
{
    table_release(&scorer->known);
    free(scorer->errors);
    arena_release(&scorer->arena);
    arena_release(&scorer->scratch);
}

static double tile_of(const struct scorer *scorer, const struct tiled *item, size_t member)
{
    double tile = 1U << item->doublings;
    for (unsigned rest = item->parameters; rest; rest &= rest - 1)
        tile *= scorer->parameters[__builtin_ctz(rest)][member];
    return tile;
}

struct division tiling_divide(const struct scorer *scorer, const struct tiling *tiling,
                              size_t member)
{
    struct division division = {.split = tiling->split, .compute_units = tiling->units};
    for (size_t blocks = SMALL_CLUSTER + 1; blocks <= LARGE_CLUSTER; blocks++)
        division.idle_units[blocks] = tiling->idle_units;
    for (const struct tiled *item = tiling->items; item < tiling->items + tiling->count; item++) {
        struct cuts *cuts = item->is_step ? &division.steps : &division.blocks;
        struct cut cut = {item->product, tile_of(scorer, item, member)};
        if (cut.product || cut.tile > 1)
            cuts->items[cuts->count++] = cut;
    }
    return division;
}

double tiling_log_blocks(const struct scorer *scorer, const struct tiling *tiling)
{
    double sum = 0;
    for (const struct tiled *item = tiling->items; item < tiling->items + tiling->count; item++) {
        double tile = item->doublings * M_LN2;
        for (unsigned rest = item->parameters; rest; rest &= rest - 1)
            tile += scorer->parameter_logs[__builtin_ctz(rest)];
        if (!item->is_step)
            sum += item->product ? fmax(scorer->product_logs[item->product] - tile, 0) : tile;
    }
    return sum;
}

/* The relative errors at the scorer's sizes, and zeros after them. */
static const float *fit_member(struct scorer *scorer, const struct tiling *tiling,
                               const struct scored_member *member, bool all_terms)
{
    struct arena *scratch = &scorer->scratch;
    const struct family *family = scorer->family;
    arena_reset(scratch);
    struct division division = tiling_divide(scorer, tiling, member->index);
    struct terms terms =
        terms_list(scratch, family, &family->members[member->index], &division, all_terms);
    struct squares squares = {
        .row_count = scorer->sizes.count,
        .column_count = terms.count,
        .matrix = terms_evaluate(scratch, &terms, scorer->sizes, member->scales),
        .target = member->targets,
    };
    double *coefficients = arena_alloc(scratch, terms.count, sizeof *coefficients);
    squares_solve(scratch, &squares, coefficients);
    float *errors = arena_alloc(&scorer->arena, SCORED_SIZES, sizeof *errors);
    for (size_t row = 0; row < squares.row_count; row++) {
        double error = member->targets[row];
        for (size_t k = 0; k < terms.count; k++)
            error -= coefficients[k] * squares.matrix[k * squares.row_count + row];
        errors[row] = (float)error;
    }
    return errors;
}

static const float *member_errors(struct scorer *scorer, const struct tiling *tiling, size_t member,
                                  bool all_terms)
{
    double key[3 + 2 * CUT_LIMIT] = {(double)((member * 2 + all_terms) << 8 | tiling->split),
                                     tiling->units, tiling->idle_units};
    for (size_t k = 0; k < tiling->count; k++) {
        const struct tiled *item = &tiling->items[k];
        key[3 + 2 * k] = (double)(item->product * 2 + item->is_step);
        key[4 + 2 * k] = tile_of(scorer, item, scorer->members[member].index);
    }
    struct hash hash = hash_of(key, (3 + 2 * tiling->count) * sizeof *key);
    size_t position = scorer->error_count;
    if (!scorer->errors || !table_get(&scorer->known, hash, &position)) {
        table_put(&scorer->known, hash, position);
        ARRAY_PUSH(scorer->errors, scorer->error_count,
                   fit_member(scorer, tiling, &scorer->members[member], all_terms));
    }
    return scorer->errors[position];
}

void tiling_score(struct scorer *scorer, struct tiling *tiling, bool all_terms)
{
    const float *errors[SCORED_MEMBERS];
    double shared[SCORED_SIZES] = {0}, parts = (tiling->split > 0) + (tiling->idle_units > 0),
           sum = 0;
    for (size_t k = 0; k < scorer->member_count; k++) {
        errors[k] = member_errors(scorer, tiling, k, all_terms);
        for (size_t row = 0; row < SCORED_SIZES; row++)
            shared[row] += errors[k][row];
    }
    for (size_t row = 0; row < scorer->sizes.count; row++)
        shared[row] *= scorer->passed[row] > 1 ? SHARED / scorer->passed[row] : 0;
    for (size_t k = 0; k < scorer->member_count; k++) {
        double squares = 0;
        for (size_t row = 0; row < scorer->sizes.count; row++) {
            double error = errors[k][row] - shared[row] * scorer->members[k].targets[row];
            squares += error * error;
        }
        sum += log(squares / (double)scorer->members[k].passed + NOISE * NOISE);
    }
    for (const struct tiled *item = tiling->items; item < tiling->items + tiling->count; item++)
        parts += 1 + __builtin_popcount(item->parameters) + 1.5 * (item->doublings > 0);
    tiling->score =
        sum / (double)scorer->member_count + PRICE * parts / (double)scorer->sizes.count;
}
