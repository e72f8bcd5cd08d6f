/* How many blocks a configuration launches at any size, from the formulas of its spec. */
#pragma once

#include "choose/fit/family.h"

/*
 * Fills in the `blocks` of the members. `problem` is one of the family's. Left out are launches
 * that are untimed, that are the same at all sizes, or whose formulas have no form in C. A launch
 * in a loop counts once, with the starting values of the scalars.
 */
void blocks_add(struct arena *arena, const struct problem *problem, struct family *family);
