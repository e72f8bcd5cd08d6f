/*
 * Factors that correct a sum of terms where a condition holds, such as `m * n > 2e6` or `k % 4 >
 * 0`. They take up what terms cannot: the end of a cache, alignment, and switches.
 */
#pragma once

#include "choose/fit/family.h"

enum { FACTOR_LIMIT = 6, CONDITION_LIMIT = 3 };

/* What a condition may test. It lives in an arena. */
struct tests {
    struct test {
        struct quantity quantity;
        size_t *order; /* of the positions in `sizes`, by rising quantity */
    } * items;
    size_t count;
    struct size_set sizes;
};

struct factors {
    struct conditional_factor {
        struct condition {
            const struct quantity *quantity;
            double threshold;
            bool is_above;
        } conditions[CONDITION_LIMIT];
        size_t condition_count;
        double logarithm;
    } items[FACTOR_LIMIT];
    size_t count;
};

struct tests tests_list(struct arena *arena, const struct family *family, struct size_set sizes);

/*
 * The factors that explain more of the errors than chance would. There is an error, which is a
 * logarithm, and a weight for each of the tests' sizes. A constant is left unexplained.
 */
struct factors factors_fit(struct arena *scratch, const struct tests *tests, const double *errors,
                           const double *weights);

/* The logarithm of their product. */
double factors_at(const struct factors *factors, size_t point);

/* Each with " * " before it. */
void factors_write(struct strbuf *out, const struct factors *factors);
