/*
 * What each contender is expected to lose at each size of the panel, from where it was measured. A
 * loss is the logarithm of a cost over the least at that size.
 */
#pragma once

#include "tune/workload/state.h"

/* The loss where a configuration is not allowed. Any other counts as at most half of it. */
static const float UNSERVED = 10;

struct guess {
    float loss;
    float spread; /* its standard deviation; 0 if the loss is known */
};

struct contender {
    struct candidate *candidate;
    struct guess at[MOST_IN_PANEL];
    size_t known;   /* how many of those are measured */
    double promise; /* for compare.c */
};

/* An array with an item for each of the workload's contenders. Free it. */
struct contender *guess_contenders(struct workload *workload);
