#include "measure/plan/trial_inputs.h"

#include <math.h>
#include <string.h>

#include "base/rng.h"

/*
 * Powers of two. `small` puts a variance near the usual epsilons, and `tiny` below the least of
 * them. `large` spreads exponentials widely without overflow. `huge` overflows exp() in the type,
 * and `extreme` in float and double too.
 */
static const struct magnitudes {
    int small, tiny, large, huge, extreme;
} MAGNITUDES[NUMBER_COUNT] = {
    [NUMBER_FP8_E4M3] = {-3, -5, 2, 3, 7}, [NUMBER_FP8_E5M2] = {-6, -10, 2, 4, 10},
    [NUMBER_HALF] = {-8, -13, 3, 5, 10},   [NUMBER_BFLOAT16] = {-8, -20, 3, 7, 10},
    [NUMBER_FLOAT] = {-8, -20, 3, 7, 10},  [NUMBER_DOUBLE] = {-8, -20, 3, 7, 10},
};

/* So that a row has a few outliers and most warps have none, but a small buffer has some. */
static const double OUTLIER_SHARE = 1.0 / 256, FEWEST_OUTLIERS = 8;

/* A nudge moves a number by a step of its type or, if that is more, by this share of itself. */
static const double NUDGE_OF_FLOAT = 2.5e-5, NUDGE_OF_DOUBLE = 2.5e-11;

/* A main input has at least this share of the elements of the largest. */
enum { MAIN_INPUT_DIVISOR = 8 };

static bool is_random(const struct spec_fill *fill)
{
    return fill->kind == FILL_RANDOM || fill->kind == FILL_NORMAL;
}

/* What a buffer is given, at the start or by a step. */
struct fills {
    size_t argument;
    bool are_random, lack_a_range; /* some of them */
};

static void add_fill(struct fills *fills, const struct spec_fill *fill)
{
    fills->are_random |= is_random(fill);
    fills->lack_a_range |= is_random(fill) && !fill->formula.expr;
}

static void add_step_fills(const struct spec_step *step, void *context)
{
    struct fills *fills = context;
    for (size_t k = 0; step->kind == STEP_FILL && k < step->assignment_count; k++)
        if (step->assignments[k].argument == fills->argument)
            add_fill(fills, &step->assignments[k].fill);
}

static struct fills fills_of(const struct spec *spec, size_t argument)
{
    struct fills fills = {.argument = argument};
    if (spec->arguments[argument].kind == ARGUMENT_BUFFER)
        add_fill(&fills, &spec->arguments[argument].fill);
    spec_steps_visit(&spec->steps, add_step_fills, &fills);
    return fills;
}

static bool has_lane(const struct type *type, bool is_real)
{
    for (size_t k = 0; k < type->lane_count; k++)
        if (number_is_real(type->lanes[k].number) == is_real && !type->lanes[k].is_boolean)
            return true;
    return false;
}

bool trial_inputs_change(const struct plan *plan, const struct spec_fill *fill)
{
    return plan && (plan->variation.trial >= TRIAL_FRESH || plan->variation.nudge) &&
           is_random(fill);
}

unsigned trial_inputs_that_apply(const struct binding *binding)
{
    unsigned set = 1u << TRIAL_SURROUNDINGS;
    for (size_t k = 0; k < binding->spec->declared_argument_count; k++) {
        struct fills fills = fills_of(binding->spec, k);
        const struct type *type = &binding->arguments[k].type;
        if (fills.are_random)
            set |= 1u << TRIAL_FRESH;
        for (enum trial trial = TRIAL_SMALL; trial <= TRIAL_ANY_INTEGERS; trial++)
            if (fills.lack_a_range && has_lane(type, trial_scales_reals(trial)))
                set |= 1u << trial;
    }
    return set;
}

/*
 * The extreme trials leave weights and biases as they are. Scaled alike, a bias would hide what a
 * norm does to a tiny input, and a product would overflow in the reference too.
 */
static bool is_main_input(const struct binding *binding, size_t argument)
{
    for (size_t k = 0; k < binding->spec->declared_argument_count; k++)
        if (fills_of(binding->spec, k).lack_a_range &&
            has_lane(&binding->arguments[k].type, true) &&
            binding->arguments[k].elements / MAIN_INPUT_DIVISOR >
                binding->arguments[argument].elements)
            return false;
    return true;
}

/* What a trial makes of a real in [-1, 1). For the outliers, it is done to those alone. */
struct scaling {
    double factor, offset;
};

