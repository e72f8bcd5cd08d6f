/* The covariance function of the Gaussian process, which process.c and fit.c share. */
#pragma once

#include <math.h>
#include <stdint.h>

#include "search/auto/process.h"

/* SIMD arithmetic on four floats at a time, which any 64-bit processor has. */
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

/* The weight of a second term of the covariance, in which features add and do not interact. */
static const double ADDITIVE = 0.04;

/* Correlation falls with distance as (1 + distance / 8)^-8: like exp(-distance), and cheaper. */
static inline lanes correlation_at(lanes distance)
{
    lanes root = 1 / (1 + distance * 0.125F);
    root *= root;
    root *= root;
    return root * root;
}

static inline float correlation_slope(float distance, float correlation)
{
    return -correlation / (1 + distance * 0.125F);
}

/* `reach` is the sum of the weights: no distance is greater. */
static inline lanes covariance_at(const struct process *process, float reach, lanes distance)
{
    return process->amplitude * correlation_at(distance) + (float)ADDITIVE * (reach - distance);
}

static inline float process_reach(const struct process *process)
{
    float reach = 0;
    for (size_t k = 0; k < layout_weights(&process->layout); k++)
        reach += process->weights[k];
    return reach;
}

static inline float layout_difference(const struct layout *layout, const float *a, const float *b,
                                      size_t k)
{
    return k < layout->coordinates ? fabsf(a[k] - b[k]) : (float)(a[k] != b[k]);
}

static inline float layout_trend(const struct layout *layout, const float *a, const float *b)
{
    return lanes_dot(a + layout_weights(layout), b + layout_weights(layout), layout->trends);
}

/* Extends the Cholesky factor by a row. The caller has put that row's covariances in place. */
void process_factor_row(struct process *process);

/* Multiplies by the inverse of the factor, in place. Items before `first` are zero. */
void process_solve(const struct process *process, float *vector, size_t first, size_t count);
