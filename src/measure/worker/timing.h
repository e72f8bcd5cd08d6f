/* How many times a candidate is timed. Both calls are for candidates that have been verified. */
#pragma once

#include "measure/worker/candidate.h"

/* Alone, until its median is as precise as asked or it has clearly lost. */
bool timing_alone(struct candidate *candidate, struct error *error);

/* One sample, validated. */
bool sampling_once(struct candidate *candidate, struct error *error);

/* Whether a contest among these has had enough rounds. Those that have failed do not count. */
bool sampling_contest_is_over(const struct candidate *candidates, size_t count, size_t rounds,
                              double seconds);
