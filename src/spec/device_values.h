/* What formulas know of the device, as device.NAME. */
#pragma once

#include "spec/spec.h"

enum device_value {
    DEVICE_NAME,
    DEVICE_VENDOR,
    DEVICE_BACKEND,
    DEVICE_ARCH,
    DEVICE_COMPUTE_UNITS,
    DEVICE_MAX_BLOCK,
    DEVICE_SUBGROUP_SIZE,
    DEVICE_SHARED_MEMORY,
};

enum { DEVICE_VALUE_COUNT = DEVICE_SHARED_MEMORY + 1 };

const char *device_value_name(enum device_value which); /* with its "device." */

/* Sets those of the spec's slots. Their text lives in `arena`. */
void device_values_bind(struct arena *arena, const struct spec *spec,
                        const struct device_info *device, struct value *slots);
