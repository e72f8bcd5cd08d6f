/* What ktune adds to a CUDA program: a probe for signatures, and the C headers that NVRTC lacks. */
#pragma once

#include "device/backend.h"
#include "device/cuda/toolkit.h"

/* To be read before the program's macros, which could change its meaning. */
void cuda_prelude_write(struct strbuf *source);

/* A name expression whose mangled form spells out the parameters of `entry`, even an extern "C". */
const char *cuda_prelude_probe(struct arena *arena, const char *entry);
void cuda_prelude_read_signature(struct arena *arena, const char *mangled, struct kernel *kernel);

/* As nvrtcCreateProgram(), with those headers. */
nvrtcResult cuda_prelude_create_program(const struct cuda_toolkit *toolkit, const char *source,
                                        const char *name, nvrtcProgram *program);
