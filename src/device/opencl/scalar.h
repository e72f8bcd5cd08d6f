#pragma once

#include "device/backend.h"

/*
 * Fills in the size and number of a scalar parameter from its `type_name`. Drivers give a typedef's
 * own name, so `source` is searched for it. Where several definitions stand behind #if, only what
 * they all share is filled in.
 */
void opencl_describe_scalar(const char *source, struct kernel_parameter *parameter);
