/*
 * Factors that correct a sum of terms. A step applies where a condition holds, such as `k % 4 > 0`
 * or `m * n > 2e6`. A ramp, `(x + a) / (x + b)`, goes smoothly from a / b to 1 as x grows. They
 * take up what terms cannot: the end of a cache, alignment, switches, and whatever has no such
 * reason.
 */
#pragma once

#include "choose/fit/family.h"

enum { FACTOR_LIMIT = 6, CONDITION_LIMIT = 3 };

struct condition {
    const struct quantity *quantity;
    double threshold;
    bool is_above;
};

/* What factors may depend on, at the sizes that are fitted. It lives in an arena. */
struct factor_choices {
    struct size_set sizes;
    struct sorted_quantity {
        struct quantity quantity;
        size_t *order; /* of the positions in `sizes`, by rising quantity */
    } * quantities;
    size_t quantity_count;
    struct ramp {
        struct condition middle;
        double *at; /* for each of `sizes`, from 1 far below the middle to 0 far above it */
    } * ramps;
    size_t ramp_count;
};

struct factors {
    struct model_factor {
        struct condition conditions[CONDITION_LIMIT]; /* a ramp has one, which is its middle */
        size_t condition_count;
        bool is_ramp;
        double logarithm; /* where the conditions hold, or far below the middle */
    } items[FACTOR_LIMIT];
    size_t count;
};

/* The same choices, and steps on a member's own quantities. */
struct factor_choices factor_choices_extend(struct arena *arena, struct factor_choices choices,
                                            const struct quantity *own, size_t count);

struct factor_choices factor_choices_list(struct arena *arena, const struct family *family,
                                          struct size_set sizes);

/*
 * The factors that explain more of the errors than chance would. There is an error, which is a
 * logarithm, and a weight for each of the sizes. A constant is left unexplained.
 */
struct factors factors_fit(struct arena *scratch, const struct factor_choices *choices,
                           const double *errors, const double *weights);

/* The two numbers that a ramp adds to its quantity. */
void factor_ramp_ends(const struct model_factor *ramp, double *above, double *below);

/* Their product. */
double factors_at(const struct factors *factors, size_t point);
