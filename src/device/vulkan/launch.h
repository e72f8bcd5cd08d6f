/* Matches a launch's arguments with the shader's buffers and push constants, and records it. */
#pragma once

#include "device/backend.h"

bool vulkan_launch(struct device *opaque, unsigned queue, const struct launch *launch,
                   struct error *error);
