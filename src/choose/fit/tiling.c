/* A local search over tilings. Each is scored by how well its terms fit some members' costs. */
#include "choose/fit/tiling.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "choose/fit/least_squares.h"

enum {
    SCORED_MEMBERS = 12,
    SCORED_SIZES = 64,
    FEWEST_SIZES = 10,
    PARAMETER_LIMIT = 16,
    LARGEST_CONSTANT_TILE = 256,
    MOST_UNITS = 400,
    MOST_ROUNDS = 4,
    REFINED_STARTS = 3,
};

static const double NOISE = 0.01;       /* a relative error that is as good as none */
static const double GOOD_ERROR = 0.05;  /* at which a spec's launches need no help */
static const double CLEAR_GAIN = 0.4;   /* in the score, that it takes to overrule them */
static const double PRICE = 2;          /* of each part of a tiling, times the count of sizes */
static const double UNITS_RATIO = 1.25; /* between the counts of compute units that are tried */

/* A size of tile for each member: a power of two, a parameter, or the product of two. */
struct tile {
    const double *sizes;
    unsigned parts;
};

struct tiling {
    struct tiled {
        size_t product, tile;
        unsigned doublings; /* of the tile */
        bool is_step;
    } items[CUT_LIMIT];
    size_t count;
    unsigned units;
    double score; /* the mean logarithm of the squared error, plus the price of its parts */
};

struct tiling_search {
    struct arena arena, scratch;
    const struct family *family;
    struct size_set sizes;
    struct scored_member {
        size_t index, passed;
        double *scales, *targets;
    } members[SCORED_MEMBERS];
    size_t member_count;
    struct tile *tiles; /* the first is 1 */
    size_t tile_count;
    bool seeks_blocks, uses_all_terms;
    /* Most tilings divide a member's work as some other one does. */
    struct table known;
    double *errors;
    size_t error_count;
};

static void add_tile(struct tiling_search *search, const double *a, const double *b, unsigned parts)
{
    size_t count = search->family->member_count;
    double *sizes = arena_alloc(&search->arena, count, sizeof *sizes);
    for (size_t k = 0; k < count; k++)
        sizes[k] = (a ? a[k] : 1) * (b ? b[k] : 1);
    for (size_t k = 0; k < search->tile_count; k++)
        if (memcmp(search->tiles[k].sizes, sizes, count * sizeof *sizes) == 0)
            return;
    ARENA_PUSH(&search->arena, search->tiles, search->tile_count, ((struct tile){sizes, parts}));
}

static void list_tiles(struct tiling_search *search)
{
    const struct family *family = search->family;
    const struct config *first = family->members[0].config;
    add_tile(search, NULL, NULL, 0);
    double *values = arena_alloc(&search->arena, family->member_count, sizeof *values);
    for (size_t at = 0; at < first->count && search->tile_count <= PARAMETER_LIMIT; at++) {
        for (size_t k = 0; k < family->member_count; k++) {
            int64_t value;
            bool is_count =
                value_as_int(config_get_at(family->members[k].config, at, first->items[at].name),
                             &value) &&
                value > 0 && value <= INT32_MAX / LARGEST_CONSTANT_TILE;
            values[k] = is_count ? (double)value : 1;
        }
        add_tile(search, values, NULL, 1);
    }
    for (size_t a = 1, singles = search->tile_count; a < singles; a++)
        for (size_t b = a + 1; b < singles; b++)
            add_tile(search, search->tiles[a].sizes, search->tiles[b].sizes, 2);
}

/* Takes members from all over the list, among those that have passed at half of the sizes. */
static void list_members(struct tiling_search *search)
{
    const struct family *family = search->family;
    size_t stride = (family->member_count + SCORED_MEMBERS - 1) / SCORED_MEMBERS;
    for (size_t start = 0; start < stride; start++)
        for (size_t k = start; k < family->member_count && search->member_count < SCORED_MEMBERS;
             k += stride) {
            struct scored_member member = {.index = k};
            member.scales = arena_alloc(&search->arena, search->sizes.count, sizeof(double));
            member.targets = arena_alloc(&search->arena, search->sizes.count, sizeof(double));
            for (size_t row = 0; row < search->sizes.count; row++) {
                double cost = family->members[k].costs[search->sizes.items[row]];
                member.passed += isfinite(cost) != 0;
                member.scales[row] = isfinite(cost) ? 1 / cost : 0;
                member.targets[row] = isfinite(cost) ? 1 : 0;
            }
            if (member.passed >= FEWEST_SIZES)
                search->members[search->member_count++] = member;
        }
}

static double tile_size(const struct tiling_search *search, const struct tiled *item, size_t member)
{
    return search->tiles[item->tile].sizes[member] * (1U << item->doublings);
}

static struct division divide(const struct tiling_search *search, const struct tiling *tiling,
                              size_t member)
{
    struct division division = {.compute_units = tiling->units};
    for (const struct tiled *item = tiling->items; item < tiling->items + tiling->count; item++) {
        struct cuts *cuts = item->is_step ? &division.steps : &division.blocks;
        struct cut cut = {item->product, tile_size(search, item, member)};
        if (cut.product || cut.tile > 1)
            cuts->items[cuts->count++] = cut;
    }
    return division;
}

