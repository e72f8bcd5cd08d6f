#include <cuda_fp16.h>
#include <float.h>
#ifndef UNROLL
#define UNROLL 4
#endif
typedef struct { float x, y; int id[2]; } point;
enum { FIRST, SECOND };
// __global__ void gone(int *a) {}
template <typename T, int BLOCK, bool EXACT = true>
__global__ void __launch_bounds__(BLOCK) reduce(T *__restrict__ sums, const T *in, unsigned int n)
{
    extern __shared__ T partial[];
    T sum = FIRST;
#pragma unroll UNROLL
    for (unsigned i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK)
        sum += in[i];
    partial[threadIdx.x] = sum;
    if (!threadIdx.x)
        sums[blockIdx.x] = partial[0];
}
extern "C" __global__ __launch_bounds__(256) void move(point *points, int *status, int width, int height)
{
    int y = blockIdx.y * blockDim.y + threadIdx.y, x = blockIdx.x * blockDim.x + threadIdx.x;
    if (x < width && y < height)
        points[y * width + x].x = FLT_MAX;
#if USE_COUNT
    atomicAdd(status, 1);
#endif
}
