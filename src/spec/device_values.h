/* What formulas know of the device, as device.NAME. */
#pragma once

#include "spec/spec.h"

/* Sets those of the spec's slots. Their text lives in `arena`. */
void device_values_bind(struct arena *arena, const struct spec *spec,
                        const struct device_info *device, struct value *slots);
