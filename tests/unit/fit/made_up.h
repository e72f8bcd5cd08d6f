/* Workloads whose costs are an expression, and what a fitted dispatch makes of them. */
#pragma once

#include "base/rng.h"
#include "choose/fit/fit.h"
#include "unit/testing.h"

/* All texts are expressions. Those of lists give the values for `names` and `parameters`. */
struct cost_recipe {
    const char *names[6], *parameters[4];
    const char *size; /* a list, from `i` and the list `u` of numbers that are uniform in [0, 1) */
    const char *configs; /* a list of lists */
    const char *cost;    /* from the names and the parameters; may give nan or inf */
    const char *spec;    /* its text; NULL for a recording */
    size_t size_count, most_variants;
    double noise;
    unsigned compute_units;
};

/* A test may change the sizes, the candidates and the input before it fits them. */
struct made_up {
    struct arena arena;
    struct cost_recipe recipe;
    struct rng rng;
    struct spec *spec;
    struct device_info device;
    struct fit_size *sizes;
    struct fit_candidate *candidates;
    struct fit_input input;
    struct dispatch dispatch;
};

void made_up_create(struct made_up *made, struct cost_recipe recipe);
void made_up_release(struct made_up *made);

/* Also checks all that holds for any dispatch. */
const struct dispatch *made_up_fit(struct made_up *made);

/* The variant with the least estimate among those that have a cost at a size, given as a list. */
const struct config *made_up_pick(struct made_up *made, const char *size);

/* The mean of how much more than the best variant that one costs, at new sizes like `size`. */
double made_up_loss(struct made_up *made, const char *size);

void assert_estimates_hold(const struct dispatch *dispatch, const char *part);
