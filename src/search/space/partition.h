/* Divides the axes into sets that share no rule, so that each set can be counted on its own. */
#pragma once

#include "search/space/set.h"

struct partition {
    struct set *sets;
    size_t count;
};

/*
 * Divides the axes by the book's first `rule_count` rules, and builds each set. Returns WALK_ENDED
 * if no point obeys the rules, and WALK_LOST if it gave up looking for one. Release the partition
 * in every case. `erred` is as in `struct rule_tester`.
 */
enum walk partition_make(struct partition *partition, const struct rulebook *book,
                         size_t rule_count, uint64_t work, bool *erred);
void partition_release(struct partition *partition);

/* Gives the first valid point or, if that is too much work to find, a random one. */
void partition_example(const struct partition *partition, uint32_t *point);
