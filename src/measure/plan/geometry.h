/* The shape of one launch, and of its tensor maps, from the values that the steps have reached. */
#pragma once

#include "device/backend.h"
#include "measure/plan/binding.h"

/*
 * Sets the launch's dimensions, block, grid, cluster and `cooperative`. The grid may be empty. For
 * `block: auto`, it shares out `auto_threads` as the launch's kernel allows; if the binding has no
 * plan, it needs no kernel, and gives blocks of one thread. A call has one block of one thread.
 */
bool geometry_resolve(struct arena *scratch, const struct binding *binding,
                      const struct spec_launch *written, const struct value *slots,
                      uint64_t auto_threads, struct launch *launch, struct error *error);

bool geometry_tensor_map(struct arena *scratch, const struct binding *binding, size_t argument,
                         const struct value *slots, struct tensor_map *map, struct error *error);
