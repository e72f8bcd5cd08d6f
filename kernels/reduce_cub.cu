/* The yardstick of reduce.yaml: the sum by CUB, in sums[0]. */
#include <cub/device/device_reduce.cuh>

cudaError_t reduce_cub(float *sums, const float *values, int count)
{
    /* The scratch space is kept from one call to the next, as an application would keep it. */
    static void *scratch;
    static size_t held;
    size_t needed = 0;
    cudaError_t status = cub::DeviceReduce::Sum(nullptr, needed, values, sums, count);
    if (status == cudaSuccess && needed > held) {
        cudaFree(scratch);
        scratch = nullptr;
        status = cudaMalloc(&scratch, needed);
        held = status == cudaSuccess ? needed : 0;
    }
    if (status != cudaSuccess)
        return status;
    return cub::DeviceReduce::Sum(scratch, needed, values, sums, count);
}
