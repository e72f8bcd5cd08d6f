/* Terms, factors and the errors that all members share are fitted in turn, for some rounds. */
#include "choose/fit/model.h"

#include <float.h>
#include <math.h>

#include "choose/fit/least_squares.h"
#include "choose/fit/tiling.h"

enum {
    TERM_LIMIT = 9,
    SIZES_FOR_A_TERM = 4,
    SIZES_FOR_ALL_TERMS = 8,
    MOST_SIZES = 512, /* more would take longer, and tell nothing new */
    FEW_COSTS = 6,
    ROUNDS_WITHOUT_FACTORS = 2,
    MOST_ROUNDS = 8,
};

/* Errors and margins are differences of logarithms. */
static const double NEAR = 0.15;       /* a cost so far behind the best has half the weight */
static const double FAR_WEIGHT = 0.03; /* that even the worst has */
static const double GUESS_WEIGHT = 0.01;
static const double SHARED = 0.9;       /* the part of an error of all members that is let pass */
static const double SIGNIFICANCE = 4;   /* a term must explain so many times an error's variance */
static const double NEGLIGIBLE = 0.002; /* an error that is not worth a term */
static const double OUTLIER = 2.5;      /* beyond so many typical errors, one counts linearly */
static const double HARMFUL = 0.03;     /* a loss by a wrong pick that is never taken for noise */
static const double IDLE_GAIN =
    0.03; /* in squared errors, for a cluster size to get its own count */
static const double PROGRESS = 0.99; /* another round needs the errors to have shrunk so much */

struct model_fit {
    struct arena *arena, scratch;
    const struct family *family;
    struct size_set sizes;
    struct division *divisions;
    struct factor_choices *choices; /* for each member */
    struct model *models;
    /* For each member, and each of `sizes`: the logarithm of the cost, and how much it counts. */
    double **targets, **weights;
    double *shared; /* for each of `sizes` */
};

static double weight_at(double behind)
{
    return behind > 0 ? FAR_WEIGHT + 1 / (1 + behind * behind / (NEAR * NEAR)) : FAR_WEIGHT + 1;
}

/* A member with only a few costs is taken to be as far behind elsewhere as it is at worst. */
static void set_targets(struct model_fit *fit, size_t index)
{
    const double *costs = fit->family->members[index].costs, *best = fit->family->best;
    double *targets = arena_alloc(fit->arena, fit->sizes.count, sizeof *targets), worst = 0;
    double *weights = arena_alloc(fit->arena, fit->sizes.count, sizeof *weights);
    size_t passed = 0;
    for (size_t row = 0; row < fit->sizes.count; row++) {
        size_t size = fit->sizes.items[row];
        if (!isfinite(costs[size]))
            continue;
        double behind = log(costs[size] / best[size]);
        targets[row] = log(costs[size]);
        weights[row] = weight_at(behind);
        worst = fmax(worst, behind);
        passed++;
    }
    for (size_t row = 0; passed < FEW_COSTS && row < fit->sizes.count; row++)
        if (weights[row] == 0) {
            targets[row] = log(best[fit->sizes.items[row]]) + worst + NEAR;
            weights[row] = GUESS_WEIGHT;
        }
    fit->targets[index] = passed ? targets : NULL;
    fit->weights[index] = weights;
}

/* Sets the model's `logarithms` at these points, as yet without its factors. */
static void evaluate_terms(struct model_fit *fit, struct model *model, struct size_set points)
{
    double *ones = arena_alloc(&fit->scratch, points.count, sizeof *ones);
    for (size_t row = 0; row < points.count; row++)
        ones[row] = 1;
    const double *matrix = terms_evaluate(&fit->scratch, &model->terms, points, ones);
    for (size_t row = 0; row < points.count; row++) {
        double sum = DBL_MIN;
        for (size_t k = 0; k < model->terms.count; k++)
            sum += model->terms.items[k].coefficient * matrix[k * points.count + row];
        model->logarithms[points.items[row]] = log(sum);
    }
}

static void apply_factors(struct model *model, struct size_set points)
{
    for (size_t row = 0; model->factors.count && row < points.count; row++)
        model->logarithms[points.items[row]] += log(factors_at(&model->factors, points.items[row]));
}

