/* What the descriptor shares with the operations. */
#pragma once

#include "device/descriptor.h"

extern const struct language c_language, cpp_language, fortran_language, fixed_fortran_language;

/* A `call_function` that runs the inspector. */
#define CPU_INSPECTOR_SYMBOL CALL_SYMBOL_PREFIX "inspector"
