/* The counters that are asked of one kind of chip: their schedule, and their values. No device. */
#pragma once

#include "device/cuda/profiler.h"

struct counter_set {
    const struct cuda_profiler *profiler;
    struct arena arena;
    CUpti_Profiler_Host_Object *host;
    const char **names; /* those asked for, and then a launch's duration */
    size_t count;       /* with that one */
    uint8_t *schedule;
    size_t schedule_size;
};

/*
 * Zero it, and set `profiler`. Release it even if this fails. `availability` may be NULL. The rest
 * is as for open() in `struct counting`.
 */
bool counter_set_create(struct counter_set *set, const char *chip, const uint8_t *availability,
                        const char **names, size_t count, size_t *culprit, struct error *error);
void counter_set_release(struct counter_set *set);

/*
 * One value for several launches, from a row of `set->count` for each: the sum of a plain count,
 * and for a rate or a ratio the mean, weighted by duration.
 */
double counter_set_combine(const struct counter_set *set, size_t index, const double *rows,
                           size_t row_count);
