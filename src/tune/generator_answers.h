/*
 * A generator may read anything, so only asking it again tells whether a stored result still holds.
 */
#pragma once

#include "tune/tuning.h"

/*
 * As tuning_describe(), and sets the name. If a generator now gives another answer for one of the
 * best stored configurations, the revision's `reference` and key are derived anew from that.
 */
bool generator_answers_describe(struct tuning *tuning, size_t problem, struct store *store,
                                const char *name, struct store_revision *revision,
                                struct error *error);
