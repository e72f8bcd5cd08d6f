/* Which parameters matter, over all that was measured. */
#pragma once

#include "output/result.h"

/*
 * Sets each parameter's share of the variance in the objective; see ktune-report(1). They sum to at
 * most 1, and are the same for the same rows. False if too few rows have an objective, or if it
 * does not vary.
 */
bool importance_estimate(const struct row_columns *columns, double *shares);
