/* Order statistics. Kernel times are skewed and have outliers, so nothing here assumes a shape. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A median and its 95% confidence interval. With under six values, the interval is their range. */
struct estimate {
    double median, low, high;
};

/* Five values are the fewest whose range holds the median about 19 times in 20 (94%). */
enum { INTERVAL_SAMPLES = 5 };

void stats_sort(double *values, size_t count);
struct estimate stats_estimate(const double *values, size_t count); /* count > 0 */
bool stats_overlap(struct estimate a, struct estimate b);
