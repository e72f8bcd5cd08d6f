/*
 * The memory in which NVRTC keeps precompiled headers.
 *
 * For each compile, NVRTC maps their file there in thousands of pieces, and drops them afterwards.
 * The page faults take a third of the time of a CUB kernel. So this module defines mmap() for the
 * whole process, and reads each piece into pages that stay. Any other mapping is passed on.
 */
#pragma once

#include "device/cuda/toolkit.h"

/* Before the first compile. */
void cuda_prepare_precompiled_heap(const struct cuda_toolkit *toolkit);
