/* What is worked out from the text of a source, where a driver does not tell. */
#pragma once

#include "device/backend.h"

/*
 * Appends a compiler's `log` to `out`. NVIDIA's ignores #line and says <kernel>:LINE, which becomes
 * the place that the #line directives of `source` give to that line.
 */
void opencl_log_relocate(struct strbuf *out, const char *log, const char *source);
