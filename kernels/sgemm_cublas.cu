/* The yardstick of the SGEMM specs: c = a * b by cuBLAS, in true single precision. */
#include <cublas_v2.h>

cudaError_t sgemm_cublas(float *c, const float *a, const float *b, int m, int n, int k)
{
    static cublasHandle_t handle;
    if (!handle && cublasCreate(&handle) != CUBLAS_STATUS_SUCCESS)
        return cudaErrorInitializationError;
    /* The default mode rounds no input to TF32. */
    cublasSetMathMode(handle, CUBLAS_DEFAULT_MATH);
    /* cuBLAS takes matrices by columns, so this is the transpose of b' * a'. */
    const float one = 1, zero = 0;
    cublasStatus_t status =
        cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, n, a, k, &zero, c, n);
    return status == CUBLAS_STATUS_SUCCESS ? cudaSuccess : cudaErrorUnknown;
}
