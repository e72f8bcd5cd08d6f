/* Foresees with which constants, subgroup sizes and blocks the steps will launch their shaders. */
#pragma once

#include "measure/plan/builds.h"

/* Adds them to the programs and keys of `builds`, into which `kernels` point. It needs a plan. */
void variants_add_steps(struct arena *arena, struct builds *builds,
                        const struct built_kernel *kernels, const struct binding *binding,
                        const struct spec_steps *steps);

/* For a built-in kernel, which has no constants and fixes its own block. */
void variants_add_plain(struct arena *arena, struct build *build, enum backend_kind backend);
