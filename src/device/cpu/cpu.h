/* Host functions on the processor, in the worker's own process. */
#pragma once

#include "device/backend.h"
#include "device/cpu/languages.h"
#include "device/host/compiler.h"

DECLARE_BACKEND(cpu);

struct host_compiler cpu_compiler_for(const struct language *language);
