/* The estimates and the variants that some of the measured sizes lead to. */
#pragma once

#include "choose/fit/model.h"
#include "choose/fit/regions.h"
#include "choose/fit/subset.h"

enum { FOLD_COUNT = 5 };

/* What all rules of one fit are made from. */
struct fit_plan {
    const struct fit_input *input;
    struct family *families;
    size_t family_count;
    const double *weights; /* for each size of the input; they add up to 1 */
    const size_t *folds;   /* for each size of the input */
    bool has_folds;        /* false if there are too few sizes to leave any out */
    bool is_listed;        /* a spec lists all the sizes, so others matter little */
    size_t subset_count;
};

enum method { BY_MODELS, BY_REGIONS };

enum { METHOD_COUNT = BY_REGIONS + 1 };

/* It is fitted by both methods, and the held-out sizes then say which one ships. */
struct rule {
    struct arena arena;
    struct family_rule {
        struct model *models; /* NULL if all the family's sizes are left out */
        struct regions regions;
        /*
         * For each member and size, the logarithm of the cost over the best. If that was not
         * measured, it is a cautious estimate. INFINITY where the member cannot serve.
         */
        const double **losses;
    } * families;
    struct subset *subsets[METHOD_COUNT]; /* of at most 1, 2, ... candidates */
};

/* It leaves out the sizes of `fold`, and so none for FOLD_COUNT. Release its arena. */
void rule_fit(const struct fit_plan *plan, size_t fold, struct rule *rule);

/* For each point. Of the members that are allowed there, the one with the least is picked. */
const double *rule_ranks(const struct family_rule *rule, enum method method, size_t member);
