/* Hints guess any point's stretched rank (see ranks.h): one from the model, one from each prior. */
#pragma once

#include "search/auto/features.h"
#include "search/auto/ranks.h"

enum { HINT_LIMIT = 7, MODEL_SAMPLES = 1024, PRIOR_INPUTS = 128 };

/* A prior as a hint. It guesses its own rank for a point that it has, and predicts the others. */
struct fitted_prior {
    const struct search_prior *prior;
    bool *lacks; /* for each axis */
    struct table by_key;
    float *values; /* for each row of the prior */
    struct process process;
    float coefficients[PRIOR_INPUTS];
};

struct hints {
    struct hint items[HINT_LIMIT];
    size_t count;
    uint32_t *prior_bests; /* the priors' best configurations, made valid, one after another */
    size_t prior_best_count;

    /* The rest is for hints.c alone. */
    struct search *search;
    const struct space *space;
    struct stretch stretch;
    struct search_model model;
    double estimates[MODEL_SAMPLES]; /* the model's, ascending */
    size_t estimate_count;
    struct fitted_prior priors[HINT_LIMIT - 1];
    size_t prior_count;
    struct features *features;
    uint32_t *point; /* these two are scratch */
    float *input;
};

void hints_open(struct hints *self, struct search *search); /* `self` starts zeroed */
void hints_close(struct hints *self);

void hints_guess(const struct hints *self, const uint32_t *point, float guesses[HINT_LIMIT]);
