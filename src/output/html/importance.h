/* Which parameters matter, judged from measured configurations alone; see ktune-report(1). */
#pragma once

#include "output/html/sheet.h"

/*
 * Sets each parameter's share of the variance in the objective. They sum to at most 1, and are the
 * same for the same sheet. False if too few rows have an objective, or if it does not vary.
 */
bool importance_estimate(const struct sheet *sheet, double *shares);
