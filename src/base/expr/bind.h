#pragma once

#include "base/expr/node.h"

/*
 * Copies a parsed tree into `arena`, resolving each name and each call. This is a separate pass
 * because a comprehension uses its variables before its `for` declares them.
 */
const struct expr *bind_names(struct arena *arena, const struct expr *parsed,
                              const struct expr_scope *scope, size_t *error_offset,
                              struct error *error);
