/* Numbers of the type REAL: one, VECTOR of them, and the eight of a kernel's `weights`. */
#ifndef STENCIL_REAL_H
#define STENCIL_REAL_H

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

typedef REAL real;

#if VECTOR > 1
typedef JOIN(REAL, VECTOR) realv;
#else
typedef REAL realv;
#endif

union pack {
    realv whole;
    real part[VECTOR];
};

/* `at[k]` weighs the points at distance k. The last is left for an application's own use. */
struct weights {
    real at[8];
};

#endif
