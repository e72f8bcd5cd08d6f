/* A local search: each move offers some neighbours of the best tiling so far. */
#include "choose/fit/tiling.h"

#include <math.h>
#include <string.h>

#include "choose/fit/tiling_score.h"

enum {
    MOST_DOUBLINGS = 8,
    MOST_ROUNDS = 6,
    MOST_SHARED_OUT = 5,
    FEWEST_UNITS = 4,
    MOST_UNITS = 400,
    MOST_DEPTH = 8,
    FOLLOWED_STARTS = 2,
    MOST_FITS = 100000, /* of one member each; only very many values and parameters take so many */
};

static const double GOOD_ERROR = 0.05; /* at which a spec's launches need no help */
static const double CLEAR_GAIN = 0.3;  /* in the score, that blocks of our own must bring */
static const double SLIGHT_GAIN = 0.1; /* that fewer units must bring */
static const double UNITS_RATIO = 1.3; /* from one start to the next */

struct tiling_search {
    struct scorer scorer;
    struct tiling best;
    enum {
        SEEK_STEPS, /* the launches and the units stay as they are */
        SEEK_ROLES, /* nothing is cut yet, so the units stand for the work in a wave */
        SEEK_ALL,
    } goal;
};

static void offer(struct tiling_search *search, struct tiling other)
{
    if (other.units < 1 || other.units > 0x1p48 || search->scorer.error_count > MOST_FITS)
        return;
    tiling_score(&search->scorer, &other, false);
    if (other.score < search->best.score)
        search->best = other;
}

/* While roles are sought, waves begin at about the same sizes as they did in `from`. */
static void offer_roles(struct tiling_search *search, const struct tiling *from,
                        struct tiling other)
{
    if (search->goal == SEEK_ROLES)
        other.units = ceil(from->units * exp(tiling_log_blocks(&search->scorer, &other) -
                                             tiling_log_blocks(&search->scorer, from)));
    offer(search, other);
}

static bool can_be_cut(const struct tiling_search *search, const struct tiled *item)
{
    return search->goal != SEEK_ROLES && search->scorer.family->products[item->product].is_whole;
}

/* Offers `other` with no parameter, each one, and perhaps each pair, as the tile of an item. */
static void try_tiles(struct tiling_search *search, struct tiling other, size_t index,
                      bool with_pairs)
{
    struct tiled *item = &other.items[index];
    if (!can_be_cut(search, item))
        return;
    item->parameters = item->doublings = 0;
    offer(search, other);
    for (unsigned a = 0; a < search->scorer.parameter_count; a++)
        for (unsigned b = with_pairs ? 0 : a; b <= a; b++) {
            item->parameters = 1U << a | 1U << b;
            offer(search, other);
        }
}

static struct tiling without(struct tiling tiling, size_t index)
{
    tiling.count--;
    memmove(&tiling.items[index], &tiling.items[index + 1],
            (tiling.count - index) * sizeof *tiling.items);
    return tiling;
}

static void try_changes(struct tiling_search *search, size_t index)
{
    const struct tiling from = search->best;
    try_tiles(search, from, index, true);
    struct tiling other = from;
    struct tiled *item = &other.items[index];
    for (item->doublings = 0; can_be_cut(search, item) && item->doublings <= MOST_DOUBLINGS;
         item->doublings++)
        offer(search, other);
    other = from;
    item->is_step ^= true;
    if (search->goal != SEEK_STEPS)
        offer_roles(search, &from, other);
    offer_roles(search, &from, without(from, index));
}

static void try_additions(struct tiling_search *search)
{
    const struct tiling from = search->best;
    struct tiling longer = from;
    if (longer.count++ == CUT_LIMIT)
        return;
    for (size_t product = 0; product <= search->scorer.family->extent_count; product++)
        for (int is_step = search->goal == SEEK_STEPS; is_step <= (product > 0); is_step++) {
            longer.items[from.count] = (struct tiled){.product = product, .is_step = is_step};
            offer_roles(search, &from, longer);
            try_tiles(search, longer, from.count, false);
        }
}

