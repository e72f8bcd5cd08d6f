/*
 * Which of a kernel's parameters are textures, and which are surfaces. In C++ both are plain 64-bit
 * integers, so this follows each parameter through the kernel's PTX, to the instructions that use
 * it.
 */
#pragma once

#include "device/backend.h"

/*
 * Makes a PARAMETER_IMAGE of each parameter that the entry `link_name` uses as one. Those that it
 * only hands to a function stay as they are. The new list of parameters is in `arena`.
 */
void cuda_find_image_parameters(struct arena *arena, const char *ptx, const char *link_name,
                                struct kernel *kernel);
