/* How closely an output must match the expected one. ktune-spec(5) gives the figures to users. */
#pragma once

#include "measure/plan/recipe.h"
#include "measure/worker/profile.h"

/*
 * For one field of a check. In a trial, `own_typical` is the field's typical magnitude on the
 * spec's own inputs.
 */
struct tolerance tolerance_for(const struct field_profile *profile, const struct check *check,
                               enum trial trial, double own_typical);

/*
 * Whether too many numbers are near the limit. Rounding errors scatter, so the limit for each
 * number must be wide. A bias moves most numbers, and is caught here at a fraction of that.
 */
bool tolerance_finds_bias(const struct finding *finding, struct field field);

/*
 * Whether a number may also be off by as much as the reference moves when its inputs are nudged.
 * That allows for a result that is ill-conditioned by chance, on inputs that nobody chose; and for
 * a lone number, whose own magnitude says little of the terms that cancelled in it.
 */
bool tolerance_follows_sensitivity(const struct field_profile *profile, const struct check *check,
                                   enum trial trial);

bool tolerance_passes_zeros(const struct profile *profile, const struct check *check);
