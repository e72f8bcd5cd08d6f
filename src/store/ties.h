/*
 * Near-ties among short kernels. Timed one at a time, such kernels differ by less than the overhead
 * of a launch. So those near the best are also timed back to back, and of the rows that have such
 * a time and lie within the margin of the best, the one that is best back to back ranks first.
 */
#pragma once

#include "store/measurement.h"

/* The observed metric with that time. */
#define OBSERVED_SUSTAINED "sustained_ms"

/* A fraction of the best objective. */
static const double NEAR_TIE_MARGIN = 0.1;

/* NAN if the row has none. */
double measurement_sustained_ms(const struct measurement *row);
