/* The values of a range, such as `m: {from: 16, to: 8192, step: 8}`. */
#pragma once

#include "spec/problem.h"

/* `named` is a problem value that is a range. If that is empty, `to` is less than `from`. */
bool range_eval(const struct spec_named *named, const struct value *slots, struct arena *scratch,
                struct problem_range *range, struct error *error);

/* For what serves one problem: fails if the spec has a range that --set has not replaced. */
bool range_require_none(const struct spec *spec, struct error *error);

bool range_has(struct problem_range range, struct value value);

/*
 * A problem_chooser, whose context points to the number of an attempt, as an unsigned. Attempt 0
 * gives a round value near the geometric middle. The others are for when that will not do: they
 * give values from all over the range, most of them with many divisors.
 */
problem_chooser range_choose_typical;
