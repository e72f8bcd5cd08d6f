#include "device/variant.h"

#include <sys/param.h>

enum { DIMENSIONS = 3 };

void kernel_variant_hash(struct hash *hash, const struct kernel_variant *variant)
{
    hash_add_number(hash, variant->subgroup_size);
    for (size_t k = 0; k < variant->constant_count; k++) {
        hash_add_number(hash, variant->constants[k].id);
        value_hash(hash, variant->constants[k].value);
    }
}

/*
 * A subgroup along x, so that its accesses coalesce, and the rest spread evenly. A dimension stops
 * growing once it covers its work, and one that the kernel fixes never grows.
 */
void launch_choose_block(const struct device_info *device, uint64_t auto_threads,
                         const uint64_t *work, struct launch *launch)
{
    uint64_t *block = launch->block, row = device->subgroup_size > 32 ? device->subgroup_size : 32;
    bool grows[DIMENSIONS];
    for (unsigned k = 0; k < DIMENSIONS; k++) {
        uint64_t required = launch->kernel->required_block[k];
        grows[k] = !required && k < launch->dimensions;
        block[k] = required ? required : 1;
    }
    if (grows[0] && !grows[1] && !grows[2]) {
        block[0] = MIN(auto_threads / (block[1] * block[2]), device->max_block_extents[0]);
        if (work)
            block[0] = MIN(block[0], roundup(work[0], row));
        block[0] += !block[0];
        return;
    }
    while (2 * block[0] * block[1] * block[2] <= auto_threads) {
        int grown = -1;
        for (int k = 0; k < DIMENSIONS; k++) {
            bool has_room = grows[k] && 2 * block[k] <= device->max_block_extents[k] &&
                            (!work || block[k] < work[k]);
            if (has_room &&
                (grown < 0 || (block[k] < block[grown] && (grown != 0 || block[0] >= row))))
                grown = k;
        }
        if (grown < 0)
            break;
        block[grown] *= 2;
    }
}
