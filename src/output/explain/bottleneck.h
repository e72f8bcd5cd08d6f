/* What limits a measured configuration. ktune-explain(1) has the rules. Unknown figures are NAN. */
#pragma once

#include "output/explain/footprint.h"
#include "tune/limits/share.h"

enum bottleneck_kind {
    BOTTLENECK_UNKNOWN, /* no figure accounts for the time, but some are lacking or impossible */
    BOTTLENECK_NONE,    /* none does, though memory, arithmetic and the launch are all known */
    BOTTLENECK_MEMORY,
    BOTTLENECK_ARITHMETIC,
    BOTTLENECK_LAUNCH,
    BOTTLENECK_BLOCKS,
    BOTTLENECK_SPILLS,
    BOTTLENECK_OCCUPANCY,
    BOTTLENECK_LATENCY, /* of memory; only counters tell of it */
};

enum { BOTTLENECK_COUNT = BOTTLENECK_LATENCY + 1 };

/* The one among some counters that has the greatest value. */
struct top_counter {
    enum counter counter;
    double share;
};

/* The use of memory, or of arithmetic. */
struct load {
    enum { BASIS_NONE, BASIS_WORK, BASIS_COUNTERS, BASIS_BUFFERS } basis;
    enum limit limit;
    struct usage_of_limit usage;
    struct top_counter busiest; /* of the hardware's parts for it */
    double share;               /* the greater of those; an impossible usage yields to a counter */
};

struct bottleneck {
    enum bottleneck_kind kind;
    enum certainty {
        CERTAINTY_MEASURED, /* a measured share of the time shows it, or counters do */
        CERTAINTY_LIKELY,   /* that share is modest, or there is only a known cause of slowness */
        CERTAINTY_POSSIBLE, /* the same, but a share is unknown or doubtful */
    } certainty;

    struct load memory, arithmetic;
    double impossible_share; /* the greatest of theirs and the launch's, if it is far above 1 */
    double launch_ms, launch_share; /* of as many empty kernels as the timed steps launch */
    double busy_units;   /* their share, if each takes its blocks in turn and all take as long */
    double thread_share; /* the grid's threads over those that the device can hold */
    double waves;        /* the grid's blocks over those that it can hold */
    double occupancy;    /* from the footprint, or else from counters */
    double local_bytes, local_share; /* by counters; the share is of all loads and stores */
    struct top_counter stall;        /* its share is of a warp's cycles */
};

struct bottleneck bottleneck_find(const struct result *result, const struct footprint *footprint,
                                  const struct share *share);

/* Whether the grid's few threads tell more than its share of busy units does. */
bool bottleneck_lacks_threads(const struct bottleneck *bottleneck);

double counted_local_bytes(const struct counts *counts);
