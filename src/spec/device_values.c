#include "spec/device_values.h"

const char *device_value_name(enum device_value which)
{
    static const char *const NAMES[DEVICE_VALUE_COUNT] = {
        [DEVICE_NAME] = "device.name",
        [DEVICE_VENDOR] = "device.vendor",
        [DEVICE_BACKEND] = "device.backend",
        [DEVICE_ARCH] = "device.arch",
        [DEVICE_COMPUTE_UNITS] = "device.compute_units",
        [DEVICE_MAX_BLOCK] = "device.max_block",
        [DEVICE_SUBGROUP_SIZE] = "device.subgroup_size",
        [DEVICE_SHARED_MEMORY] = "device.shared_memory",
    };
    return NAMES[which];
}

void device_values_bind(struct arena *arena, const struct spec *spec,
                        const struct device_info *device, struct value *slots)
{
    struct value values[DEVICE_VALUE_COUNT];
    values[DEVICE_NAME] = value_text(arena_strdup(arena, device->name));
    values[DEVICE_VENDOR] = value_text(arena_strdup(arena, device->vendor));
    values[DEVICE_BACKEND] = value_text(backend_name(device->backend));
    values[DEVICE_ARCH] = value_text(arena_strdup(arena, device->arch));
    values[DEVICE_COMPUTE_UNITS] = value_int(device->compute_units);
    values[DEVICE_MAX_BLOCK] = value_int((int64_t)device->max_block);
    values[DEVICE_SUBGROUP_SIZE] = value_int(device->subgroup_size);
    values[DEVICE_SHARED_MEMORY] = value_int((int64_t)device->shared_memory);
    for (int k = 0; k < DEVICE_VALUE_COUNT; k++)
        slots[spec_find(spec, device_value_name(k))] = values[k];
}
