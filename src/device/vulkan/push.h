/* Fills a kernel's push constants with a launch's scalars, and with the addresses of buffers. */
#pragma once

#include "device/vulkan/kernel.h"

/*
 * The buffers from argument `first_unbound` on have no binding, and give their addresses. `bytes`
 * is zeroed, and has the size of the kernel's push constants.
 */
bool vulkan_push_fill(const struct launch *launch, size_t first_unbound, char *bytes,
                      struct error *error);