/* Offers each way to share out the parameters of two items between them. */
static void try_sharing(struct tiling_search *search, size_t a, size_t b)
{
    const struct tiling from = search->best;
    struct tiling other = from;
    unsigned all = from.items[a].parameters | from.items[b].parameters;
    if (__builtin_popcount(all) > MOST_SHARED_OUT || !can_be_cut(search, &from.items[a]) ||
        !can_be_cut(search, &from.items[b]))
        return;
    unsigned some = 0;
    do {
        other.items[a].parameters = some;
        other.items[b].parameters = all & ~some;
        offer(search, other);
        some = (some - all) & all;
    } while (some);
}

/* Two values may be laid out as one, and that cut into tiles. */
static void try_joining(struct tiling_search *search, size_t a, size_t b)
{
    const struct family *family = search->scorer.family;
    const struct tiling from = search->best;
    unsigned first = family->products[from.items[a].product].uses;
    unsigned second = family->products[from.items[b].product].uses;
    if (!first || !second || first & second || from.items[a].is_step != from.items[b].is_step)
        return;
    struct tiling joined = without(from, b);
    for (size_t k = 0; k < family->product_count; k++)
        if (family->products[k].uses == (first | second)) {
            joined.items[a].product = k;
            try_tiles(search, joined, a, true);
        }
}

static void try_pairs(struct tiling_search *search,
                      void (*move)(struct tiling_search *search, size_t a, size_t b))
{
    for (size_t a = 0; a < search->best.count; a++)
        for (size_t b = a + 1; b < search->best.count; b++)
            move(search, a, b);
}

/* So many steps of `ratio` to each side. */
static void try_units(struct tiling_search *search, double ratio, int steps)
{
    struct tiling other = search->best;
    double middle = other.units;
    for (int step = -steps; step <= steps; step++) {
        other.units = round(middle * pow(ratio, step));
        offer(search, other);
    }
}

/* A grid may have an extent along which its blocks share the steps, which may be missing so far. */
static void try_splits(struct tiling_search *search)
{
    const struct family *family = search->scorer.family;
    struct tiling other = search->best;
    for (other.split = 0; family->launched && other.split <= LAUNCH_LIMIT * AXIS_COUNT;
         other.split++) {
        offer(search, other);
        struct tiling longer = other;
        for (size_t k = 1; other.count < CUT_LIMIT && k <= family->extent_count; k++) {
            longer.items[other.count] = (struct tiled){.product = k, .is_step = true};
            longer.count = other.count + 1;
            offer(search, longer);
        }
    }
}

/* A cluster needs units that are close together, so some may be left over. */
static void try_idle_units(struct tiling_search *search)
{
    struct tiling other = search->best;
    for (int idle = 0; search->scorer.family->has_clusters && idle <= other.units / 4; idle++) {
        other.idle_units = idle;
        offer(search, other);
    }
}

static void descend(struct tiling_search *search)
{
    tiling_score(&search->scorer, &search->best, false);
    double before = INFINITY;
    for (int round = 0; round < MOST_ROUNDS && search->best.score < before; round++) {
        before = search->best.score;
        if (search->goal == SEEK_STEPS)
            try_splits(search);
        else
            try_units(search, search->goal == SEEK_ROLES ? M_SQRT2 : 1.007, 16);
        for (size_t k = search->best.count; k--;)
            try_changes(search, k);
        try_pairs(search, try_sharing);
        try_additions(search);
        if (search->goal == SEEK_STEPS)
            try_idle_units(search);
    }
}

/* Each positive value, uncut, but for those in `left_out`. */
static struct tiling uncut_tiling(const struct family *family, bool is_step, unsigned left_out)
{
    struct tiling tiling = {.units = fmax(family->compute_units, 1)};
    for (size_t k = 1; k <= family->extent_count && tiling.count < CUT_LIMIT; k++)
        if (!(family->products[k].uses & left_out))
            tiling.items[tiling.count++] = (struct tiled){.product = k, .is_step = is_step};
    return tiling;
}

static struct tiling seek_roles_from(struct tiling_search *search, struct tiling start)
{
    search->goal = SEEK_ROLES;
    search->best = start;
    search->best.units = ceil(exp(tiling_log_blocks(&search->scorer, &start)));
    descend(search);
    return search->best;
}

/* Which values make blocks, and which steps. The two are easily taken for each other. */
static struct tiling seek_roles(struct tiling_search *search)
{
    struct tiling first = seek_roles_from(search, uncut_tiling(search->scorer.family, false, 0));
    struct tiling swapped = first;
    for (size_t k = 0; k < swapped.count; k++)
        swapped.items[k].is_step ^= true;
    struct tiling second = seek_roles_from(search, swapped);
    return second.score < first.score ? second : first;
}

