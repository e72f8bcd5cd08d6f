/* Architectures such as sm_90a, whose code runs on one kind of GPU alone. */
#pragma once

#include "device/descriptor.h"

/* Whether there is one for this architecture. */
bool cuda_has_specific_arch(const char *arch);

bool cuda_options_give_arch(const struct program *program);

/* For the descriptor. */
const char *cuda_needed_arch(struct arena *arena, const struct device_info *device,
                             const struct program *program, const struct table *words);
