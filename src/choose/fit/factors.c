#include "choose/fit/factors.h"

#include <math.h>
#include <stdlib.h>

#include "choose/fit/least_squares.h"
#include "choose/fit/model_text.h"

enum { LARGEST_ALIGNMENT = 1024, MIDDLES = 6, SOLVES = 3 };

/*
 * A factor must explain so many times the variance of an error, which is at least NOISE squared.
 * There are far more steps to choose from than ramps, so one of them fits by chance more often.
 */
static const double STEP_SIGNIFICANCE = 14;
static const double RAMP_SIGNIFICANCE = 6;
static const double NOISE = 0.01;
static const double LEAST_WEIGHT = 0.5; /* on each side of a condition */
static const double RIDGE = 0.01;       /* keeps out a factor that the others nearly make up */
static const double STEEPEST_RAMP = 2;  /* the logarithm of a new one */
static const double LARGEST_LOGARITHM = 6;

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

static void add_quantity(struct arena *arena, struct factor_choices *choices,
                         struct quantity quantity)
{
    size_t count = choices->sizes.count;
    struct ranked *ranked = xcalloc(count, sizeof *ranked);
    for (size_t k = 0; k < count; k++)
        ranked[k] = (struct ranked){quantity.at[choices->sizes.items[k]], k};
    qsort(ranked, count, sizeof *ranked, by_value);
    if (ranked[0].value < ranked[count - 1].value && isfinite(ranked[count - 1].value)) {
        struct sorted_quantity sorted = {quantity, arena_alloc(arena, count, sizeof *sorted.order)};
        for (size_t k = 0; k < count; k++)
            sorted.order[k] = ranked[k].position;
        ARENA_PUSH(arena, choices->quantities, choices->quantity_count, sorted);
    }
    free(ranked);
}

static void add_alignments(struct arena *arena, struct factor_choices *choices,
                           const struct family *family, const struct quantity *value)
{
    for (int64_t alignment = 2; value->is_whole && alignment <= LARGEST_ALIGNMENT; alignment *= 2) {
        double *at = arena_alloc(arena, family->point_count, sizeof *at);
        for (size_t point = 0; point < family->point_count; point++)
            at[point] = ((int64_t)value->at[point] & (alignment - 1)) != 0;
        const char *text = arena_printf(arena, "%s %% %d", value->text, (int)alignment);
        add_quantity(arena, choices, (struct quantity){text, at, value->uses, .is_whole = true});
    }
}

static void add_ratio(struct arena *arena, struct factor_choices *choices,
                      const struct family *family, const struct quantity *a,
                      const struct quantity *b)
{
    double *at = arena_alloc(arena, family->point_count, sizeof *at);
    for (size_t point = 0; point < family->point_count; point++)
        at[point] = a->at[point] / b->at[point];
    const char *text = arena_printf(arena, "%s / %s", a->text, b->text);
    add_quantity(arena, choices, (struct quantity){text, at, .uses = a->uses | b->uses});
}

static void add_ramps(struct arena *arena, struct factor_choices *choices,
                      const struct sorted_quantity *sorted)
{
    const double *at = sorted->quantity.at;
    const size_t *sizes = choices->sizes.items, count = choices->sizes.count;
    double least = at[sizes[sorted->order[0]]], most = at[sizes[sorted->order[count - 1]]];
    int middles = least > 0 ? (int)fmin(MIDDLES, log(most / least)) : 0;
    for (int k = 0; k < middles; k++) {
        double middle = least * pow(most / least, (k + 0.5) / middles);
        struct ramp ramp = {{&sorted->quantity, middle, false},
                            arena_alloc(arena, count, sizeof(double))};
        for (size_t row = 0; row < count; row++)
            ramp.at[row] = middle / (at[sizes[row]] + middle);
        ARENA_PUSH(arena, choices->ramps, choices->ramp_count, ramp);
    }
}

