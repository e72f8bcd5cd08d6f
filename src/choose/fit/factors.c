#include "choose/fit/factors.h"

#include <math.h>
#include <stdlib.h>

#include "choose/fit/terms.h"

enum { LARGEST_ALIGNMENT = 1024, REFITS = 4 };

/* A factor must explain so many times the variance of an error, which is at least NOISE squared. */
static const double SIGNIFICANCE = 14;
static const double NOISE = 0.01;
static const double LEAST_WEIGHT = 0.5; /* on each side of a condition */

struct ranked {
    double value;
    size_t position;
};

static int by_value(const void *a, const void *b)
{
    const struct ranked *x = a, *y = b;
    return x->value != y->value ? (x->value > y->value) - (x->value < y->value)
                                : (x->position > y->position) - (x->position < y->position);
}

static void add_test(struct arena *arena, struct tests *tests, struct quantity quantity)
{
    size_t count = tests->sizes.count;
    struct ranked *ranked = xcalloc(count, sizeof *ranked);
    for (size_t k = 0; k < count; k++)
        ranked[k] = (struct ranked){quantity.at[tests->sizes.items[k]], k};
    qsort(ranked, count, sizeof *ranked, by_value);
    if (ranked[0].value < ranked[count - 1].value && isfinite(ranked[count - 1].value)) {
        struct test test = {quantity, arena_alloc(arena, count, sizeof *test.order)};
        for (size_t k = 0; k < count; k++)
            test.order[k] = ranked[k].position;
        ARENA_PUSH(arena, tests->items, tests->count, test);
    }
    free(ranked);
}

static void add_alignments(struct arena *arena, struct tests *tests, const struct family *family,
                           const struct quantity *value)
{
    for (int64_t alignment = 2; value->is_whole && alignment <= LARGEST_ALIGNMENT; alignment *= 2) {
        double *at = arena_alloc(arena, family->point_count, sizeof *at);
        for (size_t point = 0; point < family->point_count; point++)
            at[point] = ((int64_t)value->at[point] & (alignment - 1)) != 0;
        const char *text = arena_printf(arena, "%s %% %d", value->text, (int)alignment);
        add_test(arena, tests, (struct quantity){text, at, value->uses, true});
    }
}

static void add_ratio(struct arena *arena, struct tests *tests, const struct family *family,
                      const struct quantity *a, const struct quantity *b)
{
    double *at = arena_alloc(arena, family->point_count, sizeof *at);
    for (size_t point = 0; point < family->point_count; point++)
        at[point] = a->at[point] / b->at[point];
    const char *text = arena_printf(arena, "%s / %s", a->text, b->text);
    add_test(arena, tests, (struct quantity){text, at, a->uses | b->uses, false});
}

struct tests tests_list(struct arena *arena, const struct family *family, struct size_set sizes)
{
    struct tests tests = {.sizes = sizes};
    for (size_t k = 0; k < family->value_count; k++)
        add_test(arena, &tests, family->values[k]);
    for (size_t k = family->extent_count + 1; k < family->product_count; k++) {
        struct quantity product = family->products[k];
        product.text = arena_printf(arena, "1.0 * %s", product.text); /* so as not to overflow */
        add_test(arena, &tests, product);
    }
    for (size_t a = 1; a <= family->extent_count; a++) {
        add_alignments(arena, &tests, family, &family->products[a]);
        for (size_t b = a + 1; b <= family->extent_count; b++)
            add_ratio(arena, &tests, family, &family->products[a], &family->products[b]);
    }
    return tests;
}

static bool applies(const struct conditional_factor *factor, size_t point)
{
    for (size_t k = 0; k < factor->condition_count; k++) {
        const struct condition *condition = &factor->conditions[k];
        if ((condition->quantity->at[point] > condition->threshold) != condition->is_above)
            return false;
    }
    return true;
}

double factors_at(const struct factors *factors, size_t point)
{
    double sum = 0;
    for (size_t k = 0; k < factors->count; k++)
        sum += applies(&factors->items[k], point) ? factors->items[k].logarithm : 0;
    return sum;
}

struct factor_fit {
    const struct tests *tests;
    const double *weights;
    double *errors, weight; /* what the factors leave, with a mean of 0; the sum of the weights */
    double *inside;         /* the weights where some factor applies, and else 0 */
    struct conditional_factor best;
    double gain; /* of `best` */
};

/* The roundest number near the middle, in logarithms, that is at least `low` and under `high`. */
static double threshold_between(double low, double high)
{
    if (low <= 0)
        return low;
    double middle = sqrt(low) * sqrt(high);
    for (int digits = 2; digits < 8; digits++) {
        double rounded = round_to_digits(middle, digits);
        if (rounded >= low && rounded < high)
            return rounded;
    }
    return low;
}

static void weigh_inside(struct factor_fit *fit, const struct conditional_factor *factor,
                         double *weight, double *sum)
{
    *weight = *sum = 0;
    for (size_t k = 0; k < fit->tests->sizes.count; k++) {
        fit->inside[k] = applies(factor, fit->tests->sizes.items[k]) ? fit->weights[k] : 0;
        *weight += fit->inside[k];
        *sum += fit->inside[k] * fit->errors[k];
    }
}

