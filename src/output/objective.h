/* Whether the noise of timing reaches an objective. */
#pragma once

#include "spec/spec.h"

/* Whether the first objective uses neither the time nor anything that `observe` adds. */
bool objective_is_exact(const struct spec *spec);
