/*
 * The surrogate learns ranks and not costs, because costs have any scale and long tails, and
 * failures have no cost. Ranks are stretched: spread out at the good end, where differences matter.
 */
#pragma once

#include <stddef.h>

struct ranked {
    double cost; /* NAN for a failure */
    size_t item;
    double share; /* the fraction of items that are better, with ties counted as half */
};

/* Sorts by cost, with failures last and equals by item, and fills in the shares. */
void ranks_sort(struct ranked *items, size_t count);

/*
 * Maps a share to a stretched rank, with mean 0 and standard deviation 1 over all shares. A smaller
 * `focus` spreads the very best further apart.
 */
struct stretch {
    double focus, mean, deviation;
};

struct stretch stretch_make(double focus);
float stretch_apply(const struct stretch *stretch, double share);

/*
 * Cuts sorted items down to at most `limit`: the best, and a sample of the rest. Returns their
 * number. The sample depends only on each `item`, so repeated cuts do not favour newer ones.
 */
size_t ranks_thin(struct ranked *items, size_t count, size_t limit);
