/* Whether a device's dispatches serve all that the spec, as it now stands, asks for. */
#pragma once

#include "choose/dispatched.h"

/* Each problem is an example, or NULL if there is none of its kind. */
struct coverage {
    struct config *unserved;   /* some configuration is valid there, but no variant: a failure */
    struct config *invalid;    /* no configuration is valid there, so that tuning passes over it */
    struct config *unmeasured; /* it is served, but nothing like it was measured */
    bool is_mostly_elsewhere;  /* most of the measured sizes are no longer the spec's */
};

/*
 * Judges by the listed problems and by a sample of the ranges, with the shipping's --set. It leaves
 * out those that a constraint on the problem alone rules out. `first` is one of the dispatches, and
 * ships; all those of its name and device take part. They must have been added without `only`.
 * For a recording, all is zeroed.
 */
struct coverage coverage_judge(const struct dispatches *dispatches,
                               const struct dispatch_standing *first);
void coverage_release(struct coverage *coverage);

/* Whether it ships, and no earlier one of its name and device does. */
bool dispatch_is_first(const struct dispatches *dispatches,
                       const struct dispatch_standing *dispatch);
