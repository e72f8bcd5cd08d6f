/* The shape of one launch, and of its tensor maps, from the values that the steps have reached. */
#pragma once

#include "device/backend.h"
#include "measure/plan/binding.h"

/* For `block: auto`: the threads to share out, and the extents that the kernel fixes, or 0. */
struct block_advice {
    uint64_t threads;
    const uint64_t *required;
};

/*
 * Sets the launch's dimensions, block, grid, cluster and `cooperative`. The grid may be empty. If
 * the binding has no plan, `block: auto` gives blocks of one thread.
 */
bool geometry_resolve(struct arena *scratch, const struct binding *binding,
                      const struct spec_launch *written, const struct value *slots,
                      struct block_advice advice, struct launch *launch, struct error *error);

bool geometry_tensor_map(struct arena *scratch, const struct binding *binding, size_t argument,
                         const struct value *slots, struct tensor_map *map, struct error *error);
