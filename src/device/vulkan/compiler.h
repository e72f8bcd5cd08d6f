/*
 * GLSL to SPIR-V, with no driver.
 *
 * A binary is 32-bit words: the length of a module, that module as glslang made it, and then its
 * optimised form if one was asked for. Arguments are matched with the first, since an optimiser
 * drops those that a configuration does not use.
 */
#pragma once

#include "device/backend.h"

const char *vulkan_compiler_version(void);

struct compiler *vulkan_open_compiler(const struct device_info *target, struct error *error);
void vulkan_close_compiler(struct compiler *compiler);
bool vulkan_compile(struct compiler *compiler, const struct program *program, struct strbuf *binary,
                    struct strbuf *log, struct error *error);
