#include "spec/range.h"

#include <math.h>

#include "base/rng.h"

/* So that a sum of bounds cannot overflow, and is exact as a double. */
enum { BOUND_BITS = 48 };

bool range_eval(const struct spec_named *named, const struct value *slots, struct arena *scratch,
                struct problem_range *range, struct error *error)
{
    static const char *const KEYS[] = {"from", "to", "step"};
    int64_t *const bounds[] = {&range->from, &range->to, &range->step};
    struct value list;
    if (!formula_eval(&named->formula, slots, scratch, &list, error))
        return false;
    for (size_t k = 0; k < COUNT_OF(KEYS); k++) {
        struct value item = list.list->items[k];
        const char *wanted = NULL;
        if (item.kind == VALUE_BOOL || !value_as_int(item, bounds[k]))
            wanted = "an integer";
        else if (*bounds[k] < 1 && bounds[k] != &range->to)
            wanted = "at least 1";
        else if (*bounds[k] > INT64_C(1) << BOUND_BITS)
            wanted = arena_printf(scratch, "at most 2^%d", BOUND_BITS);
        if (!wanted)
            continue;
        struct strbuf found = {0};
        value_print_literal(&found, item);
        return place_error(named->formula.place, error,
                           "in the range of '%.80s', '%s' must be %s, but is %.80s", named->name,
                           KEYS[k], wanted, arena_take_text(scratch, &found));
    }
    if (range->to > range->from)
        range->to -= (range->to - range->from) % range->step;
    return true;
}

bool range_require_none(const struct spec *spec, struct error *error)
{
    for (const struct spec_problem *map = spec->problems;
         map < spec->problems + spec->problem_count; map++)
        for (size_t k = 0; k < map->count; k++)
            if (map->is_range[k])
                return place_error(map->values[k].formula.place, error,
                                   "'%.80s' is a range; set it to one value", map->values[k].name);
    return true;
}

bool range_has(struct problem_range range, struct value value)
{
    return value.kind == VALUE_INT && value.integer >= range.from && value.integer <= range.to &&
           (value.integer - range.from) % range.step == 0;
}

static int64_t nearest_value(struct problem_range range, double target)
{
    double within = fmin(fmax(target, (double)range.from), (double)range.to);
    return range.from + range.step * llround((within - (double)range.from) / (double)range.step);
}

/* Of the values near `target`, a multiple of `factor` times the highest power of two, if any is. */
static int64_t round_value(struct problem_range range, double target, int64_t factor)
{
    static const double NEAR = 1.5;
    for (int bits = BOUND_BITS; bits >= 0; bits--) {
        int64_t unit = factor << bits, multiple = unit * llround(target / (double)unit);
        if (range_has(range, value_int(multiple)) && (double)multiple <= NEAR * target &&
            NEAR * (double)multiple >= target)
            return multiple;
    }
    return nearest_value(range, target);
}

int64_t range_choose_typical(void *context, size_t position, struct problem_range range)
{
    enum { LARGEST_FACTOR = 128 };
    unsigned attempt = *(const unsigned *)context;
    double from = (double)range.from, ratio = (double)range.to / from;
    if (!attempt)
        return round_value(range, from * sqrt(ratio), 1);
    /* In every other attempt all ranges have the same draws, as a constraint may tie them. */
    struct rng rng = rng_for_item(attempt, attempt % 2 ? 0 : position);
    double target = from * pow(ratio, rng_uniform(&rng));
    int64_t factor = (int64_t)pow(LARGEST_FACTOR, rng_uniform(&rng)) | 1;
    return rng_below(&rng, 4) ? round_value(range, target, factor) : nearest_value(range, target);
}
