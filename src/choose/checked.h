/* What `ktune check` tests: the winner that ships or, after an edit, the one that did. */
#pragma once

#include "choose/standing.h"

/* The pointers last as the shipping does. */
struct checked {
    struct config *config; /* for the present spec; NULL if there is nothing to check */

    /* What it is compared with: the winner of the last search, on this device or else on another.
     */
    struct config *tuned_config;
    const struct stored_target *target;
    const struct stored_build *build;
    int64_t revision;
    bool is_from_before_last_tuning;
};

/* Release it even if this fails. */
bool checked_find(struct shipping *shipping, const char *name, const struct device_info *device,
                  const struct problem *problem, struct checked *checked, struct error *error);
void checked_release(struct checked *checked);
