#pragma once

#include "spec/problem.h"
#include "store/store.h"

/*
 * Sets what the spec tells of a revision: its problem, columns and scoring, and its name unless
 * it has one.
 */
void revision_describe(struct arena *arena, const struct problem *problem,
                       struct store_revision *revision);
void revision_release(struct store_revision *revision);
