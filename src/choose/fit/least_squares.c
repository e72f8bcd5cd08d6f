/* The active-set method of Lawson and Hanson, on columns that are scaled to length 1. */
#include "choose/fit/least_squares.h"

#include <math.h>
#include <stdbool.h>

/* On the diagonal, so that equal columns can be solved for. */
static const double RIDGE = 1e-10;
static const double LEAST_SLOPE = 1e-5;

struct solver {
    const struct squares *squares;
    double *scales, *moments; /* for each column: 1 over its length; its product with the target */
    double **products;        /* for each column that was ever active, those with all columns */
    double *solution;
    size_t active[SQUARES_ACTIVE_LIMIT], count;
    /* The Cholesky factor of the active columns' products, with the inverses on its diagonal. */
    double lower[SQUARES_ACTIVE_LIMIT][SQUARES_ACTIVE_LIMIT];
};

/* In four sums, which the processor can work on at once. */
double dot_product(const double *a, const double *b, size_t count)
{
    double sums[4] = {0};
    size_t k = 0;
    for (; k + 4 <= count; k += 4) {
        sums[0] += a[k] * b[k];
        sums[1] += a[k + 1] * b[k + 1];
        sums[2] += a[k + 2] * b[k + 2];
        sums[3] += a[k + 3] * b[k + 3];
    }
    for (; k < count; k++)
        sums[0] += a[k] * b[k];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

static const double *column(const struct squares *squares, size_t index)
{
    return squares->matrix + index * squares->row_count;
}

static void factor_from(struct solver *solver, size_t first)
{
    for (size_t i = first; i < solver->count; i++) {
        const double *products = solver->products[solver->active[i]];
        double *row = solver->lower[i];
        for (size_t k = 0; k < i; k++)
            row[k] = (products[solver->active[k]] - dot_product(row, solver->lower[k], k)) *
                     solver->lower[k][k];
        row[i] = 1 / sqrt(fmax(1 - dot_product(row, row, i), 0) + RIDGE);
    }
}

static void activate(struct arena *scratch, struct solver *solver, size_t index)
{
    const struct squares *squares = solver->squares;
    if (!solver->products[index]) {
        double *products = arena_alloc(scratch, squares->column_count, sizeof *products);
        for (size_t k = 0; k < squares->column_count; k++)
            products[k] =
                solver->products[k]
                    ? solver->products[k][index]
                    : dot_product(column(squares, index), column(squares, k), squares->row_count) *
                          solver->scales[index] * solver->scales[k];
        solver->products[index] = products;
    }
    solver->active[solver->count++] = index;
    factor_from(solver, solver->count - 1);
}

static void deactivate(struct solver *solver, size_t position)
{
    solver->solution[solver->active[position]] = 0;
    solver->count--;
    for (size_t k = position; k < solver->count; k++)
        solver->active[k] = solver->active[k + 1];
    factor_from(solver, position);
}

static void substitute_forward(const struct solver *solver, double *vector)
{
    for (size_t i = 0; i < solver->count; i++)
        vector[i] = (vector[i] - dot_product(solver->lower[i], vector, i)) * solver->lower[i][i];
}

/* Moves the solution to the best one for the active columns, and drops those that reach 0. */
static void settle(struct solver *solver)
{
    for (;;) {
        double wanted[SQUARES_ACTIVE_LIMIT] = {0}, way = 1;
        size_t count = solver->count, blocking = count;
        for (size_t i = 0; i < count; i++)
            wanted[i] = solver->moments[solver->active[i]];
        substitute_forward(solver, wanted);
        for (size_t i = count; i--;) {
            for (size_t k = i + 1; k < count; k++)
                wanted[i] -= solver->lower[k][i] * wanted[k];
            wanted[i] *= solver->lower[i][i];
            double now = solver->solution[solver->active[i]];
            if (wanted[i] < 0 && now / (now - wanted[i]) <= way) {
                way = now / (now - wanted[i]);
                blocking = i;
            }
        }
        for (size_t i = 0; i < count; i++) {
            double *now = &solver->solution[solver->active[i]];
            *now = fmax(*now + way * (wanted[i] - *now), 0);
        }
        if (blocking == count)
            return;
        deactivate(solver, blocking);
    }
}

static bool add_steepest(struct arena *scratch, struct solver *solver)
{
    size_t count = solver->squares->column_count, steepest = count;
    double most = LEAST_SLOPE;
    for (size_t index = 0; index < count; index++) {
        double slope = solver->moments[index];
        for (size_t i = 0; i < solver->count; i++)
            slope -=
                solver->products[solver->active[i]][index] * solver->solution[solver->active[i]];
        /* Of columns that are equal but for rounding, the first is the simplest. */
        if (slope > most + LEAST_SLOPE / 1000) {
            most = slope;
            steepest = index;
        }
    }
    if (steepest == count || solver->count == SQUARES_ACTIVE_LIMIT)
        return false;
    activate(scratch, solver, steepest);
    settle(solver);
    return true;
}

static double sum_of_squares(const struct solver *solver)
{
    const struct squares *squares = solver->squares;
    double sum = dot_product(squares->target, squares->target, squares->row_count);
    for (size_t i = 0; i < solver->count; i++)
        sum -= solver->solution[solver->active[i]] * solver->moments[solver->active[i]];
    return fmax(sum, 0);
}

static bool drop_weakest(struct solver *solver)
{
    const struct squares *squares = solver->squares;
    size_t weakest = 0;
    double least = INFINITY;
    for (size_t i = 0; i < solver->count; i++) {
        double unit[SQUARES_ACTIVE_LIMIT] = {0}, coefficient = solver->solution[solver->active[i]];
        unit[i] = 1;
        substitute_forward(solver, unit);
        double gain = coefficient * coefficient / dot_product(unit, unit, solver->count);
        if (gain < least) {
            least = gain;
            weakest = i;
        }
    }
    if (solver->count <= 1 ||
        (solver->count <= squares->most_columns &&
         least > squares->least_gain + squares->least_relative_gain * sum_of_squares(solver)))
        return false;
    deactivate(solver, weakest);
    settle(solver);
    return true;
}

double squares_solve(struct arena *scratch, const struct squares *squares, double *coefficients)
{
    size_t count = squares->column_count, rows = squares->row_count;
    struct solver solver = {.squares = squares, .solution = coefficients};
    solver.scales = arena_alloc(scratch, count, sizeof *solver.scales);
    solver.moments = arena_alloc(scratch, count, sizeof *solver.moments);
    solver.products = arena_alloc(scratch, count, sizeof *solver.products);
    for (size_t k = 0; k < count; k++) {
        double square = dot_product(column(squares, k), column(squares, k), rows);
        coefficients[k] = 0;
        if (!isnormal(square))
            continue;
        solver.scales[k] = 1 / sqrt(square);
        solver.moments[k] =
            dot_product(column(squares, k), squares->target, rows) * solver.scales[k];
    }
    for (int step = 0; step < 3 * SQUARES_ACTIVE_LIMIT && add_steepest(scratch, &solver); step++)
        continue;
    while (squares->most_columns && drop_weakest(&solver))
        continue;
    double sum = sum_of_squares(&solver);
    for (size_t k = 0; k < count; k++)
        coefficients[k] *= solver.scales[k];
    return sum;
}
