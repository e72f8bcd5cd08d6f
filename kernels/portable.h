/*
 * One spelling for what differs between CUDA, OpenCL C and GLSL, so that one kernel body serves all
 * three. GLSL declares arguments and shared arrays outside the function, so a kernel has two heads,
 * chosen by the shader compiler's macro VULKAN.
 *
 *   KERNEL, GLOBAL, SHARED   qualify a kernel, a buffer and a shared array, outside GLSL
 *   THREAD_X, THREAD_Y       the thread's place in its block
 *   BLOCK_X, BLOCK_Y         the block's place in the grid
 *   EACH(i, count)           a fully unrolled loop, which keeps arrays indexed by i in registers
 *   INSIDE(i, size, tile)    whether i < size; it costs nothing where the tile divides the size
 *   BARRIER()                waits for the block, and for its writes to shared arrays
 *   ATOMIC_INCREMENT(x)      adds 1 to a uint in a shared array
 *   floatv, PART(v, j)       if VECTOR is 1, 2 or 4: so many floats, and float j of a variable
 */
#ifndef PORTABLE_H
#define PORTABLE_H

#include <ktune_kernel.h>

#define EACH(i, count) KT_UNROLL_FULL for (int i = 0; i < (count); i++)
#define INSIDE(i, size, tile) ((size) % (tile) == 0 || (i) < (size))

#if defined(VULKAN)

#define THREAD_X int(gl_LocalInvocationID.x)
#define THREAD_Y int(gl_LocalInvocationID.y)
#define BLOCK_X int(gl_WorkGroupID.x)
#define BLOCK_Y int(gl_WorkGroupID.y)
#define BARRIER() barrier()
#define ATOMIC_INCREMENT(x) atomicAdd(x, 1u)
#define float2 vec2
#define float4 vec4

#elif defined(__CUDACC__)

#define KERNEL extern "C" __global__
#define GLOBAL
#define SHARED __shared__ __align__(16)
#define THREAD_X int(threadIdx.x)
#define THREAD_Y int(threadIdx.y)
#define BLOCK_X int(blockIdx.x)
#define BLOCK_Y int(blockIdx.y)
#define BARRIER() __syncthreads()
#define ATOMIC_INCREMENT(x) atomicAdd(&(x), 1u)
#define restrict __restrict__
typedef unsigned int uint;

#else

#define KERNEL __kernel
#define GLOBAL __global
#define SHARED __local __attribute__((aligned(16)))
#define THREAD_X ((int)get_local_id(0))
#define THREAD_Y ((int)get_local_id(1))
#define BLOCK_X ((int)get_group_id(0))
#define BLOCK_Y ((int)get_group_id(1))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define ATOMIC_INCREMENT(x) atomic_inc(&(x))

#endif

#ifdef VECTOR

#if VECTOR == 1
#define floatv float
#elif VECTOR == 2
#define floatv float2
#elif VECTOR == 4
#define floatv float4
#endif

#if VECTOR == 1
#define PART(v, j) (v)
#elif defined(VULKAN)
#define PART(v, j) (v)[j]
#else
#define PART(v, j) ((float *)&(v))[j]
#endif

#endif
#endif
