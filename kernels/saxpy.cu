/* y = a * x + y. A thread takes ITEMS elements, BLOCK apart so that a warp's loads coalesce. */
extern "C" __global__ void saxpy(float *__restrict__ y, const float *__restrict__ x, float a, int n)
{
    int first = blockIdx.x * BLOCK * ITEMS + threadIdx.x;
    for (int item = 0; item < ITEMS; item++) {
        int i = first + item * BLOCK;
        if (i < n)
            y[i] += a * x[i];
    }
}
