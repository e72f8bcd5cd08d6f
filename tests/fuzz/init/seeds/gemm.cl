typedef float real;
__kernel __attribute__((reqd_work_group_size(TS, TS, 1)))
void gemm(const int M, const int N, const int K, const __global real *A, __global const REAL *B,
          __global real *C, __local int8 *spare)
{
    const int row = get_global_id(1), col = get_global_id(0);
    real sum = 0;
    if (row >= M || col >= N)
        return;
    for (int k = 0; k < K; k++)
        sum += A[row * K + k] * B[k * N + col];
    C[row * N + col] = sum * SCALE;
}
