/*
 * How near a measured configuration comes to the limits of its device, by what the database holds.
 * It needs no device. ktune-limits(7) describes the rules.
 */
#pragma once

#include "spec/problem.h"
#include "store/limits.h"

enum limit {
    LIMIT_MEMORY,
    LIMIT_CACHE,
    LIMIT_ARITHMETIC,
    LIMIT_TENSOR, /* only counters tell of it */
    LIMIT_LAUNCH,
};

enum { LIMIT_COUNT = LIMIT_LAUNCH + 1 };

const char *limit_name(enum limit limit); /* "memory", "cache", "arithmetic", ... */

struct share {
    /* These are read even if there is no share. */
    struct device_limits limits;
    struct counts counts;

    /* There are limits, a time, and `work` or counters. If not, the rest means nothing. */
    bool exists;
    bool is_counted; /* the work is what counters saw, as the spec has no `work` */
    const struct problem *problem;
    double time_ms;
    bool is_double; /* the peak of arithmetic is that of double, and not of float */

    /* Each member is NAN for a limit that does not apply, or whose work is unknown. */
    struct usage_of_limit {
        double work;  /* in one run: bytes or flop; NAN for the tensor cores and the launch */
        double peak;  /* the same in a second; for the launch, its milliseconds */
        double share; /* the time that this limit allows, over the time taken */
    } of[LIMIT_COUNT];

    enum limit binding; /* the one with the greatest share, but for a launch that is a small part */
    const char *remark; /* why that is above 1, or may mislead; or NULL. It is a constant. */
};

/*
 * For a row of the revision, which may be NULL or have failed. `problem` is of the spec as it now
 * stands, and may be NULL. So may `device`, for a recording.
 */
bool share_read(struct store *store, int64_t revision, const struct device_info *device,
                const struct problem *problem, const struct measurement *row, struct share *share,
                struct error *error);

/*
 * Sets the usage of memory, or of the cache if `held` bytes of data stay there, for a run that
 * moves `bytes`. The share has a `time_ms`. It leaves `binding` and `remark` alone.
 */
void share_apply_bytes(struct share *share, const struct device_info *device, double bytes,
                       double held);

static inline bool spec_states_work(const struct spec *spec)
{
    return spec->work.flop.expr || spec->work.bytes.expr;
}

/* The spec's `work` for a problem. One that is left out is NAN. Any other is finite, and from 0. */
bool work_evaluate(const struct problem *problem, double *flop, double *bytes, struct error *error);
