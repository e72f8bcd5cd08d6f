/* One of several disjoint shares of a space, for searches that run apart. */
#pragma once

#include "search/space/space.h"

struct shard {
    uint64_t index, count; /* a count of 0 stands for the whole space */
};

/* From "I/N". */
bool shard_parse(const char *text, struct shard *shard, struct error *error);

/*
 * The shard's points and the baseline, which every search needs. A shard that is too large to list
 * is cut to a fixed random part. The result shares the axes, so the space's problem outlives it.
 */
struct space *shard_of(const struct space *space, struct shard shard, struct error *error);
