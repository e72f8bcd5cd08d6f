/* The estimates and the variants that some of the measured sizes lead to. */
#pragma once

#include "choose/fit/model.h"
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
    size_t subset_count;
};

struct rule {
    struct arena arena;
    struct model **models;  /* for each family; NULL if all its sizes are left out */
    struct subset *subsets; /* of at most 1, 2, ... candidates */
};

/* It leaves out the sizes of `fold`, and so none for FOLD_COUNT. Release its arena. */
void rule_fit(const struct fit_plan *plan, size_t fold, struct rule *rule);

/*
 * The logarithm of a member's cost over the best at one of the family's sizes. If it was not
 * measured there, this is a cautious estimate.
 */
double rule_log_loss(const struct family *family, const struct model *models, size_t member,
                     size_t size);
