/* Chooses the few candidates among which a rule loses least. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

/* In each case, the rule picks the chosen candidate with the least rank, and pays its loss. */
struct outcome {
    float rank; /* INFINITY if it cannot be picked */
    float loss;
};

struct cases {
    size_t count, candidate_count;
    struct outcome **outcomes; /* for each candidate, in each case */
    float *penalties;          /* for each case, if none can be picked */
};

struct subset {
    size_t *candidates;
    size_t count;
    double loss;    /* the sum over the cases */
    double penalty; /* the part of it from those in which none can be picked */
};

bool subset_has(const struct subset *subset, size_t candidate);

/* The best that were found of at most 1, 2, ... `most` candidates. They live in `arena`. */
struct subset *subsets_choose(struct arena *arena, const struct cases *cases, size_t most);
