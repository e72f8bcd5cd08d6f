/* Times candidates that have been verified, until the rule in measure/sampling.h is met. */
#pragma once

#include "measure/worker/candidate.h"

/* Takes all of one candidate's samples, and validates the last run. */
bool timing_alone(struct candidate *candidate, struct error *error);

/* Takes one sample, and validates that run. */
bool timing_once(struct candidate *candidate, struct error *error);

/* Whether candidates that are timed in turn have enough. Those that have failed do not count. */
bool timing_has_enough_rounds(const struct candidate *candidates, size_t count, double seconds);
