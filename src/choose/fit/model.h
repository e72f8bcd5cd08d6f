/* Fits the estimates of a family's members. Each is a sum of terms, times some factors. */
#pragma once

#include "choose/fit/factors.h"
#include "choose/fit/terms.h"

struct model {
    struct terms terms; /* none if the member has passed at none of the fitted sizes */
    struct factors factors;
    double *logarithms; /* of the estimate, at each of the family's points */
};

/* One for each member, in `arena`. Only the costs at `sizes` count, and there is at least one. */
struct model *models_fit(struct arena *arena, const struct family *family, struct size_set sizes);

/*
 * What must be added to the logarithms of all estimates at a size to give those of the costs. Such
 * an error changes no pick, and so the fit hardly minds it.
 */
double models_shared_error(const struct family *family, const struct model *models, size_t size);
