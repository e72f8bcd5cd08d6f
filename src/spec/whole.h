/*
 * Whole reals as integers. 1e5 and n / 2 are reals in an expression, but whoever writes them mostly
 * means an integer, and 100000.0 in a macro would not compile as an array's length.
 */
#pragma once

#include "spec/spec.h"

/*
 * `value`, which `formula` gave, with its reals made integers. It stays as it is if one of them has
 * a fraction, or if whole_stays_real().
 */
struct value whole_as_integers(struct arena *arena, const struct spec *spec,
                               const struct formula *formula, const struct value *slots,
                               struct value value);

/* Whether the formula uses float(), a number such as 2.0, or a name that is real. */
bool whole_stays_real(struct arena *arena, const struct spec *spec, const struct formula *formula,
                      const struct value *slots);
