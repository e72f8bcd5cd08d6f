/*
 * The sizes of a spec. Ranges are sampled, evenly on a logarithmic scale, and in the same way at
 * every run, so that resumed runs and shards meet at the same sizes.
 */
#include <stdlib.h>

#include "tune/workload/workload.h"

enum { DRAWN_SIZES = 1024, FEWEST_DRAWS = 16, CORNERS = 8 };

/* The sizes that are measured in any case, for each combination of the listed values. */
enum { SIZES_PER_RANGE = 16, MOST_USUAL_SIZES = 256 };

struct drawing {
    size_t number;      /* of the draw */
    size_t *dimensions; /* for each of the problem's values: 1 + its place among the ranges, or 0 */
    size_t range_count;
};

/* From the Halton sequence, which fills a cube evenly however far it is taken. */
static double spread_fraction(size_t number, size_t dimension)
{
    static const size_t BASES[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37};
    size_t base = BASES[dimension % COUNT_OF(BASES)];
    double fraction = 0, digit = 1;
    for (number *= 1 + dimension / COUNT_OF(BASES); number; number /= base)
        fraction += (digit /= (double)base) * (double)(number % base);
    return fraction;
}

static int64_t nearest_in_range(struct problem_range range, double value)
{
    double steps = round((value - (double)range.from) / (double)range.step);
    int64_t last = (range.to - range.from) / range.step;
    return range.from + range.step * (steps >= (double)last ? last
                                      : steps > 0           ? (int64_t)steps
                                                            : 0);
}

/*
 * Applications ask for round sizes and for awkward ones, and kernels treat them differently. A draw
 * keeps one binary digit of all its values, or three, five or all of them.
 */
static double round_off(double value, size_t number)
{
    static const int DIGITS[] = {1, 3, 5, 64, 64};
    struct rng rng = rng_for_item(1, number);
    int digits = DIGITS[rng_below(&rng, COUNT_OF(DIGITS))];
    double unit = fmax(1, exp2(floor(log2(value)) + 1 - digits));
    return round(value / unit) * unit;
}

/* The first draws are corners: every range at its start, every one at its end, and mixtures. */
static int64_t draw(void *context, size_t position, struct problem_range range)
{
    struct drawing *drawing = context;
    if (!drawing->dimensions[position])
        drawing->dimensions[position] = ++drawing->range_count;
    size_t dimension = drawing->dimensions[position] - 1, number = drawing->number;
    if (number < CORNERS)
        return number >> dimension % 3 & 1 ? range.to : range.from;
    double value = (double)range.from * pow((double)range.to / (double)range.from,
                                            spread_fraction(number - CORNERS + 1, dimension));
    return nearest_in_range(range, round_off(value, number));
}

struct listing {
    struct workload_options *options;
    struct table indices;
    size_t *draws; /* for each size, how often it came up */
};

static bool add_size(struct listing *listing, const struct problem *problem, bool is_corner,
                     struct error *error)
{
    struct workload_options *options = listing->options;
    double weight;
    if (!problem_weight(problem, &weight, error))
        return false;
    struct config *values = problem_to_config(problem);
    size_t index = options->size_count, count = index;
    struct hash key = problem_key(values);
    if (table_get(&listing->indices, key, &index)) {
        config_release(values);
    } else {
        table_put(&listing->indices, key, index);
        ARRAY_PUSH(listing->draws, count, 0);
        ARRAY_PUSH(options->sizes, options->size_count,
                   ((struct workload_size){values, .is_listed = true, .is_corner = is_corner}));
    }
    options->sizes[index].weight += weight;
    listing->draws[index]++;
    return true;
}

static bool draw_sizes(struct listing *listing, struct task *task, const struct device_info *device,
                       struct error *error)
{
    struct workload_options *options = listing->options;
    struct drawing drawing = {
        .dimensions = xcalloc(task->spec->problems->count + 1, sizeof *drawing.dimensions)};
    size_t count = 0, drawn = 0;
    bool ok = true;
    for (; ok && (drawn < DRAWN_SIZES || drawing.number < FEWEST_DRAWS); drawing.number++) {
        struct arena arena = {0};
        const struct problem *problems;
        ok = problem_list_chosen(&arena, task->spec, device, draw, &drawing, &problems, &count,
                                 error);
        for (size_t k = 0; ok && k < count; k++)
            ok = add_size(listing, &problems[k], drawing.number < CORNERS, error);
        drawn += count + !count;
        arena_release(&arena);
    }
    /* A problem that every draw gives is a listed one, beside the ranges. */
    for (size_t k = 0; k < options->size_count; k++)
        options->sizes[k].is_listed = listing->draws[k] == drawing.number;
    options->usual_count =
        (size_t)fmin(MOST_USUAL_SIZES,
                     SIZES_PER_RANGE * ((double)drawing.range_count + 0.5) * sqrt((double)count));
    free(drawing.dimensions);
    return ok;
}

bool workload_list_sizes(struct task *task, const struct device_info *device,
                         struct workload_options *options, struct error *error)
{
    struct listing listing = {.options = options};
    bool ok = !task->spec->has_ranges || draw_sizes(&listing, task, device, error);
    for (size_t k = 0; ok && !task->spec->has_ranges && k < task->problem_count; k++)
        ok = add_size(&listing, task->problems[k].problem, false, error);
    table_release(&listing.indices);
    free(listing.draws);
    double total = 0;
    for (size_t k = 0; k < options->size_count; k++)
        total += options->sizes[k].weight;
    return ok && (total > 0 ||
                  place_error(task->spec->dispatch.weight.place, error,
                              "the weight is 0 for every problem%s",
                              task->spec->has_ranges
                                  ? " that was drawn from the ranges; list the sizes that count"
                                  : ""));
}

void workload_release_sizes(struct workload_options *options)
{
    for (size_t k = 0; k < options->size_count; k++)
        config_release(options->sizes[k].values);
    free(options->sizes);
}