struct factor_choices factor_choices_list(struct arena *arena, const struct family *family,
                                          struct size_set sizes)
{
    struct factor_choices choices = {.sizes = sizes};
    for (size_t k = 0; k < family->value_count; k++)
        add_quantity(arena, &choices, family->values[k]);
    for (size_t k = family->extent_count + 1; k < family->product_count; k++) {
        struct quantity product = family->products[k];
        product.text = arena_printf(arena, "1.0 * %s", product.text); /* so as not to overflow */
        add_quantity(arena, &choices, product);
    }
    for (size_t a = 1; a <= family->extent_count; a++) {
        add_alignments(arena, &choices, family, &family->products[a]);
        for (size_t b = a + 1; b <= family->extent_count; b++)
            add_ratio(arena, &choices, family, &family->products[a], &family->products[b]);
    }
    for (size_t k = 0; k < choices.quantity_count; k++)
        add_ramps(arena, &choices, &choices.quantities[k]);
    return choices;
}

struct factor_choices factor_choices_extend(struct arena *arena, struct factor_choices choices,
                                            const struct quantity *own, size_t count)
{
    struct factor_choices extended = choices;
    extended.quantities = NULL;
    extended.quantity_count = 0;
    for (size_t k = 0; k < choices.quantity_count; k++)
        ARENA_PUSH(arena, extended.quantities, extended.quantity_count, choices.quantities[k]);
    for (size_t k = 0; k < count; k++)
        add_quantity(arena, &extended, own[k]);
    return extended;
}

static bool applies(const struct model_factor *factor, size_t point)
{
    for (size_t k = 0; k < factor->condition_count; k++) {
        const struct condition *condition = &factor->conditions[k];
        if ((condition->quantity->at[point] > condition->threshold) != condition->is_above)
            return false;
    }
    return true;
}

void factor_ramp_ends(const struct model_factor *ramp, double *above, double *below)
{
    double root = exp(ramp->logarithm / 2);
    *above = ramp->conditions->threshold * root;
    *below = ramp->conditions->threshold / root;
}

double factors_at(const struct factors *factors, size_t point)
{
    double product = 1;
    for (const struct model_factor *factor = factors->items;
         factor < factors->items + factors->count; factor++)
        if (factor->is_ramp) {
            double x = factor->conditions->quantity->at[point], above, below;
            factor_ramp_ends(factor, &above, &below);
            product *= (x + above) / (x + below);
        } else if (applies(factor, point)) {
            product *= exp(factor->logarithm);
        }
    return product;
}

/*
 * Factors are taken one by one, each the one that lowers the squared errors most. All vectors have
 * an item for each size, which is multiplied by the root of its weight.
 */
struct factor_fit {
    struct arena *scratch;
    const struct factor_choices *choices;
    size_t rows;
    const double *weights;
    double *roots, weight; /* the second is the sum of the weights */
    double *errors;        /* that are left */
    double *ramp_squares;  /* for each ramp, of the part that `basis` does not span */
    /* The constant and the factors, made orthonormal, with their products. */
    double *basis[FACTOR_LIMIT + 1], products[FACTOR_LIMIT + 1][FACTOR_LIMIT + 1];
    size_t basis_count;
    double *inside;           /* the roots where some conditions hold, and else 0 */
    struct model_factor step; /* the most promising */
    double promise;
};

static double *weighted(const struct factor_fit *fit, const double *values)
{
    double *vector = arena_alloc(fit->scratch, fit->rows, sizeof *vector);
    for (size_t row = 0; row < fit->rows; row++)
        vector[row] = fit->roots[row] * values[row];
    return vector;
}

static void set_inside(struct factor_fit *fit, const struct model_factor *step)
{
    for (size_t row = 0; row < fit->rows; row++)
        fit->inside[row] = applies(step, fit->choices->sizes.items[row]) ? fit->roots[row] : 0;
}

static void subtract(double *from, double times, const double *vector, size_t count)
{
    for (size_t row = 0; row < count; row++)
        from[row] -= times * vector[row];
}

