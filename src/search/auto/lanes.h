/* SIMD arithmetic on four floats at a time, which any 64-bit processor has. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { LANES = 4 };

typedef float lanes __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));
typedef int32_t lane_bits __attribute__((vector_size(LANES * sizeof(int32_t))));

static inline float lanes_dot(const float *a, const float *b, size_t count)
{
    lanes even = {0}, odd = {0};
    size_t k = 0;
    for (; k + 2 * (size_t)LANES <= count; k += 2 * (size_t)LANES) {
        even += *(const lanes *)(a + k) * *(const lanes *)(b + k);
        odd += *(const lanes *)(a + k + LANES) * *(const lanes *)(b + k + LANES);
    }
    even += odd;
    float sum = even[0] + even[1] + (even[2] + even[3]);
    for (; k < count; k++)
        sum += a[k] * b[k];
    return sum;
}

static inline void lanes_add_scaled(float *sum, float scale, const float *term, size_t count)
{
    size_t k = 0;
    for (; k + LANES <= count; k += LANES)
        *(lanes *)(sum + k) += scale * *(const lanes *)(term + k);
    for (; k < count; k++)
        sum[k] += scale * term[k];
}
