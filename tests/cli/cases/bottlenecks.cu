// Each kernel is built to have one limit, and has the name that `ktune explain --json` gives that.

__device__ int thread_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// Runs so many independent chains of multiply-adds.
template <int CHAINS> __device__ void iterate(float *y, const float *x, int n, int turns)
{
    int i = thread_index();
    if (i >= n)
        return;
    float own = x[i], sums[CHAINS], total = 0;
#pragma unroll
    for (int k = 0; k < CHAINS; k++)
        sums[k] = own + k;
#pragma unroll(CHAINS > 8 ? 1 : 16)
    for (int turn = 0; turn < turns; turn++)
#pragma unroll
        for (int k = 0; k < CHAINS; k++)
            sums[k] = fmaf(sums[k], 0.5f, own);
#pragma unroll
    for (int k = 0; k < CHAINS; k++)
        total += sums[k];
    y[i] = total;
}

extern "C" __global__ void memory(float *y, const float *x, int n, int turns)
{
    int i = thread_index();
    if (i < n / 4)
        ((float4 *)y)[i] = ((const float4 *)x)[i];
}

extern "C" __global__ void launch(float *y, const float *x, int n, int turns)
{
    int i = thread_index();
    if (i < n)
        y[i] = i;
}

extern "C" __global__ void arithmetic(float *y, const float *x, int n, int turns)
{
    iterate<8>(y, x, n, turns);
}

// Its problem has work for only a few blocks.
extern "C" __global__ void blocks(float *y, const float *x, int n, int turns)
{
    iterate<8>(y, x, n, turns);
}

// Its launch takes all the shared memory, so that a unit runs one small block at a time.
extern "C" __global__ void occupancy(float *y, const float *x, int n, int turns)
{
    iterate<1>(y, x, n, turns);
}

// Its 96 sums have 32 registers.
extern "C" __global__ void spills(float *y, const float *x, int n, int turns)
{
    iterate<96>(y, x, n, turns);
}
