/*
 * Costs have any scale and long tails, and failures have none, so the surrogate learns ranks. They
 * are stretched at the good end, where the differences matter.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct ranked {
    double cost; /* NAN for a failure */
    size_t item;
    double share; /* of the items that are better, and half of those that are as good */
};

/* Sorts by cost, with failures last and equals by item, and fills in the shares. */
void ranks_sort(struct ranked *items, size_t count);

/*
 * A value for a share, with a mean of 0 and a deviation of 1 over all shares. The smaller the
 * `focus`, the more it tells the very best apart.
 */
struct stretch {
    double focus, mean, deviation;
};

struct stretch stretch_make(double focus);
float stretch_apply(const struct stretch *stretch, double share);

/*
 * Cuts sorted items down to at most `limit`, and gives their number: the best, and a sample of the
 * rest. An item's luck follows from its number, so that cutting again and again favours none.
 */
size_t ranks_thin(struct ranked *items, size_t count, size_t limit);
