#include "search/auto/features.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum { WARP = 32, DIMENSIONS = 3, USUAL_AXES = 8 };

/* Each feature's starting weight in the distance between inputs, in a space of USUAL_AXES axes. */
static const double POSITION_WEIGHT = 0.25;
static const double VALUE_WEIGHT = 0.05;
static const double SWITCH_WEIGHT = 0.15;
static const double POWER_WEIGHT = 0.1;
static const double THREADS_WEIGHT = 0.4;
static const double WORK_WEIGHT = 0.4;
static const double COVER_WEIGHT = 0.15;
static const double HINT_WEIGHT = 0.3;

/*
 * The expected penalty for each kind of poor block, in standard deviations of the stretched rank.
 */
static const double ODD_BLOCK_COST = 0.65;
static const double IDLE_LANES_COST = 1.0;
static const double BLOCK_SIZE_COST = 0.2; /* for each doubling away from 128 to 256 threads */
static const double NARROW_COST = 0.4;
static const double COST_DOUBT = 0.6;   /* as a share of the cost */
static const double SLOPE_DOUBT = 0.15; /* of a trend along an axis, from end to end */
static const double LEVEL_DOUBT = 1.0;

static const char *const BLOCK_NAMES[] = {"block_size", "blocksize",  "block_dim",
                                          "blockdim",   "local_size", "work_group_size"};

/* What is known of one axis. */
struct trait {
    bool numeric;      /* and so ordered */
    bool counts;       /* its values are all positive integers */
    bool mixed_powers; /* some are powers of two, and some are not */
    bool shapes_block;
    int dimension;          /* 0, 1 or 2 if its name ends in x, y or z; else -1 */
    double shift;           /* added before the logarithm is taken; NAN to take none */
    double lowest, highest; /* on that scale */
};

struct features {
    const struct axis *axes;
    size_t axis_count;
    struct trait *traits;
    struct search_block block;
    bool has_block, has_work;
    double weight_scale;
    const struct hint *hints;
    size_t hint_count;
    struct layout layout;
};

/* Appends features to `input`, and their weights to `weights`. With neither, it counts them. */
struct writer {
    float *input, *weights;
    size_t coordinate, label, trend; /* the next places */
    double weight_scale, expected;
};

static void put(struct writer *writer, size_t *place, double value, double weight)
{
    if (writer->input)
        writer->input[*place] = (float)value;
    if (writer->weights && weight > 0)
        writer->weights[*place] = (float)(weight * writer->weight_scale);
    ++*place;
}

static void put_coordinate(struct writer *writer, double value, double weight)
{
    put(writer, &writer->coordinate, fmax(0, fmin(1, value)), weight);
}

static void put_trend(struct writer *writer, double value, double cost, double doubt)
{
    put(writer, &writer->trend, value * doubt, 0);
    writer->expected += value * cost;
}

static void put_cost(struct writer *writer, double value, double cost)
{
    put_trend(writer, value, cost, cost * COST_DOUBT);
}

static bool is_power_of_two(double number)
{
    uint64_t whole = number >= 1 && number < 0x1p63 ? (uint64_t)number : 0;
    return whole && !(whole & (whole - 1));
}

static double number_at(const struct axis *axis, size_t index)
{
    double number;
    return value_as_real(axis->values[index], &number) ? number : NAN;
}

static double scaled(const struct trait *trait, double number)
{
    return isnan(trait->shift) ? number / 2 : log2(number + trait->shift);
}

/* The dimension that a name's last letter gives, as in TILE_X, but not as in "max"; or -1. */
static int dimension_named(const char *name)
{
    size_t length = strlen(name);
    int last = length ? (unsigned char)name[length - 1] : 0;
    int before = length > 1 ? (unsigned char)name[length - 2] : '_';
    if (tolower(last) < 'x' || tolower(last) > 'z' || (islower(last) && islower(before)))
        return -1;
    return tolower(last) - 'x';
}

