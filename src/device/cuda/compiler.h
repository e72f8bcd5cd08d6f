/* The compiling operations of `struct backend`. */
#pragma once

#include "device/backend.h"

struct compiler *cuda_open_compiler(const struct device_info *target, struct error *error);
void cuda_close_compiler(struct compiler *compiler);
bool cuda_compile(struct compiler *compiler, const struct program *program, struct strbuf *binary,
                  struct strbuf *log, struct error *error);
