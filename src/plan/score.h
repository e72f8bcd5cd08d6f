/* A spec's metrics and objectives, computed from what was measured. */
#pragma once

#include "spec/problem.h"
#include "store/measurement.h"

/* Sets `metrics`, `objective` and `costs`. A formula that fails gives no value, and no error. */
void score_measurement(const struct problem *problem, struct measurement *measurement);

/* The first objective at this time, negated if it is maximised; NAN if it has no value. */
double score_cost_at(const struct problem *problem, const json_t *config, const json_t *observed,
                     double time_ms);

/* Fails if the first objective is not a number, even for a made-up measurement. */
bool score_check(const struct problem *problem, const json_t *config, struct error *error);

/* Changes whenever a metric's or an objective's value may. */
struct hash score_digest(const struct spec *spec);

static inline double score_cost(const struct spec *spec, double objective)
{
    return spec->objectives[0].maximize ? -objective : objective;
}