static bool has_block_name(const char *name)
{
    for (size_t k = 0; k < COUNT_OF(BLOCK_NAMES); k++) {
        size_t length = strlen(BLOCK_NAMES[k]);
        if (strncasecmp(name, BLOCK_NAMES[k], length) == 0)
            return !name[length] || (strlen(name + length) <= 2 && dimension_named(name) >= 0);
    }
    return false;
}

static struct trait trait_of(const struct axis *axis)
{
    struct trait trait = {.numeric = true, .counts = true};
    double lowest = INFINITY, highest = -INFINITY;
    size_t powers = 0;
    for (size_t k = 0; k < axis->count; k++) {
        double number = number_at(axis, k);
        trait.numeric &= isfinite(number) != 0;
        trait.counts &= number >= 1 && number < 0x1p63 && number == floor(number);
        powers += is_power_of_two(number);
        lowest = fmin(lowest, number);
        highest = fmax(highest, number);
    }
    trait.mixed_powers = trait.counts && powers && powers < axis->count;
    trait.dimension = dimension_named(axis->name);
    trait.shift = lowest > 0 ? 0 : lowest == 0 ? 1 : NAN;
    trait.lowest = scaled(&trait, lowest);
    trait.highest = scaled(&trait, highest);
    trait.numeric &= trait.highest > trait.lowest;
    return trait;
}

/* Gives the point's block. Returns false, with a block of 1x1x1, if it is not known. */
static bool find_block(const struct features *self, const uint32_t *point,
                       double extents[DIMENSIONS])
{
    if (self->block.call && self->block.call(self->block.context, point, extents) &&
        extents[0] >= 1 && extents[1] >= 1 && extents[2] >= 1)
        return true;
    extents[0] = extents[1] = extents[2] = 1;
    if (self->block.call)
        return false;
    for (size_t axis = 0; axis < self->axis_count; axis++) {
        const struct trait *trait = &self->traits[axis];
        if (trait->shapes_block)
            extents[trait->dimension < 0 ? 0 : trait->dimension] =
                number_at(&self->axes[axis], point[axis]);
    }
    return true;
}

/* Whether moving this axis to either end changes the block. */
static bool moves_block(const struct features *self, uint32_t *point, size_t axis)
{
    double first[DIMENSIONS], last[DIMENSIONS];
    uint32_t held = point[axis];
    point[axis] = 0;
    bool known = find_block(self, point, first);
    point[axis] = (uint32_t)self->axes[axis].count - 1;
    known &= find_block(self, point, last);
    point[axis] = held;
    return known && (first[0] != last[0] || first[1] != last[1] || first[2] != last[2]);
}

static bool counts_work(const struct trait *trait)
{
    return trait->numeric && trait->counts && !trait->shapes_block;
}

/* `along` is log2 of the work for each thread, by dimension. Coordinates span about 0 to 1. */
static void describe_block(const struct features *self, const uint32_t *point,
                           const double along[DIMENSIONS], struct writer *writer)
{
    double extents[DIMENSIONS];
    if (!find_block(self, point, extents))
        extents[0] = 4 * WARP;
    double threads = fmin(extents[0] * extents[1] * extents[2], 0x1p20);
    double doublings = log2(threads);
    put_coordinate(writer, (doublings - 4) / 6, THREADS_WEIGHT);
    for (int k = 0; k < 2 && self->has_work; k++)
        put_coordinate(writer, (log2(extents[k]) + along[k]) / 12, COVER_WEIGHT);
    put_cost(writer, !is_power_of_two(threads), ODD_BLOCK_COST);
    put_cost(writer, 1 - threads / (WARP * ceil(threads / WARP)), IDLE_LANES_COST);
    put_cost(writer, fmax(0, fabs(doublings - 7.5) - 0.5), BLOCK_SIZE_COST);
    put_cost(writer, fmax(0, 1 - log2(extents[0]) / log2(WARP)), NARROW_COST);
}

