/* Works out once what stands several times among a function's formulas. */
#pragma once

#include "base/strbuf.h"

/*
 * Writes the variable `bad`, a constant for each repeated part that depends only on `problem`, and
 * then the statements, which use those. Their formulas are as base/expr/to_c.h writes them. A part
 * that fails sets `bad` only where it is used, so the statements do just what they did.
 */
void c_write_sharing(struct strbuf *out, const char *statements);