/*
 * Waves show only when all tiles and the units are about right. So the tiles start as constants
 * that give a wave the work that is known for it, and parameters then take their place.
 */
static struct tiling cut_for_units(struct tiling_search *search, struct tiling roles, double units)
{
    struct tiling *best = &search->best;
    *best = roles;
    best->units = units;
    long doublings = lround(log2(roles.units / units));
    for (size_t k = 0; doublings > 0 && k < MOST_DOUBLINGS * best->count; k++) {
        struct tiled *item = &best->items[k % best->count];
        if (!item->is_step && can_be_cut(search, item) &&
            item->doublings * M_LN2 < search->scorer.product_logs[item->product]) {
            item->doublings++;
            doublings--;
        }
    }
    if (best->count < CUT_LIMIT)
        best->items[best->count++] = (struct tiled){0}; /* a parameter may multiply the blocks */
    tiling_score(&search->scorer, best, false);
    double before = INFINITY;
    for (int round = 0; round < MOST_ROUNDS && best->score < before; round++) {
        before = best->score;
        try_units(search, pow(UNITS_RATIO, 1.0 / 9), 4);
        for (size_t k = 0; k < best->count; k++)
            if (!best->items[k].is_step)
                try_tiles(search, *best, k, best->items[k].product > 0);
        try_pairs(search, try_sharing);
    }
    return *best;
}

static void seek_tiles(struct tiling_search *search, struct tiling roles)
{
    search->goal = SEEK_ALL;
    struct tiling starts[FOLLOWED_STARTS], best = roles;
    for (size_t k = 0; k < FOLLOWED_STARTS; k++)
        starts[k] = (struct tiling){.score = INFINITY};
    for (int units = FEWEST_UNITS; units <= MOST_UNITS; units = (int)ceil(units * UNITS_RATIO)) {
        struct tiling start = cut_for_units(search, roles, units), *worst = starts;
        for (size_t k = 1; k < FOLLOWED_STARTS; k++)
            worst = starts[k].score > worst->score ? &starts[k] : worst;
        if (start.score < worst->score)
            *worst = start;
    }
    for (size_t k = 0; k < FOLLOWED_STARTS && isfinite(starts[k].score); k++) {
        search->best = starts[k];
        descend(search);
        if (search->best.score < best.score)
            best = search->best;
    }
    search->best = best;
    try_pairs(search, try_joining);
}

/* As blocks may share a compute unit, the few terms cannot tell the units from their multiples. */
static struct tiling settle_units(struct scorer *scorer, struct tiling found)
{
    struct tiling best = found, other = found;
    tiling_score(scorer, &best, true);
    other.units = 2 * found.units;
    tiling_score(scorer, &other, true);
    if (other.score < best.score + SLIGHT_GAIN / 10)
        best = other;
    for (int depth = 2; depth <= MOST_DEPTH && depth <= found.units; depth++) {
        other.units = round(found.units / depth);
        tiling_score(scorer, &other, true);
        if (other.score < best.score - SLIGHT_GAIN)
            best = other;
    }
    return best;
}

static struct tiling find(struct tiling_search *search)
{
    const struct family *family = search->scorer.family;
    search->goal = SEEK_STEPS;
    search->best = uncut_tiling(family, true, family->launched);
    if (!search->scorer.member_count || !family->extent_count)
        return search->best;
    descend(search);
    struct tiling told = search->best;
    tiling_score(&search->scorer, &told, true);
    if (told.score < 2 * log(family->launched ? GOOD_ERROR : GOOD_ERROR / 4))
        return told;
    seek_tiles(search, seek_roles(search));
    struct tiling found = settle_units(&search->scorer, search->best);
    return found.score < told.score - CLEAR_GAIN ? found : told;
}

struct division *tiling_find(struct arena *arena, const struct family *family,
                             struct size_set sizes)
{
    struct division *divisions = arena_alloc(arena, family->member_count, sizeof *divisions);
    if (!family->member_count)
        return divisions;
    struct tiling_search search;
    scorer_start(&search.scorer, family, sizes);
    struct tiling tiling = find(&search);
    for (size_t k = 0; k < family->member_count; k++)
        divisions[k] = tiling_divide(&search.scorer, &tiling, k);
    scorer_release(&search.scorer);
    return divisions;
}
