/*
 * What the six families share: the element type, which IS_HALF and IS_BFLOAT16 choose, and sums
 * over a block. All arithmetic is in float.
 *
 * A kernel takes its variant as a scalar, so that one compilation serves a whole family. Barriers
 * stay outside the branches on it, where PoCL would copy all the code that follows them.
 *
 * verdicts.py reads the names and descriptions from each family's enum.
 */
#ifndef COMMON_H
#define COMMON_H

#include "../../../kernels/portable.h"

#define BLOCK 256
#define WARP 32
#define WARPS (BLOCK / WARP)
#define LOWEST (-3e38f)

/*
 * The check of the labels must control what a stray read finds, whatever ktune puts there. So it
 * starts the data MARGIN elements into each buffer, and has SOIL fill shared arrays. In the
 * benchmark itself, neither does anything.
 */
#ifdef MARGIN
#define SOIL(array, count, thread)                                                                 \
    for (int at = (thread); at < (count); at += BLOCK)                                             \
        (array)[at] = 1000;                                                                        \
    BARRIER()
#else
#define MARGIN 0
#define SOIL(array, count, thread)
#endif

#if IS_HALF || IS_BFLOAT16
typedef unsigned short element;
#else
typedef float element;
#endif

#ifdef __CUDACC__

#define FUNCTION static __device__ inline
#define LOCAL
#define as_float __uint_as_float
#define as_uint __float_as_uint
#define native_exp __expf
#define rsqrt rsqrtf
#define atomic_add atomicAdd
#define atomic_cmpxchg atomicCAS
#define unfused_product __fmul_rn

FUNCTION float from_half(unsigned short bits)
{
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
}

FUNCTION unsigned short to_half(float value, bool truncates)
{
    unsigned short bits;
    if (truncates)
        asm("cvt.rz.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    else
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

#else

#define FUNCTION static inline
#define LOCAL __local

FUNCTION float unfused_product(float a, float b)
{
    volatile float product = a * b;
    return product;
}

FUNCTION float from_half(unsigned short bits)
{
    return vload_half(0, (const half *)&bits);
}

FUNCTION unsigned short to_half(float value, bool truncates)
{
    unsigned short bits;
    if (truncates)
        vstore_half_rtz(value, 0, (half *)&bits);
    else
        vstore_half_rte(value, 0, (half *)&bits);
    return bits;
}

#endif

FUNCTION float decode(element stored)
{
#if IS_HALF
    return from_half(stored);
#elif IS_BFLOAT16
    return as_float((uint)stored << 16);
#else
    return stored;
#endif
}

FUNCTION element encode(float value, bool truncates)
{
#if IS_HALF
    return to_half(value, truncates);
#elif IS_BFLOAT16
    uint bits = as_uint(value);
    /* The carry of the rounding would turn a GPU's NaN, which is all ones, into a zero. */
    if (value != value)
        return 0x7fc0;
    return (bits + (truncates ? 0 : 0x7fff + (bits >> 16 & 1))) >> 16;
#else
    return value;
#endif
}

FUNCTION float rounded(float value)
{
    return decode(encode(value, false));
}

FUNCTION float through_half(float value)
{
    return from_half(to_half(value, false));
}

/* As a 16-bit accumulator would hold it: the element type, or half where that is float. */
FUNCTION float narrowed(float value)
{
    return IS_BFLOAT16 ? rounded(value) : through_half(value);
}

FUNCTION float load(GLOBAL const element *buffer, int index)
{
    return decode(buffer[MARGIN + index]);
}

FUNCTION void store(GLOBAL element *buffer, int index, float value, bool truncates)
{
    buffer[MARGIN + index] = encode(value, truncates);
}

/* One vector load. The index must be a multiple of 4. */
FUNCTION float sum_of_four(GLOBAL const element *buffer, int index)
{
#if IS_HALF || IS_BFLOAT16
    ushort4 four = *(GLOBAL const ushort4 *)(buffer + MARGIN + index);
#else
    float4 four = *(GLOBAL const float4 *)(buffer + MARGIN + index);
#endif
    return (decode(four.x) + decode(four.y)) + (decode(four.z) + decode(four.w));
}

/* The first `warps` warps count. OpenCL 1.2 has no shuffles, so a warp meets in shared memory. */
#define SCRATCH (BLOCK + WARP)

FUNCTION float combine_lanes(LOCAL float *scratch, int warps, bool takes_maximum)
{
    BARRIER();
    if (THREAD_X < WARPS) {
        LOCAL float *lanes = scratch + THREAD_X * WARP;
        float result = lanes[0];
        for (int lane = 1; lane < WARP; lane++)
            result = takes_maximum ? fmax(result, lanes[lane]) : result + lanes[lane];
        scratch[BLOCK + THREAD_X] = result;
    }
    BARRIER();
    float result = scratch[BLOCK];
    for (int at = BLOCK + 1; at < BLOCK + warps; at++)
        result = takes_maximum ? fmax(result, scratch[at]) : result + scratch[at];
    return result;
}

FUNCTION float block_sum(float value, LOCAL float *scratch, int warps)
{
    scratch[THREAD_X] = value;
    return combine_lanes(scratch, warps, false);
}

FUNCTION float block_maximum(float value, LOCAL float *scratch, int warps)
{
    scratch[THREAD_X] = value;
    return combine_lanes(scratch, warps, true);
}

FUNCTION int round_up(int value, int step)
{
    return (value + step - 1) / step * step;
}

#endif
