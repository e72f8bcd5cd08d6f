#pragma once

#include "base/expr/node.h"

/*
 * A copy of a parsed tree in `arena`, with each word and call tied to what it means. It is a pass
 * of its own because a comprehension uses its variables before it names them.
 */
const struct expr *bind_names(struct arena *arena, const struct expr *parsed,
                              const struct expr_scope *scope, size_t *error_offset,
                              struct error *error);