static void fit_terms(struct model_fit *fit, size_t index)
{
    struct arena *scratch = &fit->scratch;
    struct model *model = &fit->models[index];
    size_t rows = fit->sizes.count, used = 0;
    double *scales = arena_alloc(scratch, rows, sizeof *scales), weight = 0;
    double *target = arena_alloc(scratch, rows, sizeof *target);
    for (size_t row = 0; row < rows; row++) {

        target[row] = sqrt(fit->weights[index][row]);
        scales[row] = target[row] * factors_at(&model->factors, fit->sizes.items[row]) *
                      exp(fit->shared[row] - fit->targets[index][row]);
        weight += fit->weights[index][row];
        used += target[row] > 0;
    }
    struct terms all = terms_list(scratch, fit->family, &fit->family->members[index],
                                  &fit->divisions[index], used >= SIZES_FOR_ALL_TERMS);
    size_t most = 2 + used / SIZES_FOR_A_TERM;
    struct squares squares = {
        .row_count = rows,
        .column_count = all.count,
        .matrix = terms_evaluate(scratch, &all, fit->sizes, scales),
        .target = target,
        .most_columns = most < TERM_LIMIT ? most : TERM_LIMIT,
        .least_gain = weight * NEGLIGIBLE * NEGLIGIBLE,
        .least_relative_gain = SIGNIFICANCE / (double)used,
    };
    double *coefficients = arena_alloc(scratch, all.count, sizeof *coefficients);
    squares_solve(scratch, &squares, coefficients);
    struct term *kept = model->terms.items;
    model->terms = (struct terms){all.family, all.member, all.division, kept, 0};
    for (size_t k = 0; k < all.count; k++) {
        all.items[k].coefficient = coefficients[k];
        if (coefficients[k] > 0)
            kept[model->terms.count++] = all.items[k];
    }
    evaluate_terms(fit, model, fit->sizes);
}

static double error_at(const struct model_fit *fit, size_t index, size_t row)
{
    return fit->targets[index][row] - fit->shared[row] -
           fit->models[index].logarithms[fit->sizes.items[row]];
}

static void fit_factors(struct model_fit *fit, size_t index)
{
    double *errors = arena_alloc(&fit->scratch, fit->sizes.count, sizeof *errors);
    for (size_t row = 0; row < fit->sizes.count; row++)
        errors[row] = error_at(fit, index, row);
    fit->models[index].factors =
        factors_fit(&fit->scratch, &fit->choices[index], errors, fit->weights[index]);
}

double models_shared_error(const struct family *family, const struct model *models, size_t size)
{
    double sum = 0, weights = DBL_MIN;
    for (size_t k = 0; k < family->member_count; k++) {
        double cost = family->members[k].costs[size];
        if (!models[k].terms.count || !isfinite(cost))
            continue;
        double weight = weight_at(log(cost / family->best[size]));
        sum += weight * (log(cost) - models[k].logarithms[size]);
        weights += weight;
    }
    return sum / weights;
}

/* Gives the typical error that is left. */
static double fit_shared(struct model_fit *fit)
{
    double all_errors = 0, all_weights = DBL_MIN;
    for (size_t row = 0; row < fit->sizes.count; row++) {
        double sum = 0, weights = DBL_MIN;
        for (size_t k = 0; k < fit->family->member_count; k++)
            if (fit->targets[k]) {
                sum += fit->weights[k][row] * (error_at(fit, k, row) + fit->shared[row]);
                weights += fit->weights[k][row];
            }
        fit->shared[row] = SHARED * sum / weights;
        for (size_t k = 0; k < fit->family->member_count; k++)
            if (fit->targets[k])
                all_errors += fit->weights[k][row] * fabs(error_at(fit, k, row));
        all_weights += weights;
    }
    return all_errors / all_weights;
}

/* A cost counts where the member is near the best, and also where its estimate says so wrongly. */
static void reweigh(struct model_fit *fit, size_t index, double typical_error)
{
    double *weights = fit->weights[index], usual = OUTLIER * (typical_error + NEGLIGIBLE);
    for (size_t row = 0; row < fit->sizes.count; row++) {
        size_t size = fit->sizes.items[row];
        if (!isfinite(fit->family->members[index].costs[size]))
            continue;
        double behind = fit->targets[index][row] - log(fit->family->best[size]);
        double error = error_at(fit, index, row), weight = weight_at(behind - fmax(error, 0));
        if (error < behind || behind < HARMFUL)
            weight *= usual / fmax(usual, fabs(error));
        weights[row] = weight;
    }
}

/* The terms come last, since they hold the constant that the factors leave. */
static void fit_member(struct model_fit *fit, size_t index, bool with_factors)
{
    arena_reset(&fit->scratch);
    if (with_factors) {
        evaluate_terms(fit, &fit->models[index], fit->sizes);
        fit_factors(fit, index);
    }
    fit_terms(fit, index);
    apply_factors(&fit->models[index], fit->sizes);
}

