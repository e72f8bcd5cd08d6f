#pragma once

#include "export/c_text.h"
#include "export/winner.h"

/*
 * Writes the body of a winner's `fit` function, which has `problem`, `launches` and `is_other`.
 * False if the spec's formulas cannot be written in C for other problems: the body then serves the
 * tuned one only, and the caller must turn the others away.
 */
bool header_write_fit(const struct winner *winner, const struct c_struct *problem,
                      struct strbuf *out);
