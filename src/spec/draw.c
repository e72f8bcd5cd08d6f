#include "spec/draw.h"

#include <math.h>
#include <stdlib.h>

#include "base/rng.h"

enum { DRAWN_PROBLEMS = 1024, FEWEST_DRAWS = 16 };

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
 * keeps one binary digit of all its values, or three, or all of them.
 */
static double round_off(double value, size_t number)
{
    static const int DIGITS[] = {1, 3, 64, 64, 64};
    struct rng rng = rng_for_item(1, number);
    int digits = DIGITS[rng_below(&rng, COUNT_OF(DIGITS))];
    double unit = fmax(1, exp2(floor(log2(value)) + 1 - digits));
    return round(value / unit) * unit;
}

static int64_t draw(void *context, size_t position, struct problem_range range)
{
    struct drawing *drawing = context;
    if (!drawing->dimensions[position])
        drawing->dimensions[position] = ++drawing->range_count;
    size_t dimension = drawing->dimensions[position] - 1, number = drawing->number;
    if (number < DRAW_CORNERS)
        return number >> dimension % 3 & 1 ? range.to : range.from;
    double value = (double)range.from * pow((double)range.to / (double)range.from,
                                            spread_fraction(number - DRAW_CORNERS + 1, dimension));
    return nearest_in_range(range, round_off(value, number));
}

bool drawing_is_done(const struct drawing *drawing, const struct spec *spec)
{
    return spec->has_ranges ? drawing->given >= DRAWN_PROBLEMS && drawing->number >= FEWEST_DRAWS
                            : drawing->number > 0;
}

bool drawing_next(struct drawing *drawing, struct arena *arena, const struct spec *spec,
                  const struct device_info *device, const struct problem **problems, size_t *count,
                  struct error *error)
{
    if (!drawing->dimensions)
        drawing->dimensions = xcalloc(spec->problems->count + 1, sizeof *drawing->dimensions);
    *count = 0;
    bool ok = problem_list_chosen(arena, spec, device, draw, drawing, problems, count, error);
    drawing->number++;
    drawing->given += *count + !*count;
    return ok;
}

void drawing_release(struct drawing *drawing)
{
    free(drawing->dimensions);
}
