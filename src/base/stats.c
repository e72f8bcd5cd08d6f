#include "base/stats.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

void stats_sort(double *values, size_t count)
{
    if (count)
        qsort(values, count, sizeof *values, ascending);
}

/* How many values the interval leaves out at each end: the 2.5% point of Binomial(count, 1/2). */
static size_t outside_interval(size_t count)
{
    double log_chance = -(double)count * M_LN2, tail = exp(log_chance);
    for (size_t k = 0;; k++) {
        log_chance += log((double)(count - k) / (double)(k + 1));
        tail += exp(log_chance);
        if (tail > 0.025)
            return k;
    }
}

struct estimate stats_estimate(const double *values, size_t count)
{
    double *sorted = xmemdup(values, count * sizeof *values);
    stats_sort(sorted, count);
    size_t outside = outside_interval(count);
    struct estimate estimate = {
        .median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2,
        .low = sorted[outside],
        .high = sorted[count - 1 - outside],
    };
    free(sorted);
    return estimate;
}

bool stats_overlap(struct estimate a, struct estimate b)
{
    return a.low <= b.high && b.low <= a.high;
}
