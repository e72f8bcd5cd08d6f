/*
 * Hints that are spelled alike in CUDA, OpenCL C and GLSL. An argument is an integer constant
 * expression, and may use parameters.
 *
 *   KT_UNROLL(n)     before a loop: unroll it n times; 1 keeps it rolled
 *   KT_UNROLL_FULL   before a loop: unroll all of it
 *   KT_NO_UNROLL     before a loop: keep it rolled
 *   KT_LAUNCH_BOUNDS(threads, min_blocks)
 *                    before a kernel's name: it runs with at most `threads` in a block, and should
 *                    leave room for `min_blocks` blocks on a compute unit
 */
#ifndef KTUNE_KERNEL_H
#define KTUNE_KERNEL_H

#if defined(__CUDACC__) || defined(__CUDACC_RTC__)

#define KT_PRAGMA(text) _Pragma(#text)
#define KT_UNROLL(n) KT_PRAGMA(unroll(n))
#define KT_UNROLL_FULL KT_PRAGMA(unroll)
#define KT_NO_UNROLL KT_PRAGMA(unroll 1)
#define KT_LAUNCH_BOUNDS(threads, min_blocks) __launch_bounds__(threads, min_blocks)

#elif defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)

/* OpenCL C can only require an exact block, which a bound does not tell. */
#define KT_PRAGMA(text) _Pragma(#text)
#define KT_UNROLL(n) KT_PRAGMA(unroll(n))
#define KT_UNROLL_FULL KT_PRAGMA(unroll)
#define KT_NO_UNROLL KT_PRAGMA(unroll 1)
#define KT_LAUNCH_BOUNDS(threads, min_blocks)

#else

/* The count reaches the driver in SPIR-V 1.4 and later, as a hint that it may ignore. */
#ifdef GL_EXT_control_flow_attributes2
#extension GL_EXT_control_flow_attributes2 : enable
#endif
#define KT_UNROLL(n) [[partial_count(n)]]
#define KT_UNROLL_FULL [[unroll]]
#define KT_NO_UNROLL [[dont_unroll]]
#define KT_LAUNCH_BOUNDS(threads, min_blocks)

#endif
#endif
