/*
 * Times the example's sgemm() and cuBLAS in turn, for dispatch.py. The arguments are m, n and k of
 * each size, and a line of output has the two median times in ms.
 *
 * Both get the same inputs, random in [-1, 1), and each sample follows a read that empties the
 * cache. That read also lasts long enough to hide the time of the next call on the host.
 */
#include <cublas_v2.h>

#define main example_main
#include "embedded_sgemm.c"
#undef main

enum { SAMPLES = 31, BALLAST = 1 << 28 };
enum side { OURS, CUBLAS, SIDES };

struct bench {
    sgemm_handle ours;
    cublasHandle_t cublas;
    CUdeviceptr ballast;
    CUevent start, end;
};

struct product {
    int m, n, k;
    CUdeviceptr a, b, c[SIDES];
};

static void check_cublas(cublasStatus_t status)
{
    check(status == CUBLAS_STATUS_SUCCESS ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN,
          cublasGetStatusName(status));
}

static CUdeviceptr random_matrix(size_t count)
{
    CUdeviceptr there;
    float *values = malloc(count * sizeof *values);
    check(values ? cuMemAlloc(&there, count * sizeof *values) : CUDA_ERROR_OUT_OF_MEMORY,
          "allocating");
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(2 * drand48() - 1);
    check(cuMemcpyHtoD(there, values, count * sizeof *values), "copying");
    free(values);
    return there;
}

static float sample(struct bench *bench, const struct product *p, enum side side)
{
    const float one = 1, zero = 0;
    float *const ballast = (float *)bench->ballast;
    float ms;
    cublasSetPointerMode(bench->cublas, CUBLAS_POINTER_MODE_DEVICE);
    check_cublas(cublasSasum(bench->cublas, BALLAST, ballast, 1, ballast + BALLAST));
    cublasSetPointerMode(bench->cublas, CUBLAS_POINTER_MODE_HOST);
    check(cuEventRecord(bench->start, NULL), "recording");
    if (side == OURS)
        check(sgemm(&bench->ours, p->m, p->n, p->k, p->a, p->b, p->c[side], NULL), "sgemm");
    else /* It takes matrices by columns, and so gives the transpose of b' a'. */
        check_cublas(cublasSgemm(bench->cublas, CUBLAS_OP_N, CUBLAS_OP_N, p->n, p->m, p->k, &one,
                                 (float *)p->b, p->n, (float *)p->a, p->k, &zero,
                                 (float *)p->c[side], p->n));
    check(cuEventRecord(bench->end, NULL), "recording");
    check(cuEventSynchronize(bench->end), "running");
    check(cuEventElapsedTime(&ms, bench->start, bench->end), "timing");
    return ms;
}

/* The norm of the difference of the two results, over that of one. TF32 would give about 3e-4. */
static float difference(struct bench *bench, const struct product *p)
{
    const float minus = -1;
    float *const ours = (float *)p->c[OURS], *const theirs = (float *)p->c[CUBLAS];
    float whole, rest;
    check_cublas(cublasSaxpy(bench->cublas, p->m * p->n, &minus, theirs, 1, ours, 1));
    check_cublas(cublasSnrm2(bench->cublas, p->m * p->n, ours, 1, &rest));
    check_cublas(cublasSnrm2(bench->cublas, p->m * p->n, theirs, 1, &whole));
    return rest / whole;
}

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static void compare(struct bench *bench, int m, int n, int k)
{
    struct product p = {.m = m, .n = n, .k = k};
    p.a = random_matrix((size_t)m * k);
    p.b = random_matrix((size_t)k * n);
    float times[SIDES][SAMPLES];
    for (int side = 0; side < SIDES; side++) {
        check(cuMemAlloc(&p.c[side], sizeof(float) * m * n), "allocating");
        check(cuMemsetD8(p.c[side], 0xff, sizeof(float) * m * n), "filling with NaN");
        sample(bench, &p, side);
    }
    for (int turn = 0; turn < SAMPLES; turn++)
        for (int side = 0; side < SIDES; side++)
            times[side][turn] = sample(bench, &p, side);
    check(difference(bench, &p) < 1e-5 ? CUDA_SUCCESS : CUDA_ERROR_ASSERT, "comparing the results");
    for (int side = 0; side < SIDES; side++) {
        qsort(times[side], SAMPLES, sizeof(float), compare_floats);
        cuMemFree(p.c[side]);
    }
    printf("%g %g\n", times[OURS][SAMPLES / 2], times[CUBLAS][SAMPLES / 2]);
    cuMemFree(p.a);
    cuMemFree(p.b);
}

int main(int argc, char **argv)
{
    struct bench bench;
    CUcontext context;
    check(cuInit(0), "starting CUDA");
    check(cuDevicePrimaryCtxRetain(&context, 0), "making a context");
    check(cuCtxSetCurrent(context), "making it current");
    check(sgemm_open(&bench.ours), "describing the device");
    check_cublas(cublasCreate(&bench.cublas));
    check(cuMemAlloc(&bench.ballast, (BALLAST + 1) * sizeof(float)), "allocating");
    check(cuMemsetD32(bench.ballast, 0, BALLAST), "filling");
    check(cuEventCreate(&bench.start, 0), "making an event");
    check(cuEventCreate(&bench.end, 0), "making an event");
    for (int at = 1; at + 2 < argc; at += 3)
        compare(&bench, atoi(argv[at]), atoi(argv[at + 1]), atoi(argv[at + 2]));
    return 0;
}
