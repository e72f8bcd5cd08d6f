#pragma once

#include "spec/problem.h"
#include "store/store.h"

/*
 * Sets what the spec tells of a revision: its name, problem, columns and scoring. The caller drops
 * the references in `problem` and `objectives`.
 */
void revision_describe(struct arena *arena, const struct problem *problem,
                       struct store_revision *revision);
