/* Warns of parameters that cannot reach a kernel. A search over one compares equal programs. */
#pragma once

#include "base/strbuf.h"
#include "spec/spec.h"

/* Appends "FILE:LINE: warning: ..." for each. A source that cannot be read gives no warning. */
void review_parameters(const struct spec *spec, struct strbuf *out);
