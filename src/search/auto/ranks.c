#include "search/auto/ranks.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/rng.h"
#include "base/stats.h"

static double order_of(const struct ranked *item)
{
    return isnan(item->cost) ? INFINITY : item->cost;
}

static int compare(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    if (order_of(a) != order_of(b))
        return order_of(a) < order_of(b) ? -1 : 1;
    return (a->item > b->item) - (a->item < b->item);
}

void ranks_sort(struct ranked *items, size_t count)
{
    if (count)
        qsort(items, count, sizeof *items, compare);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && order_of(&items[end]) == order_of(&items[first]))
            end++;
        for (size_t k = first; k < end; k++)
            items[k].share = (double)(first + end) / 2 / (double)count;
    }
}

/* The integrals of log(x) and of its square. */
static double first_moment(double x)
{
    return x * (log(x) - 1);
}

static double second_moment(double x)
{
    return x * (log(x) * (log(x) - 2) + 2);
}

struct stretch stretch_make(double focus)
{
    double mean = first_moment(1 + focus) - first_moment(focus);
    double square = second_moment(1 + focus) - second_moment(focus);
    return (struct stretch){focus, mean, sqrt(square - mean * mean)};
}

float stretch_apply(const struct stretch *stretch, double share)
{
    return (float)((log(share + stretch->focus) - stretch->mean) / stretch->deviation);
}

static double sampling_key(const struct ranked *item)
{
    struct rng rng = rng_for_item(0, item->item);
    return rng_uniform(&rng);
}

size_t ranks_thin(struct ranked *items, size_t count, size_t limit)
{
    if (count <= limit)
        return count;
    size_t best = limit / 2, kept = best;
    double *keys = xcalloc(count - best, sizeof *keys);
    for (size_t k = best; k < count; k++)
        keys[k - best] = sampling_key(&items[k]);
    stats_sort(keys, count - best);
    for (size_t k = best; k < count && kept < limit; k++)
        if (sampling_key(&items[k]) <= keys[limit - best - 1])
            items[kept++] = items[k];
    free(keys);
    return kept;
}
