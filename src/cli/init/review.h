/* Finds parameters that cannot reach a kernel, with which a search would compare equal programs. */
#pragma once

#include "base/strbuf.h"
#include "spec/spec.h"

/* Appends a line for each, as "FILE:LINE: warning: ...". A source that cannot be read gives none.
 */
void review_parameters(const struct spec *spec, struct strbuf *out);
