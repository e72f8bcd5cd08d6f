/*
 * A set that is too much work to count. Its diagram takes in the rules that it can afford; the rest
 * stay loose, and are tested on the diagram's paths.
 */
#pragma once

#include "search/space/set.h"

/*
 * Gives the set its diagram and tangle, and looks for valid combinations: WALK_ENDED if there is
 * none, WALK_LOST if none was found.
 */
enum walk tangle_make(struct set *set, struct rule_list rules, struct judge *judge, uint64_t work);
void tangle_free(struct tangle *tangle);

double tangle_estimate(const struct set *set);

/* Whether the loose rules hold. */
bool tangle_allows(const struct set *set, const uint32_t *config);

/* As set_sample() and set_seek(). */
void tangle_sample(const struct set *set, struct rng *rng, uint32_t *config);
enum walk tangle_seek(const struct set *set, uint32_t *config, size_t level, uint32_t from);