static struct scaling scaling_for(enum number number, enum trial trial)
{
    const struct magnitudes *powers = &MAGNITUDES[number];
    switch (trial) {
    case TRIAL_SMALL:
        return (struct scaling){.factor = exp2(powers->small)};
    case TRIAL_TINY:
        return (struct scaling){.factor = exp2(powers->tiny)};
    case TRIAL_LARGE:
        return (struct scaling){.factor = exp2(powers->large)};
    case TRIAL_HUGE:
        return (struct scaling){.factor = exp2(powers->huge)};
    case TRIAL_POSITIVE: /* nothing cancels, so a sum grows until a narrow type drops terms */
        return (struct scaling){0.375, 0.625};
    case TRIAL_NEGATIVE:
        return (struct scaling){-0.5 * exp2(powers->extreme), -1.5 * exp2(powers->extreme)};
    default:
        return (struct scaling){.factor = exp2(powers->extreme)};
    }
}

static double nudged(double real, enum number number, struct rng *rng)
{
    int exponent;
    frexp(real, &exponent);
    double step = ldexp(1, exponent - 1 - (int)number_info(number)->mantissa_bits);
    step = fmax(step, fabs(real) * (number == NUMBER_DOUBLE ? NUDGE_OF_DOUBLE : NUDGE_OF_FLOAT));
    return real == 0 ? 0 : rng_next(rng) & 1 ? real + step : real - step;
}

static void store_integer(enum number number, enum trial trial, struct rng *rng, void *bytes)
{
    const struct number_info *info = number_info(number);
    uint64_t bits = rng_next(rng);
    if (trial == TRIAL_LARGE_INTEGERS)
        bits &= info->size > 2 ? UINT16_MAX : (1u << (8 * info->size - info->is_signed)) - 1;
    memcpy(bytes, &bits, info->size);
}

/* A number that the type cannot hold is refused, and so stays as it was. */
static void change_lane(struct array *array, struct input_change change, size_t index, size_t begin,
                        size_t end)
{
    const struct type *type = array->type;
    const struct lane lane = type->lanes[index];
    const struct scaling scaling = scaling_for(lane.number, change.trial);
    size_t numbers = array->elements * type->lane_count;
    double outlier_share =
        fmax(OUTLIER_SHARE, FEWEST_OUTLIERS / ((double)numbers + 2 * FEWEST_OUTLIERS));
    unsigned char *bytes = array->bytes + begin * type->size + lane.offset;
    struct error refused;
    for (size_t element = begin; element < end; element++, bytes += type->size) {
        size_t at = element * type->lane_count + index;
        struct rng rng = rng_for_item(change.seed, at);
        if (!number_is_real(lane.number)) {
            if (change.trial >= TRIAL_LARGE_INTEGERS && !lane.is_boolean)
                store_integer(lane.number, change.trial, &rng, bytes);
            continue;
        }
        if (trial_scales_reals(change.trial) &&
            (change.trial != TRIAL_OUTLIERS || rng_uniform(&rng) < outlier_share)) {
            double real = number_load_real(lane.number, bytes) * scaling.factor + scaling.offset;
            number_store_real(lane.number, real, bytes, &refused);
        }
        if (change.nudge) {
            rng = rng_for_item(change.seed + change.nudge, at);
            double real = nudged(number_load_real(lane.number, bytes), lane.number, &rng);
            number_store_real(lane.number, real, bytes, &refused);
        }
    }
}

void trial_inputs_adjust(struct array *array, size_t begin, size_t end, const void *change)
{
    const struct input_change *own = change;
    for (size_t k = 0; (own->trial || own->nudge) && k < array->type->lane_count; k++)
        change_lane(array, *own, k, begin, end);
}

struct input_change trial_inputs_for(const struct binding *binding, size_t argument,
                                     const struct spec_fill *fill)
{
    if (!trial_inputs_change(binding->plan, fill))
        return (struct input_change){0};
    const struct spec_argument *written = &binding->spec->arguments[argument];
    enum trial trial = binding->plan->variation.trial;
    bool is_extreme = trial == TRIAL_TINY || trial == TRIAL_NEGATIVE || trial == TRIAL_OUTLIERS;
    bool keeps_magnitudes = trial <= TRIAL_FRESH || fill->formula.expr ||
                            (is_extreme && !is_main_input(binding, argument));
    return (struct input_change){trial < TRIAL_FRESH ? 0 : hash_of_text(trial_name(trial)).low,
                                 keeps_magnitudes ? TRIAL_NONE : trial,
                                 binding->plan->variation.nudge, hash_of_text(written->name).high};
}

void trial_inputs_hash(struct hash *hash, const struct binding *binding, size_t argument,
                       const struct spec_fill *fill)
{
    if (!trial_inputs_change(binding->plan, fill))
        return;
    struct input_change change = trial_inputs_for(binding, argument, fill);
    hash_add_number(hash, change.seed_offset);
    hash_add_number(hash, change.trial);
    hash_add_number(hash, change.nudge);
}
