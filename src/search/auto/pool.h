/*
 * The untried configurations that a surrogate scores. A small space is there whole. Of a larger one
 * it holds samples, the surroundings of the leaders, and what climbing from the best scores finds.
 */
#pragma once

#include "search/auto/surrogate.h"

struct pool;

/* The surrogate and the generator outlive the pool. */
struct pool *pool_open(struct surrogate *surrogate, struct rng *rng);
void pool_close(struct pool *self);

/* Updates the surrogate, and gives the untried one that scores best. False if it finds none. */
bool pool_pick(struct pool *self, uint32_t *config);
