/*
 * A kernel's compiler tells 100000.0 from 100000, though a spec's author who writes 1e5 or n / 2
 * does not. So a whole real counts as an integer, unless the formula asks for a real.
 */
#pragma once

#include "spec/spec.h"

/*
 * `value`, which `formula` gave, with its reals made integers. It stays as it is if one of them has
 * a fraction, or if the formula uses float(), a number such as 2.0, or a name that is real.
 */
struct value whole_as_integers(struct arena *arena, const struct spec *spec,
                               const struct formula *formula, const struct value *slots,
                               struct value value);

/* The second of those conditions. */
bool whole_stays_real(struct arena *arena, const struct spec *spec, const struct formula *formula,
                      const struct value *slots);
