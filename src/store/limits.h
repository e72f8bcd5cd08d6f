/* The limits of each kind of device and driver, and the counters of single configurations. */
#pragma once

#include "device/counts.h"
#include "store/store.h"

enum { MOST_CACHE_SPEEDS = 24 };

/* The best that ktune's own kernels reach. It holds no pointer. Bytes are those read and written.
 */
struct device_limits {
    bool is_known; /* if not, all the rest is 0 */
    bool was_busy; /* the device seemed so while they were measured, and they may be too low */
    double memory_bytes_per_s;
    double float_flop_per_s, double_flop_per_s; /* the second is NAN for a device without double */
    double launch_ms;                           /* of a kernel that does nothing */
    double sustained_launch_ms;                 /* the same, back to back; or NAN */

    /* For data that stays in a cache: by rising size, while that is clearly faster than memory. */
    struct cache_speed {
        double bytes, bytes_per_s; /* it holds from this size up to twice as much */
    } caches[MOST_CACHE_SPEEDS];
    size_t cache_count;
};

/* Of a revision's kind of device and driver. New ones take the place of the old. */
bool store_add_limits(struct store *store, int64_t revision, const struct device_limits *limits,
                      struct error *error);
bool store_read_limits(struct store *store, int64_t revision, struct device_limits *limits,
                       struct error *error);

/* `values` is an object, by counter_name(). It takes the place of the configuration's last. */
bool store_add_counts(struct store *store, int64_t revision, const struct config *config,
                      enum counter_extent extent, const json_t *values, struct error *error);
bool store_read_counts(struct store *store, int64_t revision, const struct config *config,
                       struct counts *counts, struct error *error);
