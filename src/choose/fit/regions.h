/*
 * The rule for costs that no model explains, or for too few sizes to fit one: a size gets the
 * variant that is best around the nearest of some measured sizes, the centres of the regions.
 */
#pragma once

#include "choose/fit/family.h"

struct regions {
    struct size_set centres;
    /* For each member, and each of the family's points: its mean loss in that point's region. */
    double **losses;
};

/*
 * `losses` has, for each member, a number for each of the family's sizes, which is INFINITY where
 * it cannot serve. Only those at `sizes` count. The result lives in `arena`.
 */
struct regions regions_fit(struct arena *arena, const struct family *family, struct size_set sizes,
                           const double *const *losses);

/*
 * The estimate of one of some members. It is least where a region is nearest in which that member
 * loses least, and so says nothing of the cost itself.
 */
const char *regions_text(struct arena *arena, const struct family *family,
                         const struct regions *regions, const size_t *members, size_t count,
                         size_t member);
