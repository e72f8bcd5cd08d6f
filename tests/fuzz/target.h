/* What every fuzz target defines. It returns 0, and aborts if the input breaks an invariant. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
