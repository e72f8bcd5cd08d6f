/*
 * The untried points that the surrogate scores. The pool holds all of a small space. Of a large one
 * it holds random samples, neighbours of the best evaluations, and neighbours of the best-scoring
 * points.
 */
#pragma once

#include "search/auto/surrogate.h"

struct pool;

/* It lives in the search's arena. */
struct pool *pool_open(struct search *search);
void pool_close(struct pool *self);

/* The surrogate, once it has learnt all that the history holds. */
const struct surrogate *pool_surrogate(struct pool *self);

/* Updates the surrogate, and gives the untried point that scores best. False if it finds none. */
bool pool_pick(struct pool *self, uint32_t *point);
