/*
 * Finds out from the costs how the members divide their work: which parameters tile which values
 * of the problem, which values a block loops over, and how many compute units share the blocks. One
 * answer must explain all members, so chance seldom gives one. Names play no part.
 */
#pragma once

#include "choose/fit/terms.h"

/* One for each member, in `arena`. Only the costs at `sizes` count. */
struct division *tiling_find(struct arena *arena, const struct family *family,
                             struct size_set sizes);
