/* Host functions, which are given device pointers and launch what they like. */
#pragma once

#include "device/backend.h"
#include "device/host/call.h"

/*
 * In each library of callers: takes what a call gave, and gives the text of that error or of the
 * runtime's last one; NULL if there is none.
 */
#define CUDA_LAST_ERROR CALL_SYMBOL_PREFIX "last_error"

/* A launch whose kernel is from host_library_kernel(). It returns when all its work is done. */
bool cuda_call(struct device *device, unsigned queue, const struct launch *launch,
               struct error *error);
