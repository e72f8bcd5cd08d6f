/* What ktune adds to a CUDA program: a probe for signatures, and the headers of headers.txt. */
#pragma once

#include "device/backend.h"

/* The prelude is read before the program's macros, which could change its meaning. */
#define CUDA_PRELUDE "ktune_prelude.h"
#define CUDA_HEADERS "ktune.cuda/"
#define CUDA_HEADERS_FOR_NVRTC CUDA_HEADERS "nvrtc"
#define CUDA_HEADERS_FOR_BOTH CUDA_HEADERS "both"

/* Into the current folder, unless they are there. */
bool cuda_prelude_write_headers(struct error *error);

/* A name expression whose mangled form spells out the parameters of `entry`, even an extern "C". */
const char *cuda_prelude_probe(struct arena *arena, const char *entry);
void cuda_prelude_read_signature(struct arena *arena, const char *mangled, struct kernel *kernel);
