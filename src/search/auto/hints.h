/* Hints guess any point's stretched rank (see ranks.h): one from the model, one from each prior. */
#pragma once

#include "search/auto/features.h"

enum { HINT_LIMIT = 7 };

struct hints {
    struct hint items[HINT_LIMIT];
    size_t count;
    uint32_t *prior_bests; /* the priors' best configurations, made valid, one after another */
    size_t prior_best_count;
    struct predictors *predictors;
};

/* The space and the options outlive the hints. */
struct hints hints_open(const struct space *space, const struct search_options *options,
                        struct rng *rng);
void hints_close(struct hints *hints);

void hints_guess(const struct hints *hints, const uint32_t *point, float guesses[HINT_LIMIT]);