static void extend_basis(struct factor_fit *fit, double *vector)
{
    size_t last = fit->basis_count++, rows = fit->rows;
    for (size_t k = 0; k < last; k++) {
        fit->products[k][last] = dot_product(vector, fit->basis[k], rows);
        subtract(vector, fit->products[k][last], fit->basis[k], rows);
    }
    double length = fit->products[last][last] = sqrt(dot_product(vector, vector, rows));
    for (size_t row = 0; row < rows; row++)
        vector[row] /= length;
    fit->basis[last] = vector;
    subtract(fit->errors, dot_product(vector, fit->errors, rows), vector, rows);
    const double *twice_weighted = weighted(fit, vector);
    for (size_t k = 0; k < fit->choices->ramp_count; k++) {
        double product = dot_product(fit->choices->ramps[k].at, twice_weighted, rows);
        fit->ramp_squares[k] -= product * product;
    }
}

/* The roundest number near the middle, in logarithms, that is at least `low` and under `high`. */
static double threshold_between(double low, double high)
{
    for (int digits = 2; low > 0 && digits < 8; digits++) {
        double rounded = round_to_digits(sqrt(low) * sqrt(high), digits);
        if (rounded >= low && rounded < high)
            return rounded;
    }
    return low;
}

/* Whether a step for sizes with this weight and this weighted error promises most so far. */
static bool improves(struct factor_fit *fit, double weight, double sum)
{
    double rest = fit->weight - weight;
    if (sum * sum * fit->weight <= fit->promise * weight * rest || weight < LEAST_WEIGHT ||
        rest < LEAST_WEIGHT)
        return false;
    fit->promise = sum * sum * fit->weight / (weight * rest);
    return true;
}

/* Tries each step that has the conditions of `base` and one more. */
static void try_conditions(struct factor_fit *fit, struct model_factor base)
{
    const struct factor_choices *choices = fit->choices;
    set_inside(fit, &base);
    double all_weight = dot_product(fit->inside, fit->inside, fit->rows);
    double all_sum = dot_product(fit->inside, fit->errors, fit->rows), high = 0;
    struct condition best = {0};
    for (size_t k = 0; k < choices->quantity_count; k++) {
        const struct sorted_quantity *sorted = &choices->quantities[k];
        double weight = 0, sum = 0, low = INFINITY;
        for (size_t rank = 0; rank < fit->rows; rank++) {
            size_t row = sorted->order[rank];
            if (fit->inside[row] == 0)
                continue;
            double value = sorted->quantity.at[choices->sizes.items[row]];
            bool is_above = value > low && improves(fit, all_weight - weight, all_sum - sum);
            bool is_below = value > low && base.condition_count && improves(fit, weight, sum);
            if (is_above || is_below) {
                best = (struct condition){&sorted->quantity, low, !is_below};
                high = value;
            }
            weight += fit->weights[row];
            sum += fit->inside[row] * fit->errors[row];
            low = value;
        }
    }
    if (!best.quantity)
        return;
    best.threshold = threshold_between(best.threshold, high);
    fit->step = base;
    fit->step.conditions[fit->step.condition_count++] = best;
}

/* Sets `step`, and `inside` for it, and gives what it would gain. It may narrow down another. */
static double find_step(struct factor_fit *fit, const struct factors *factors)
{
    fit->promise = 0;
    try_conditions(fit, (struct model_factor){0});
    for (size_t k = 0; k < factors->count; k++) {
        struct model_factor base = factors->items[k];
        if (base.is_ramp || base.condition_count == CONDITION_LIMIT)
            continue;
        try_conditions(fit, base);
        base.conditions[base.condition_count - 1].is_above ^= true;
        try_conditions(fit, base);
    }
    if (fit->promise == 0)
        return 0;
    set_inside(fit, &fit->step);
    double square = dot_product(fit->inside, fit->inside, fit->rows);
    for (size_t k = 0; k < fit->basis_count; k++)
        square -= pow(dot_product(fit->inside, fit->basis[k], fit->rows), 2);
    return pow(dot_product(fit->inside, fit->errors, fit->rows), 2) / (square + RIDGE);
}

