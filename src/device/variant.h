/* What a compiler is told of a shader's launches, since a driver builds new code for each. */
#pragma once

#include "device/backend.h"

/* It only saves time: a launch that no variant has foreseen is built when it comes. */
struct program_variant {
    struct kernel_variant choices; /* its constants are numbers or booleans */
    uint64_t block[3];             /* zeros for `block: auto`, which the next two decide */
    uint64_t work[3];              /* zeros if the launch counts blocks, and not threads */
    unsigned dimensions;
};

void kernel_variant_hash(struct hash *hash, const struct kernel_variant *variant);

/*
 * Sets the block for `block: auto`, from the launch's kernel and dimensions. It shares out
 * `auto_threads`. `work` is the number of threads to cover in each dimension, or NULL.
 */
void launch_choose_block(const struct device_info *device, uint64_t auto_threads,
                         const uint64_t *work, struct launch *launch);
