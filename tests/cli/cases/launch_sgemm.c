/* Compiles and launches the shipped SGEMM on CUDA from an exported header: ROOT M N K. */
#include <cuda.h>
#include <nvrtc.h>
#include <stdlib.h>

#include "tuned.h"

#define CHECK(call) ((call) ? (fprintf(stderr, "%s failed\n", #call), exit(1)) : (void)0)

static CUfunction build(const char *root, const ktune_launch *launch, const char *arch)
{
    static char source[sizeof launch->defines + 64], target[64], kernels[4096], share[4096];
    snprintf(source, sizeof source, "%s#include \"sgemm.h\"\n", launch->defines);
    snprintf(target, sizeof target, "--gpu-architecture=%s", *launch->arch ? launch->arch : arch);
    snprintf(kernels, sizeof kernels, "-I%s/kernels", root);
    snprintf(share, sizeof share, "-I%s/share", root);
    const char *options[] = {target, kernels, share};
    nvrtcProgram program;
    size_t size;
    CHECK(*launch->options);
    CHECK(nvrtcCreateProgram(&program, source, "main.cu", 0, NULL, NULL));
    CHECK(nvrtcCompileProgram(program, 3, options));
    CHECK(nvrtcGetCUBINSize(program, &size));
    char *binary = malloc(size);
    CUmodule module;
    CUfunction function;
    CHECK(nvrtcGetCUBIN(program, binary));
    CHECK(cuModuleLoadData(&module, binary));
    CHECK(cuModuleGetFunction(&function, module, launch->entry));
    free(binary);
    return function;
}

/* Small whole numbers, so that every sum is exact in any order. */
static float *matrix(size_t count, CUdeviceptr *on_device)
{
    float *values = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(rand() % 7 - 3);
    CHECK(cuMemAlloc(on_device, count * sizeof *values));
    CHECK(cuMemcpyHtoD(*on_device, values, count * sizeof *values));
    return values;
}

int main(int argc, char **argv)
{
    CHECK(argc != 5);
    const size_t m = atoi(argv[2]), n = atoi(argv[3]), k = atoi(argv[4]);
    CUdevice device;
    CUcontext context;
    char name[256], arch[32];
    int major, minor;
    CHECK(cuInit(0));
    CHECK(cuDeviceGet(&device, 0));
    CHECK(cuDeviceGetName(name, sizeof name, device));
    CHECK(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    CHECK(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
    snprintf(arch, sizeof arch, "sm_%d%d", major, minor);

    const ktune_device here = {name, arch, "NVIDIA", "cuda"};
    const sgemm_problem problem = {.m = m, .n = n, .k = k};
    sgemm_choice choice;
    const ktune_match match = sgemm_pick(&here, &problem, &choice);
    CHECK(!choice.winner);
    const ktune_launch *launch = &choice.launches[0];

    CUdeviceptr c_there, a_there, b_there;
    float *c = matrix(m * n, &c_there), *a = matrix(m * k, &a_there), *b = matrix(k * n, &b_there);
    int sizes[] = {m, n, k};
    void *arguments[] = {&c_there, &a_there, &b_there, &sizes[0], &sizes[1], &sizes[2]};
    CHECK(cuLaunchKernel(build(argv[1], launch, arch), launch->grid[0], launch->grid[1],
                         launch->grid[2], launch->block[0], launch->block[1], launch->block[2],
                         launch->shared_memory, NULL, arguments, NULL));
    CHECK(cuMemcpyDtoH(c, c_there, m * n * sizeof *c));

    size_t wrong = 0;
    float *sums = malloc(n * sizeof *sums);
    for (size_t row = 0; row < m; row++) {
        memset(sums, 0, n * sizeof *sums);
        for (size_t depth = 0; depth < k; depth++)
            for (size_t column = 0; column < n; column++)
                sums[column] += a[row * k + depth] * b[depth * n + column];
        for (size_t column = 0; column < n; column++)
            wrong += sums[column] != c[row * n + column];
    }
    printf("%s, %zu wrong\n",
           match == KTUNE_EXACT             ? "exact"
           : match == KTUNE_NEAREST_PROBLEM ? "nearest"
                                            : "other",
           wrong);
    return 0;
}
