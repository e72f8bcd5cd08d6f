/*
 * A library function for all sizes, which needs no compiler and no ktune when it runs:
 *
 *     ktune specs/sgemm_dispatch.yaml --backend cuda --time 1m
 *     ktune export specs/sgemm_dispatch.yaml --backend cuda --embed -o tuned.h
 *     cc -O2 -I. -I$CUDA_HOME/include share/examples/embedded_sgemm.c -lcuda -o embedded_sgemm
 *     ./embedded_sgemm
 */
#include <cuda.h>
#include <stdint.h>
#include <stdlib.h>

#include "tuned.h"

/* For one context, and one thread at a time. Each variant is loaded when it is first picked. */
typedef struct {
    char name[256], arch[32];
    CUmodule modules[sgemm_dispatch_PROGRAMS];
    CUfunction functions[sgemm_dispatch_KERNELS];
    unsigned long long shared_memory[sgemm_dispatch_KERNELS]; /* the most that each may take */
} sgemm_handle;

#define TRY(call)                                                                                  \
    do {                                                                                           \
        CUresult result_ = (call);                                                                 \
        if (result_ != CUDA_SUCCESS)                                                               \
            return result_;                                                                        \
    } while (0)

/* For the current context. */
CUresult sgemm_open(sgemm_handle *handle)
{
    CUdevice device;
    int major, minor;
    memset(handle, 0, sizeof *handle);
    TRY(cuCtxGetDevice(&device));
    TRY(cuDeviceGetName(handle->name, sizeof handle->name, device));
    TRY(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    TRY(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
    snprintf(handle->arch, sizeof handle->arch, "sm_%d%d", major, minor);
    return CUDA_SUCCESS;
}

void sgemm_close(sgemm_handle *handle)
{
    for (size_t k = 0; k < sgemm_dispatch_PROGRAMS; k++)
        if (handle->modules[k])
            cuModuleUnload(handle->modules[k]);
}

static CUresult load(sgemm_handle *handle, const ktune_binary *binary, const ktune_launch *launch)
{
    CUmodule *module = &handle->modules[binary->program];
    CUfunction *function = &handle->functions[binary->kernel];
    if (!*module)
        TRY(cuModuleLoadData(module, binary->code));
    if (!*function)
        TRY(cuModuleGetFunction(function, *module, binary->entry));
    if (launch->shared_memory > handle->shared_memory[binary->kernel]) {
        TRY(cuFuncSetAttribute(*function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                               (int)launch->shared_memory));
        handle->shared_memory[binary->kernel] = launch->shared_memory;
    }
    return CUDA_SUCCESS;
}

static CUresult enqueue(CUfunction function, const ktune_launch *launch, void **parameters,
                        CUstream stream)
{
    CUlaunchAttribute cluster = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
    cluster.value.clusterDim.x = (unsigned)launch->cluster[0];
    cluster.value.clusterDim.y = (unsigned)launch->cluster[1];
    cluster.value.clusterDim.z = (unsigned)launch->cluster[2];
    const CUlaunchConfig config = {
        .gridDimX = (unsigned)launch->grid[0],
        .gridDimY = (unsigned)launch->grid[1],
        .gridDimZ = (unsigned)launch->grid[2],
        .blockDimX = (unsigned)launch->block[0],
        .blockDimY = (unsigned)launch->block[1],
        .blockDimZ = (unsigned)launch->block[2],
        .sharedMemBytes = (unsigned)launch->shared_memory,
        .hStream = stream,
        .attrs = &cluster,
        .numAttrs = launch->cluster[0] * launch->cluster[1] * launch->cluster[2] > 1,
    };
    return cuLaunchKernelEx(&config, function, parameters, NULL);
}

struct named_value {
    const char *name; /* of an argument in the spec */
    void *value;
};

/* Puts the values in the order in which this launch takes them. */
static CUresult arrange(const ktune_binary *binary, const struct named_value *values, size_t count,
                        void **parameters)
{
    for (size_t k = 0; k < binary->argument_count; k++) {
        size_t at = 0;
        while (at < count && strcmp(values[at].name, binary->arguments[k].name) != 0)
            at++;
        if (at == count || k == count)
            return CUDA_ERROR_NOT_FOUND;
        parameters[k] = values[at].value;
    }
    return CUDA_SUCCESS;
}

/* c = a b, with a of m by k, b of k by n and c of m by n; by rows, each aligned to 16 bytes. */
CUresult sgemm(sgemm_handle *handle, int m, int n, int k, CUdeviceptr a, CUdeviceptr b,
               CUdeviceptr c, CUstream stream)
{
    const ktune_device device = {handle->name, handle->arch, "NVIDIA", "cuda"};
    const sgemm_dispatch_problem problem = {.m = m, .n = n, .k = k};
    sgemm_dispatch_choice choice;
    if (m < 1 || n < 1 || k < 1)
        return CUDA_ERROR_INVALID_VALUE;
    sgemm_dispatch_pick(&device, &problem, &choice);
    if (!choice.winner)
        return CUDA_ERROR_NO_BINARY_FOR_GPU;

    const struct named_value values[] = {{"a", &a}, {"b", &b}, {"c", &c},
                                         {"m", &m}, {"n", &n}, {"k", &k}};
    enum { COUNT = sizeof values / sizeof *values };
    for (int step = 0; step < choice.launch_count; step++) {
        const ktune_binary *binary = &choice.winner->binaries[step];
        const ktune_launch *launch = &choice.launches[step];
        void *parameters[COUNT];
        TRY(arrange(binary, values, COUNT, parameters));
        TRY(load(handle, binary, launch));
        TRY(enqueue(handle->functions[binary->kernel], launch, parameters, stream));
    }
    return CUDA_SUCCESS;
}

/* The rest is a program that tests the function. */

static void check(CUresult result, const char *doing)
{
    const char *text = "";
    if (result == CUDA_SUCCESS)
        return;
    cuGetErrorString(result, &text);
    fprintf(stderr, "%s failed: %s\n", doing, text);
    exit(2);
}

/* Small whole numbers, so that every sum is exact in any order. */
static float *make_matrix(size_t count, CUdeviceptr *on_device)
{
    float *values = malloc(count * sizeof *values);
    check(values ? cuMemAlloc(on_device, count * sizeof *values) : CUDA_ERROR_OUT_OF_MEMORY,
          "allocating");
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(rand() % 7 - 3);
    check(cuMemcpy(*on_device, (uintptr_t)values, count * sizeof *values), "copying");
    return values;
}

static size_t count_wrong(sgemm_handle *handle, size_t m, size_t n, size_t k)
{
    CUdeviceptr a_there, b_there, c_there;
    float *a = make_matrix(m * k, &a_there), *b = make_matrix(k * n, &b_there);
    float *c = make_matrix(m * n, &c_there);
    check(sgemm(handle, (int)m, (int)n, (int)k, a_there, b_there, c_there, NULL), "sgemm");
    check(cuMemcpy((uintptr_t)c, c_there, m * n * sizeof *c), "reading back");

    size_t wrong = 0;
    for (size_t row = 0; row < m; row++) {
        for (size_t depth = 0; depth < k; depth++)
            for (size_t column = 0; column < n; column++)
                c[row * n + column] -= a[row * k + depth] * b[depth * n + column];
        for (size_t column = 0; column < n; column++)
            wrong += c[row * n + column] != 0;
    }
    cuMemFree(a_there), cuMemFree(b_there), cuMemFree(c_there);
    free(a), free(b), free(c);
    return wrong;
}

int main(void)
{
    static const size_t SIZES[][3] = {
        {16, 4096, 512}, {64, 128, 4096}, {333, 1001, 77}, {2048, 1024, 64}, {1, 1, 1}};
    CUdevice device;
    CUcontext context;
    sgemm_handle handle;
    check(cuInit(0), "starting CUDA");
    check(cuDeviceGet(&device, 0), "finding a device");
    check(cuDevicePrimaryCtxRetain(&context, device), "making a context");
    check(cuCtxSetCurrent(context), "making it current");
    check(sgemm_open(&handle), "describing the device");

    int has_failed = 0;
    for (size_t i = 0; i < sizeof SIZES / sizeof *SIZES; i++) {
        const size_t *size = SIZES[i], wrong = count_wrong(&handle, size[0], size[1], size[2]);
        printf("m=%zu n=%zu k=%zu: %zu wrong\n", size[0], size[1], size[2], wrong);
        has_failed |= wrong != 0;
    }
    sgemm_close(&handle);
    cuDevicePrimaryCtxRelease(device);
    return has_failed;
}
