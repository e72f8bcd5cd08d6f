/*
 * Has the driver build a shader's pipelines in the compiler's process. The device's worker gets
 * them as the contents of a pipeline cache, from which its own are quickly made.
 */
#pragma once

#include "device/vulkan/device.h"

/* Opens `target`, or gives NULL if it has no UUID or is not at hand. */
struct device *vulkan_prebuild_open(const struct device_info *target);

/*
 * Makes the binary of `code`, which compiler.c describes. It fails only if the driver cannot
 * compile the shader. Nothing is built if `device` is NULL, nor for a variant that ktune will
 * refuse to launch.
 */
bool vulkan_prebuild(struct device *device, const struct program *program,
                     const struct strbuf *code, struct strbuf *binary, struct error *error);
