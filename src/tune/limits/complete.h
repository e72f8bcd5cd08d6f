/* Measures what shares rest on and the database lacks: a device's limits, and counters. */
#pragma once

#include "tune/limits/share.h"
#include "tune/tuning.h"

/*
 * For `ktune explain`: stores the limits of the tuning's device, and all counters of these
 * configurations of one of its problems. `revision` must be that problem's, on that device. A
 * configuration may be NULL. It opens the device only if something is lacking.
 *
 * What cannot be measured is left out. The observer then gets a note with the reason, unless the
 * back end has no counters at all. This is false only if the database fails.
 */
bool limits_complete(struct tuning *tuning, struct store *store, size_t problem, int64_t revision,
                     struct config *const *configs, size_t count, struct error *error);

/*
 * Stands before a tuning's observer. As each search concludes, it measures what the winners' shares
 * lack, and adds those to the conclusion.
 */
struct share_finder {
    struct observer observer;
    struct tuning *tuning;
    const struct task_problem *problem; /* whose search has begun last */
    double started_at, counting_seconds;
    bool has_sought_limits, lacks_counters;
};

struct share_finder share_finder_create(struct tuning *tuning);
