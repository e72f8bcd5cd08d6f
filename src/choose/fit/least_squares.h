/* Least squares with coefficients that are not negative, and few. */
#pragma once

#include "base/arena.h"

enum { SQUARES_ACTIVE_LIMIT = 20 };

struct squares {
    size_t row_count, column_count;
    const double *matrix; /* one column after another */
    const double *target;

    /*
     * If `most_columns` is not 0, columns go until no more than that are left, and each of them
     * lowers the sum of squares by `least_gain`, plus `least_relative_gain` times that sum.
     */
    size_t most_columns;
    double least_gain, least_relative_gain;
};

/* Sets a coefficient for each column, and gives the sum of the squared errors. */
double squares_solve(struct arena *scratch, const struct squares *squares, double *coefficients);

double dot_product(const double *a, const double *b, size_t count);
