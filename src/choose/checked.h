/* What `ktune check` tests: the winner or dispatch that ships or, after an edit, the one that did.
 */
#pragma once

#include "choose/dispatched.h"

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

/* Its step for one device. It sets `tuned_config` if that has a winner to compare with. */
bool checked_take_standing(struct standing *standing, struct checked *checked, struct error *error);

/*
 * Fills an empty list with the dispatches of this device. If that has not even tuned `problem`,
 * they are those of the device with the latest. Release them even if this fails.
 */
bool checked_find_dispatches(struct shipping *shipping, const char *name,
                             const struct device_info *device, const struct problem *problem,
                             struct dispatches *dispatches, struct error *error);

/* As checked_find(), for a variant at a measured size. It has none if the spec now forbids that. */
bool checked_variant(struct dispatch_standing *dispatch, size_t variant, size_t size,
                     struct checked *checked, struct error *error);
