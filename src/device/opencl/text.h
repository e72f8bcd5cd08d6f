/* What is worked out from the text of a source, where a driver does not tell. */
#pragma once

#include "device/backend.h"

/*
 * Fills in the size and number of a scalar parameter from its `type_name`. Drivers give a typedef's
 * own name, so `source` is searched for it. Where several definitions stand behind #if, only what
 * they all share is filled in.
 */
void opencl_describe_scalar(const char *source, struct kernel_parameter *parameter);

/*
 * Appends a compiler's `log` to `out`. NVIDIA's ignores #line and says <kernel>:LINE, which becomes
 * the place that the #line directives of `source` give to that line.
 */
void opencl_log_relocate(struct strbuf *out, const char *log, const char *source);
