/*
 * A configuration's launches, for a program that makes them without ktune. The header, JSON, `pick`
 * and the library all take them from here.
 */
#pragma once

#include "measure/plan/builds.h"
#include "store/measurement.h"

struct launch_constant {
    uint32_t id;
    struct value value;
    const struct formula *formula; /* NULL if it is an extent of the block */
    int axis;                      /* which one, in that case */
};

/* An extent is 0 where the device or the steps decide it. Scalars have their starting values. */
struct described_launch {
    const struct spec_launch *written;
    const struct spec_kernel *kernel;
    const char *entry;
    const struct program *program; /* for its macros, all of them, and its options and arch */
    bool needs_generator; /* only that knows the entry, which is "", the block and the memory */
    bool has_geometry;    /* false for a call, or if only the steps can tell */
    uint64_t block[3], grid[3], threads[3], cluster[3];
    uint64_t shared_memory; /* dynamic bytes, local arguments included */
    bool cooperative;
    unsigned subgroup_size;
    /* A shader's. One that only the steps can tell is left out. */
    struct launch_constant *constants;
    size_t constant_count;
};

struct launches {
    struct binding binding;
    const struct device_info *device; /* or NULL */
    const struct sources *sources;    /* or NULL */
    struct described_launch *items;
    size_t count;
};

/*
 * They live in `arena`. Without a device, the spec's first back end is taken. Without `sources`,
 * the constants that give a shader's block are left out. It fails if the configuration makes no
 * sense for the problem.
 */
bool launches_describe(struct arena *arena, const struct problem *problem,
                       const struct device_info *device, const struct sources *sources,
                       const struct config *config, struct launches *launches, struct error *error);

/* The same for a measured configuration, and so with what its generators have answered. */
bool launches_describe_row(struct arena *arena, const struct problem *problem,
                           const struct device_info *device, const struct sources *sources,
                           const struct measurement *row, struct launches *launches,
                           struct error *error);

/* A new array with an object for each launch, as ktune-export(1) describes it. */
json_t *launches_json(const struct launches *launches);

/* A new object of the macros in a launch's #define lines, as text. */
json_t *launch_macros(const struct described_launch *launch);

/* Its options as one text. One that holds a space stands in double quotes. */
const char *launch_options(struct arena *arena, const struct described_launch *launch);