static double find_ramp(const struct factor_fit *fit, const struct ramp **best)
{
    const double *twice_weighted = weighted(fit, fit->errors);
    double most = 0;
    for (size_t k = 0; k < fit->choices->ramp_count; k++) {
        const struct ramp *ramp = &fit->choices->ramps[k];
        double sum = dot_product(ramp->at, twice_weighted, fit->rows);
        double gain = sum * sum / (fit->ramp_squares[k] + RIDGE);
        if (gain > most && fabs(sum) < STEEPEST_RAMP * fit->ramp_squares[k]) {
            most = gain;
            *best = ramp;
        }
    }
    return most;
}

static bool add_factor(struct factor_fit *fit, struct factors *factors)
{
    double freedom = -2 - 2 * (double)factors->count;
    for (size_t row = 0; row < fit->rows; row++)
        freedom += fit->weights[row] > 0;
    if (freedom < 1 || factors->count == FACTOR_LIMIT)
        return false;
    const struct ramp *ramp = NULL;
    double squares = dot_product(fit->errors, fit->errors, fit->rows);
    double step_gain = find_step(fit, factors), ramp_gain = find_ramp(fit, &ramp);
    double step_worth =
        step_gain / ((squares - step_gain) / freedom + NOISE * NOISE) - STEP_SIGNIFICANCE;
    double ramp_worth =
        ramp_gain / ((squares - ramp_gain) / freedom + NOISE * NOISE) - RAMP_SIGNIFICANCE;
    if (ramp && ramp_worth > fmax(step_worth, 0)) {
        factors->items[factors->count++] =
            (struct model_factor){{ramp->middle}, 1, .is_ramp = true};
        extend_basis(fit, weighted(fit, ramp->at));
    } else if (step_worth > 0) {
        factors->items[factors->count++] = fit->step;
        extend_basis(fit, arena_copy(fit->scratch, fit->inside, fit->rows * sizeof *fit->inside));
    }
    return step_worth > 0 || (ramp && ramp_worth > 0);
}

/* Improves the factors' logarithms. A ramp's own is only nearly linear in it, so this is repeated.
 */
static void solve(struct factor_fit *fit, const double *errors, struct factors *factors)
{
    for (size_t row = 0; row < fit->rows; row++)
        fit->errors[row] = fit->roots[row] *
                           (errors[row] - log(factors_at(factors, fit->choices->sizes.items[row])));
    double changes[FACTOR_LIMIT + 1];
    for (size_t k = factors->count; k; k--) {
        changes[k] = dot_product(fit->basis[k], fit->errors, fit->rows);
        for (size_t later = k + 1; later <= factors->count; later++)
            changes[k] -= fit->products[k][later] * changes[later];
        changes[k] /= fit->products[k][k];
        double *logarithm = &factors->items[k - 1].logarithm;
        *logarithm = fmax(fmin(*logarithm + changes[k], LARGEST_LOGARITHM), -LARGEST_LOGARITHM);
    }
}

struct factors factors_fit(struct arena *scratch, const struct factor_choices *choices,
                           const double *errors, const double *weights)
{
    size_t rows = choices->sizes.count;
    struct factor_fit fit = {
        .scratch = scratch, .choices = choices, .rows = rows, .weights = weights};
    fit.roots = arena_alloc(scratch, rows, sizeof *fit.roots);
    fit.inside = arena_alloc(scratch, rows, sizeof *fit.inside);
    fit.ramp_squares = arena_alloc(scratch, choices->ramp_count, sizeof *fit.ramp_squares);
    for (size_t row = 0; row < rows; row++) {
        fit.roots[row] = sqrt(weights[row]);
        fit.weight += weights[row];
    }
    for (size_t k = 0; k < choices->ramp_count; k++)
        for (size_t row = 0; row < rows; row++)
            fit.ramp_squares[k] +=
                weights[row] * choices->ramps[k].at[row] * choices->ramps[k].at[row];
    fit.errors = weighted(&fit, errors);
    extend_basis(&fit, arena_copy(scratch, fit.roots, rows * sizeof *fit.roots));
    struct factors factors = {0};
    while (add_factor(&fit, &factors))
        continue;
    for (int round = 0; factors.count && round < SOLVES; round++)
        solve(&fit, errors, &factors);
    return factors;
}