static double fit_member(struct tiling_search *search, const struct tiling *tiling,
                         const struct scored_member *member)
{
    struct arena *scratch = &search->scratch;
    const struct family *family = search->family;
    arena_reset(scratch);
    struct division division = divide(search, tiling, member->index);
    struct terms terms = terms_list(scratch, family, &family->members[member->index], &division,
                                    search->uses_all_terms);
    struct squares squares = {
        .row_count = search->sizes.count,
        .column_count = terms.count,
        .matrix = terms_evaluate(scratch, &terms, search->sizes, member->scales),
        .target = member->targets,
    };
    double sum = squares_solve(scratch, &squares, arena_alloc(scratch, terms.count, sizeof sum));
    return log(sum / (double)member->passed + NOISE * NOISE);
}

static double member_error(struct tiling_search *search, const struct tiling *tiling, size_t member)
{
    uint64_t key[1 + 2 * CUT_LIMIT] = {(member * 2 + search->uses_all_terms) << 32 | tiling->units};
    for (size_t k = 0; k < tiling->count; k++) {
        const struct tiled *item = &tiling->items[k];
        key[1 + 2 * k] = item->product * 2 + item->is_step;
        key[2 + 2 * k] = (uint64_t)tile_size(search, item, search->members[member].index);
    }
    struct hash hash = hash_of(key, (1 + 2 * tiling->count) * sizeof *key);
    size_t position = search->error_count;
    if (!search->errors || !table_get(&search->known, hash, &position)) {
        table_put(&search->known, hash, position);
        ARRAY_PUSH(search->errors, search->error_count,
                   fit_member(search, tiling, &search->members[member]));
    }
    return search->errors[position];
}

static void score(struct tiling_search *search, struct tiling *tiling)
{
    double parts = 0, sum = 0;
    for (const struct tiled *item = tiling->items; item < tiling->items + tiling->count; item++)
        parts += 1 + search->tiles[item->tile].parts + 1.5 * (item->doublings > 0);
    for (size_t k = 0; k < search->member_count; k++)
        sum += member_error(search, tiling, k);
    tiling->score =
        sum / (double)search->member_count + PRICE * parts / (double)search->sizes.count;
}

static void offer(struct tiling_search *search, struct tiling other, struct tiling *best)
{
    score(search, &other);
    if (other.score < best->score)
        *best = other;
}

/* Offers `from` with each tile for one of its items. */
static void try_tiles(struct tiling_search *search, struct tiling from, size_t index,
                      struct tiling *best)
{
    struct tiled *item = &from.items[index];
    size_t count = search->family->products[item->product].is_whole ? search->tile_count : 1;
    item->doublings = 0;
    for (item->tile = 0; item->tile < count; item->tile++)
        offer(search, from, best);
}

static void try_doublings(struct tiling_search *search, struct tiling from, size_t index,
                          struct tiling *best)
{
    struct tiled *item = &from.items[index];
    for (item->doublings = 0; search->family->products[item->product].is_whole &&
                              1U << item->doublings <= LARGEST_CONSTANT_TILE;
         item->doublings++)
        offer(search, from, best);
}

static struct tiling without(struct tiling tiling, size_t index)
{
    tiling.count--;
    memmove(&tiling.items[index], &tiling.items[index + 1],
            (tiling.count - index) * sizeof *tiling.items);
    return tiling;
}

static void try_changes(struct tiling_search *search, size_t index, struct tiling *best)
{
    try_tiles(search, *best, index, best);
    try_doublings(search, *best, index, best);
    struct tiling other = *best;
    other.items[index].tile = 0;
    try_doublings(search, other, index, best);
    other = *best;
    other.items[index].is_step ^= true;
    if (search->seeks_blocks)
        try_tiles(search, other, index, best);
    offer(search, without(*best, index), best);
}

static void try_additions(struct tiling_search *search, struct tiling *best)
{
    const struct family *family = search->family;
    struct tiling longer = *best;
    if (longer.count++ == CUT_LIMIT)
        return;
    for (size_t product = 0; product <= family->extent_count; product++)
        for (int is_step = !search->seeks_blocks; is_step <= (product > 0); is_step++) {
            longer.items[longer.count - 1] = (struct tiled){.product = product, .is_step = is_step};
            try_tiles(search, longer, longer.count - 1, best);
        }
}

/* Two values may be laid out as one, and that cut into tiles. */
static void try_joining(struct tiling_search *search, struct tiling *best)
{
    const struct family *family = search->family;
    const struct tiling from = *best;
    for (size_t b = 1; b < from.count; b++)
        for (size_t a = 0; a < b; a++) {
            unsigned first = family->products[from.items[a].product].uses;
            unsigned second = family->products[from.items[b].product].uses;
            if (!first || !second || first & second ||
                from.items[a].is_step != from.items[b].is_step)
                continue;
            struct tiling joined = without(from, b);
            size_t *product = &joined.items[a].product;
            while (*product < family->product_count &&
                   family->products[*product].uses != (first | second))
                ++*product;
            if (*product < family->product_count)
                try_tiles(search, joined, a, best);
        }
}

