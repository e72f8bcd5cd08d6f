/* The C statements that fill in a ktune_launch. Each is false if a formula has no form in C. */
#pragma once

#include "output/export/fitting.h"

bool header_write_launch(struct fitting *fitting, const struct described_launch *launch);

/* `fixed` stands for a formula that does not vary. It is NULL for `threads` and `grid`. */
bool header_write_extents(struct fitting *fitting, const char *member,
                          const struct formula *formula, const uint64_t *fixed);

bool header_write_shared_memory(struct fitting *fitting, const struct described_launch *launch);
