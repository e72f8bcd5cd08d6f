/* What a rule's variants lose at each size, and in sum. Arrays follow the sizes of the input. */
#pragma once

#include "choose/fit/rule.h"

/* The position in `subset` of the least cost at a size; DISPATCH_NO_VARIANT if none has passed. */
size_t losses_best_variant(const struct fit_input *input, const struct subset *subset, size_t size);

/* With the best measured variant of each size. NAN where there is none. */
double *losses_measured(struct arena *arena, const struct fit_plan *plan,
                        const struct subset *subset);

/*
 * With what the rule that has not seen a size picks there, from its subset `index`. `rules` has one
 * for each fold, and then the one that has seen all. NAN where it can pick none.
 */
double *losses_unseen(struct arena *arena, const struct fit_plan *plan, const struct rule *rules,
                      enum method method, size_t index);

/* Of those that are known. */
struct dispatch_loss losses_sum_up(const struct fit_plan *plan, const double *losses);

/* Whether `a` is less than `b` by more than chance, over the sizes at which both are known. */
bool losses_are_clearly_less(const struct fit_plan *plan, const double *a, const double *b);