/* Whether a factor for sizes with this weight and this weighted error would be the best so far. */
static bool improves(struct factor_fit *fit, double weight, double sum)
{
    double rest = fit->weight - weight;
    if (sum * sum * fit->weight <= fit->gain * weight * rest || weight < LEAST_WEIGHT ||
        rest < LEAST_WEIGHT)
        return false;
    fit->gain = sum * sum * fit->weight / (weight * rest);
    return true;
}

/* Tries each factor that has the conditions of `base` and one more. */
static void try_conditions(struct factor_fit *fit, struct conditional_factor base)
{
    const struct tests *tests = fit->tests;
    double all_weight, all_sum;
    weigh_inside(fit, &base, &all_weight, &all_sum);
    for (const struct test *test = tests->items; test < tests->items + tests->count; test++) {
        double weight = 0, sum = 0, low = INFINITY;
        for (size_t rank = 0; rank < tests->sizes.count; rank++) {
            size_t k = test->order[rank];
            if (fit->inside[k] == 0)
                continue;
            double value = test->quantity.at[tests->sizes.items[k]];
            bool is_above = value > low && improves(fit, all_weight - weight, all_sum - sum);
            bool is_below = value > low && base.condition_count && improves(fit, weight, sum);
            if (is_above || is_below) {
                fit->best = base;
                fit->best.conditions[fit->best.condition_count++] =
                    (struct condition){&test->quantity, threshold_between(low, value), !is_below};
            }
            weight += fit->inside[k];
            sum += fit->inside[k] * fit->errors[k];
            low = value;
        }
    }
}

/* Sets the factor to what is best beside the others. */
static void refit(struct factor_fit *fit, struct conditional_factor *factor)
{
    double weight, sum;
    weigh_inside(fit, factor, &weight, &sum);
    double inside = sum / weight, outside = -sum / (fit->weight - weight);
    factor->logarithm += inside - outside;
    for (size_t k = 0; k < fit->tests->sizes.count; k++)
        fit->errors[k] -= fit->inside[k] > 0 ? inside : outside;
}

static bool add_factor(struct factor_fit *fit, struct factors *factors)
{
    double squares = 0, freedom = -2 - 2 * (double)factors->count;
    for (size_t k = 0; k < fit->tests->sizes.count; k++) {
        squares += fit->weights[k] * fit->errors[k] * fit->errors[k];
        freedom += fit->weights[k] > 0;
    }
    if (freedom < 1 || factors->count == FACTOR_LIMIT)
        return false;
    /* The gain at which the factor is significant beside the errors that it would leave. */
    double least = SIGNIFICANCE * (squares + freedom * NOISE * NOISE) / (freedom + SIGNIFICANCE);
    fit->gain = least = fmax(least, SIGNIFICANCE * NOISE * NOISE);
    try_conditions(fit, (struct conditional_factor){0});
    for (size_t k = 0; k < factors->count; k++) {
        struct conditional_factor base = factors->items[k];
        if (base.condition_count == CONDITION_LIMIT)
            continue;
        base.logarithm = 0;
        try_conditions(fit, base);
        base.conditions[base.condition_count - 1].is_above ^= true;
        try_conditions(fit, base);
    }
    if (!(fit->gain > least))
        return false;
    factors->items[factors->count++] = fit->best;
    for (int round = 0; round < REFITS; round++)
        for (size_t k = factors->count; k--;)
            refit(fit, &factors->items[k]);
    return true;
}

struct factors factors_fit(struct arena *scratch, const struct tests *tests, const double *errors,
                           const double *weights)
{
    size_t count = tests->sizes.count;
    struct factor_fit fit = {.tests = tests, .weights = weights};
    fit.errors = arena_copy(scratch, errors, count * sizeof *errors);
    fit.inside = arena_alloc(scratch, count, sizeof *fit.inside);
    double weight, sum;
    weigh_inside(&fit, &(struct conditional_factor){0}, &weight, &sum);
    fit.weight = weight;
    for (size_t k = 0; k < count; k++)
        fit.errors[k] -= sum / weight;
    struct factors factors = {0};
    while (tests->count && add_factor(&fit, &factors))
        continue;
    return factors;
}

void factors_write(struct strbuf *out, const struct factors *factors)
{
    for (size_t k = 0; k < factors->count; k++) {
        const struct conditional_factor *factor = &factors->items[k];
        strbuf_puts(out, " * (");
        value_print(out, value_real(round_to_digits(exp(factor->logarithm), 4)));
        for (size_t at = 0; at < factor->condition_count; at++) {
            const struct condition *condition = &factor->conditions[at];
            double threshold = condition->threshold;
            strbuf_printf(out, " %s %s %s ", at ? "and" : "if", condition->quantity->text,
                          condition->is_above ? ">" : "<=");
            bool is_whole = threshold == floor(threshold) && fabs(threshold) < 0x1p53;
            value_print(out, is_whole ? value_int((int64_t)threshold) : value_real(threshold));
        }
        strbuf_puts(out, " else 1)");
    }
}
