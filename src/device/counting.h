/* Hardware counters, for a back end that has them. Its own failures are ERROR_MACHINE. */
#pragma once

#include <stddef.h>

#include "base/error.h"

struct device;
struct counters;

/* Work that can be done again, since one pass holds only so many counters. */
struct counted_work {
    bool (*reset)(void *context, struct error *error); /* is not counted */
    bool (*run)(void *context, struct error *error);   /* its launches within spans are */
    void *context;
};

struct counting {
    /*
     * `names` must outlive the counters. One that the device lacks is ERROR_INPUT, and sets
     * `*culprit` to its index.
     */
    struct counters *(*open)(struct device *device, const char **names, size_t count,
                             size_t *culprit, struct error *error);
    void (*close)(struct counters *counters);

    /* Gives a value for each name, or NAN. Meanwhile, finish() reports no spans. */
    bool (*collect)(struct counters *counters, const struct counted_work *work, double *values,
                    struct error *error);
};
