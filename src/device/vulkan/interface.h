#pragma once

#include "device/interface.h"
#include "device/vulkan/shader.h"

/* Appends the JSON that device/interface.h describes, for the code that compiler.c has made. */
bool interface_write(const struct strbuf *code, struct strbuf *out, struct error *error);
