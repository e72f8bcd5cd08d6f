/*
 * Turns configurations into the points of a process. This is where all that is assumed of GPUs
 * lives, and all of it softly: a few measurements outweigh any of it.
 */
#pragma once

#include "search/auto/process.h"
#include "search/search.h"

/* A guess at stretched ranks, from outside: a model, or earlier measurements. */
struct hint {
    double trust; /* the part of it that is expected to hold */
    double doubt; /* the deviation of that part */
};

struct features;

/* It lives in the arena. The space and the options outlive it. */
struct features *features_make(struct arena *arena, const struct space *space,
                               const struct search_options *options, const struct hint *hints,
                               size_t hint_count);
const struct layout *features_layout(const struct features *features);

/* `guesses` has a value for each hint. The configuration need not be valid. */
void features_describe(const struct features *features, const uint32_t *config,
                       const float *guesses, float *point);
