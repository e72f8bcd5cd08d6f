/* How many blocks a configuration launches at any size, from the formulas of its spec. */
#pragma once

#include "choose/fit/family.h"

/*
 * Fills in the `grids` of the members, and `launched`. `problem` is one of the family's. Left out
 * are launches that are untimed, or whose formulas have no form in C. A launch in a loop counts
 * once, with the starting values of the scalars.
 */
void blocks_add(struct arena *arena, const struct problem *problem, struct family *family);

/* The product of its extents, in which `name` stands for the one at `named`, if that is one. */
void grid_write_product(struct strbuf *out, const struct grid *grid, const struct quantity *named,
                        const char *name);