static void try_near_units(struct tiling_search *search, struct tiling *best)
{
    struct tiling other = *best;
    unsigned units = best->units, reach = 1 + (unsigned)(units * (UNITS_RATIO - 1) / 2);
    for (other.units = units > reach ? units - reach : 1; other.units <= units + reach;
         other.units++)
        offer(search, other, best);
}

static void descend(struct tiling_search *search, struct tiling *best)
{
    score(search, best);
    double before = INFINITY;
    for (int round = 0; round < MOST_ROUNDS && best->score < before; round++) {
        before = best->score;
        for (size_t k = best->count; k--;)
            try_changes(search, k, best);
        try_joining(search, best);
        try_additions(search, best);
    }
}

static void retile_blocks(struct tiling_search *search, struct tiling *best)
{
    score(search, best);
    for (double before = INFINITY; best->score < before;) {
        before = best->score;
        for (size_t k = 0; k < best->count; k++)
            if (!best->items[k].is_step)
                try_tiles(search, *best, k, best);
    }
}

static int by_score(const void *a, const void *b)
{
    const struct tiling *x = a, *y = b;
    return x->score != y->score ? (x->score > y->score) - (x->score < y->score)
                                : (x->units > y->units) - (x->units < y->units);
}

/* Waves show only when both the tiles and the compute units are about right. */
static void seek_units(struct tiling_search *search, struct tiling *best)
{
    struct tiling *starts = NULL, start = *best;
    size_t count = 0;
    for (start.units = 2; start.units <= MOST_UNITS;
         start.units = (unsigned)ceil(start.units * UNITS_RATIO)) {
        ARENA_PUSH(&search->arena, starts, count, start);
        retile_blocks(search, &starts[count - 1]);
    }
    qsort(starts, count, sizeof *starts, by_score);
    for (size_t k = 0; k < REFINED_STARTS; k++) {
        try_near_units(search, &starts[k]);
        retile_blocks(search, &starts[k]);
        offer(search, starts[k], best);
    }
    descend(search, best);
    try_near_units(search, best);
}

/* Where several blocks share a compute unit, a multiple of the units has been found. */
static void seek_fewer_units(struct tiling_search *search, struct tiling *best)
{
    struct tiling other = *best;
    for (unsigned units = best->units, depth = 2; depth <= 4 && depth <= units; depth++) {
        other.units = (units + depth / 2) / depth;
        offer(search, other, best);
    }
}

static void score_with_all_terms(struct tiling_search *search, struct tiling *tiling)
{
    search->uses_all_terms = true;
    score(search, tiling);
    if (search->seeks_blocks)
        seek_fewer_units(search, tiling);
    search->uses_all_terms = false;
}

/* Each extent, uncut, but for those in `left_out`. */
static struct tiling plain_tiling(const struct family *family, bool is_step, unsigned left_out)
{
    struct tiling tiling = {.units = family->compute_units ? family->compute_units : 1};
    for (size_t k = 1; k <= family->extent_count && tiling.count < CUT_LIMIT; k++)
        if (!(family->products[k].uses & left_out))
            tiling.items[tiling.count++] = (struct tiled){.product = k, .is_step = is_step};
    return tiling;
}

static struct tiling find(struct tiling_search *search)
{
    const struct family *family = search->family;
    unsigned launched = 0;
    for (const struct member *member = family->members;
         member < family->members + family->member_count; member++)
        for (size_t k = 0; k < member->launch_count; k++)
            launched |= member->blocks[k].uses;
    struct tiling told = plain_tiling(family, true, launched);
    if (!search->member_count || !family->extent_count)
        return told;
    if (launched) {
        descend(search, &told);
        score_with_all_terms(search, &told);
        if (told.score < 2 * log(GOOD_ERROR) + CLEAR_GAIN)
            return told;
    }
    search->seeks_blocks = true;
    struct tiling found = plain_tiling(family, false, 0);
    descend(search, &found);
    seek_units(search, &found);
    score_with_all_terms(search, &found);
    return launched && found.score > told.score - CLEAR_GAIN ? told : found;
}

struct division *tiling_find(struct arena *arena, const struct family *family,
                             struct size_set sizes)
{
    struct division *divisions = arena_alloc(arena, family->member_count, sizeof *divisions);
    if (!family->member_count)
        return divisions;
    struct tiling_search search = {.family = family, .sizes = sizes};
    if (sizes.count > SCORED_SIZES)
        search.sizes.count = SCORED_SIZES;
    list_tiles(&search);
    list_members(&search);
    struct tiling tiling = find(&search);
    for (size_t k = 0; k < family->member_count; k++)
        divisions[k] = divide(&search, &tiling, k);
    table_release(&search.known);
    free(search.errors);
    arena_release(&search.arena);
    arena_release(&search.scratch);
    return divisions;
}
