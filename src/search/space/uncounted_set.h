/*
 * A set that is too much work to count. Its diagram includes as many rules as the work limit
 * allows. The other rules are deferred: they are tested on each path that is taken through the
 * diagram.
 */
#pragma once

#include "search/space/set.h"

/*
 * Fills in the set's `diagram` and `uncounted`, and looks for valid combinations. Returns
 * WALK_ENDED if there is none, and WALK_LOST if it gave up looking.
 */
enum walk uncounted_set_make(struct set *set, struct rule_list rules, struct rule_tester *tester,
                             uint64_t work);
void uncounted_set_free(struct uncounted_set *uncounted);

double uncounted_set_estimate(const struct set *set);

/* Whether the deferred rules hold. */
bool uncounted_set_allows(const struct set *set, const uint32_t *point);

/* As set_sample() and set_seek(). */
void uncounted_set_sample(const struct set *set, struct rng *rng, uint32_t *point);
enum walk uncounted_set_seek(const struct set *set, uint32_t *point, size_t level, uint32_t from);