/* The weighted squares of the errors where the first launch's clusters have this place. */
static double errors_of_clusters(struct model_fit *fit, size_t place)
{
    double sum = 0;
    for (size_t k = 0; k < fit->family->member_count; k++) {
        const struct quantity *cluster = &fit->family->members[k].grids->cluster;
        if (!fit->targets[k] || !cluster->text)
            continue;
        arena_reset(&fit->scratch);
        size_t *rows = arena_alloc(&fit->scratch, fit->sizes.count, sizeof *rows), count = 0;
        size_t *points = arena_alloc(&fit->scratch, fit->sizes.count, sizeof *points);
        for (size_t row = 0; row < fit->sizes.count; row++)
            if (cluster_place(cluster->at[fit->sizes.items[row]]) == place) {
                rows[count] = row;
                points[count++] = fit->sizes.items[row];
            }
        evaluate_terms(fit, &fit->models[k], (struct size_set){points, count});
        for (size_t at = 0; at < count; at++) {
            double behind = fit->targets[k][rows[at]] - log(fit->family->best[points[at]]),
                   error = error_at(fit, k, rows[at]);
            if (fit->weights[k][rows[at]] > 0)
                sum += weight_at(behind - fmax(error, 0)) * error * error;
        }
    }
    return sum;
}

static void set_idle_units(struct model_fit *fit, size_t place, double idle)
{
    for (size_t k = 0; k < fit->family->member_count; k++)
        fit->divisions[k].idle_units[place] = idle;
}

/* A cluster lies within one group of units, so how many are left over depends on its size. */
static void fit_idle_units(struct model_fit *fit)
{
    for (size_t place = SMALL_CLUSTER + 1; place <= LARGE_CLUSTER; place++) {
        double best = fit->divisions->idle_units[place];
        double least = errors_of_clusters(fit, place) - IDLE_GAIN;
        for (int idle = 0; idle <= fit->divisions->compute_units / 4; idle++) {
            set_idle_units(fit, place, idle);
            double errors = errors_of_clusters(fit, place);
            best = errors < least ? idle : best;
            least = fmin(least, errors);
        }
        set_idle_units(fit, place, best);
        errors_of_clusters(fit, place);
    }
}

static void list_factor_choices(struct model_fit *fit)
{
    struct factor_choices common = factor_choices_list(fit->arena, fit->family, fit->sizes);
    for (size_t k = 0; k < fit->family->member_count; k++) {
        struct quantity own[ROLE_COUNT];
        size_t count =
            fit->targets[k] ? terms_quantities(fit->arena, &fit->models[k].terms, own) : 0;
        fit->choices[k] = factor_choices_extend(fit->arena, common, own, count);
    }
}

static void fit_in_rounds(struct model_fit *fit)
{
    size_t count = fit->family->member_count;
    double before = INFINITY;
    for (int round = 0; round < MOST_ROUNDS; round++) {
        if (round && round <= ROUNDS_WITHOUT_FACTORS && fit->family->has_clusters)
            fit_idle_units(fit);
        if (round == ROUNDS_WITHOUT_FACTORS)
            list_factor_choices(fit);
        for (size_t k = 0; k < count; k++)
            if (fit->targets[k])
                fit_member(fit, k, round >= ROUNDS_WITHOUT_FACTORS);
        double error = fit_shared(fit);
        if (round >= ROUNDS_WITHOUT_FACTORS &&
            error + NEGLIGIBLE > PROGRESS * (before + NEGLIGIBLE))
            return;
        before = error;
        for (size_t k = 0; k < count; k++)
            if (fit->targets[k])
                reweigh(fit, k, error);
    }
}

struct model *models_fit(struct arena *arena, const struct family *family, struct size_set sizes)
{
    size_t count = family->member_count;
    sizes.count = sizes.count < MOST_SIZES ? sizes.count : MOST_SIZES;
    struct model_fit fit = {
        .arena = arena,
        .family = family,
        .sizes = sizes,
        .divisions = tiling_find(arena, family, sizes),
        .choices = arena_alloc(arena, count, sizeof *fit.choices),
        .models = arena_alloc(arena, count, sizeof *fit.models),
        .targets = arena_alloc(arena, count, sizeof *fit.targets),
        .weights = arena_alloc(arena, count, sizeof *fit.weights),
        .shared = arena_alloc(arena, sizes.count, sizeof *fit.shared),
    };
    for (size_t k = 0; k < count; k++) {
        set_targets(&fit, k);
        fit.models[k].terms.items = arena_alloc(arena, TERM_LIMIT, sizeof(struct term));
        fit.models[k].logarithms = arena_alloc(arena, family->point_count, sizeof(double));
    }
    fit_in_rounds(&fit);

    size_t *points = arena_alloc(arena, family->point_count, sizeof *points);
    for (size_t point = 0; point < family->point_count; point++)
        points[point] = point;
    for (struct model *model = fit.models; model < fit.models + count; model++) {
        if (!model->terms.count)
            continue;
        arena_reset(&fit.scratch);
        evaluate_terms(&fit, model, (struct size_set){points, family->point_count});
        apply_factors(model, (struct size_set){points, family->point_count});
    }
    arena_release(&fit.scratch);
    return fit.models;
}
