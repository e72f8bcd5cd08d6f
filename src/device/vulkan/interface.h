#pragma once

#include "device/interface.h"
#include "device/vulkan/shader.h"

/* Replaces a binary, as compiler.c has made it, with the JSON that device/interface.h describes. */
bool interface_replace_binary(struct strbuf *binary, struct error *error);
