/* What formulas know of the device, as device.NAME. */
#pragma once

#include "backend/info.h"
#include "expr/value.h"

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
void device_values_get(struct arena *arena, const struct device_info *device,
                       struct value values[DEVICE_VALUE_COUNT]);
