/*
 * The trials that a configuration must pass before it may ship, by name. A search favours whatever
 * is fast, and a kernel that is right only on the spec's own inputs is often the fastest.
 */
#pragma once

#include <jansson.h>

#include "base/strbuf.h"

enum trial {
    TRIAL_NONE,         /* the spec's own inputs */
    TRIAL_SURROUNDINGS, /* the same, with loud values in guard zones and local memory */
    /* measure/plan/trial_inputs.h says what the inputs of these are. */
    TRIAL_FRESH,
    TRIAL_SMALL,
    TRIAL_TINY,
    TRIAL_LARGE,
    TRIAL_HUGE,
    TRIAL_POSITIVE,
    TRIAL_NEGATIVE,
    TRIAL_OUTLIERS,
    TRIAL_LARGE_INTEGERS,
    TRIAL_ANY_INTEGERS,
    TRIAL_SANITIZER, /* only on request, and in a worker of its own */
};

/* A set of trials has the bit 1 << TRIAL for each. This one has those that are run by default. */
enum { TRIALS_ALL = (1 << TRIAL_SANITIZER) - (1 << TRIAL_SURROUNDINGS) };

/* The names that users type and databases hold. TRIAL_NONE has NULL, and stands for unknown ones.
 */
const char *trial_name(enum trial trial);
enum trial trial_from_name(const char *name);

/* What the trial does, as in "with ...". */
const char *trial_description(enum trial trial);

/* Appends the names of a set, with commas between them. */
void trials_print(struct strbuf *out, unsigned set);
json_t *trials_to_json(unsigned set); /* a new array of them */