static void describe(const struct features *self, const uint32_t *point, const float *guesses,
                     struct writer *writer)
{
    double along[DIMENSIONS] = {0}, work = 0, most_work = 0;
    for (size_t axis = 0; axis < self->axis_count; axis++) {
        const struct trait *trait = &self->traits[axis];
        size_t count = self->axes[axis].count;
        bool ordered = trait->numeric && count > 2;
        if (count > 1)
            put(writer, &writer->label, point[axis], ordered ? VALUE_WEIGHT : SWITCH_WEIGHT);
        if (!trait->numeric)
            continue;
        double number = number_at(&self->axes[axis], point[axis]);
        double rise = scaled(trait, number) - trait->lowest, range = trait->highest - trait->lowest;
        put_trend(writer, rise / range - 0.5, 0, SLOPE_DOUBT);
        if (ordered)
            put_coordinate(writer, rise / range, POSITION_WEIGHT);
        if (ordered && trait->mixed_powers)
            put(writer, &writer->label, is_power_of_two(number), POWER_WEIGHT);
        if (!counts_work(trait))
            continue;
        work += rise;
        most_work += range;

        if (trait->dimension >= 0)
            along[trait->dimension] += rise;
    }
    if (self->has_work)
        put_coordinate(writer, work / most_work, WORK_WEIGHT);
    if (self->has_block)
        describe_block(self, point, along, writer);
    for (size_t k = 0; k < self->hint_count; k++) {
        put_coordinate(writer, (guesses[k] + 4) / 6, HINT_WEIGHT);
        put_trend(writer, guesses[k], self->hints[k].trust, self->hints[k].doubt);
    }
    put_trend(writer, 1, 0, LEVEL_DOUBT);
}

static struct writer writer_for(const struct features *self, float *input, float *weights)
{
    const struct layout *layout = &self->layout;
    return (struct writer){input, weights, .label = layout->coordinates,
                           .trend = layout_weights(layout), .weight_scale = self->weight_scale};
}

static void study_axes(struct features *self, uint32_t *baseline)
{
    double varying = 0;
    for (size_t axis = 0; axis < self->axis_count; axis++) {
        struct trait *trait = &self->traits[axis];
        *trait = trait_of(&self->axes[axis]);
        trait->shapes_block = self->block.call
                                  ? moves_block(self, baseline, axis)
                                  : trait->counts && has_block_name(self->axes[axis].name);
        self->has_block |= trait->shapes_block;
        self->has_work |= counts_work(trait);
        varying += self->axes[axis].count > 1;
    }
    /* With more axes each weighs less, or all inputs would be too far apart to be correlated. */
    self->weight_scale = USUAL_AXES / fmax(varying, USUAL_AXES / 2.0);
}

struct features *features_make(struct search *search, const struct hint *hints, size_t hint_count)
{
    struct arena *arena = &search->arena;
    const struct space *space = search->space;
    struct features *self = arena_alloc(arena, 1, sizeof *self);
    *self =
        (struct features){space_axes(space), space_axis_count(space),
                          .block = search->options.block, .hints = hints, .hint_count = hint_count};
    self->traits = arena_alloc(arena, self->axis_count, sizeof *self->traits);
    uint32_t *baseline = arena_alloc(arena, self->axis_count, sizeof *baseline);
    const float *guesses = arena_alloc(arena, hint_count, sizeof *guesses);
    space_baseline(space, baseline);
    study_axes(self, baseline);

    struct writer writer = {0};
    describe(self, baseline, guesses, &writer);
    float *weights = arena_alloc(arena, writer.coordinate + writer.label, sizeof *weights);
    self->layout = (struct layout){writer.coordinate, writer.label, writer.trend, weights};
    writer = writer_for(self, NULL, weights);
    describe(self, baseline, guesses, &writer);
    return self;
}

const struct layout *features_layout(const struct features *features)
{
    return &features->layout;
}

void features_describe(const struct features *features, const uint32_t *point, const float *guesses,
                       float *input)
{
    struct writer writer = writer_for(features, input, NULL);
    describe(features, point, guesses, &writer);
    input[writer.trend] = (float)writer.expected;
}
