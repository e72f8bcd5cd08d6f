/* Every axis, in exactly one of some independent sets. */
#pragma once

#include "search/space/set.h"

struct partition {
    struct set *sets;
    size_t count;
};

/*
 * Splits the axes by the book's first `rule_count` rules, and works out each set: WALK_ENDED if no
 * configuration obeys them, WALK_LOST if none was found. Release the partition in every case.
 * `erred` is as in a judge.
 */
enum walk partition_make(struct partition *partition, const struct rulebook *book,
                         size_t rule_count, uint64_t work, bool *erred);
void partition_release(struct partition *partition);

/* Some valid configuration: the first, unless that is out of reach. */
void partition_example(const struct partition *partition, uint32_t *config);
