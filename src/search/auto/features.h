/*
 * Turns a point into features, the input of the Gaussian process. All that `auto` assumes about
 * GPUs is here. The assumptions are only a starting belief: a few measurements outweigh them.
 */
#pragma once

#include "search/auto/process.h"
#include "search/searcher.h"

/* How much weight a hint has: a guess at a point's rank, from the spec's model or from a prior. */
struct hint {
    double trust; /* the expected coefficient of the guess in the true rank */
    double doubt; /* the standard deviation of that coefficient */
};

struct features;

/* It lives in the search's arena. */
struct features *features_make(struct search *search, const struct hint *hints, size_t hint_count);
const struct layout *features_layout(const struct features *features);

/* `guesses` has a value for each hint. The configuration need not be valid. */
void features_describe(const struct features *features, const uint32_t *point, const float *guesses,
                       float *input);
