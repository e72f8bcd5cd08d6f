/*
 * What a tuned ktune_online_launch() costs the host, beside the driver's own launch of a kernel
 * with the same parameters: bench_call cuda|opencl. It needs no files, and leaves none.
 */
#include <ktune.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/stats.h"
#ifdef HAVE_CUDA
#include "device/cuda/driver.h"
#endif
#ifdef HAVE_OPENCL
#include "device/opencl/api.h"
#endif

/* A batch is short enough for a driver to queue it without waiting. */
enum { BATCH = 200, ROUNDS = 300, THREADS = 32, BYTES = 4 * THREADS };

static const char SPEC[] =
    "parameters: {BLOCK: [32]}\n"
    "arguments:\n"
    "  y: {type: float, size: 32, fill: 0}\n"
    "  x: {type: float, size: 32, fill: 0}\n"
    "  a: {type: float, value: 1}\n"
    "kernels:\n"
    "  idle: {source: {cuda: idle.cu, opencl: idle.cl}, block: BLOCK, threads: 32}\n"
    "validators: []\n";
static const char CUDA_SOURCE[] = "__global__ void idle(float *y, float *x, float a) {}\n";
static const char OPENCL_SOURCE[] =
    "__kernel void idle(__global float *y, __global float *x, float a) {}\n";

struct application {
    ktune_api api;
    void *queue, *y, *x, *kernel;
    bool (*launch)(struct application *application);
    void (*finish)(struct application *application);
};

static void require(bool holds, const char *cause)
{
    if (!holds) {
        fprintf(stderr, "bench_call: %s\n", cause);
        exit(1);
    }
}

#ifdef HAVE_CUDA
static struct cuda_driver cuda;

static bool launch_on_cuda(struct application *application)
{
    void *parameters[] = {&application->y, &application->x, &(float){1}};
    CUlaunchConfig config = {1, 1, 1, THREADS, 1, 1, .hStream = application->queue};
    return cuda.cuLaunchKernelEx(&config, application->kernel, parameters, NULL) == CUDA_SUCCESS;
}

static void finish_on_cuda(struct application *application)
{
    cuda.cuStreamSynchronize(application->queue);
}

static struct application open_cuda(void)
{
    static const char PTX[] =
        ".version 6.0\n.target sm_50\n.address_size 64\n"
        ".visible .entry idle(.param .u64 y, .param .u64 x, .param .f32 a) { ret; }\n";
    struct error error;
    CUdevice device;
    CUcontext context;
    CUstream stream = NULL;
    CUmodule module;
    CUfunction function = NULL;
    CUdeviceptr y = 0, x = 0;
    require(cuda_driver_load(&cuda, &error), error.message);
    require(!cuda.cuDeviceGet(&device, 0) && !cuda.cuDevicePrimaryCtxRetain(&context, device) &&
                !cuda.cuCtxSetCurrent(context) &&
                !cuda.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING) &&
                !cuda.cuMemAlloc(&y, BYTES) && !cuda.cuMemAlloc(&x, BYTES) &&
                !cuda.cuModuleLoadData(&module, PTX) &&
                !cuda.cuModuleGetFunction(&function, module, "idle"),
            "cannot set CUDA up");
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): as the runtime API has device addresses */
    return (struct application){KTUNE_CUDA, stream,         (void *)y,     (void *)x,
                                function,   launch_on_cuda, finish_on_cuda};
}
#endif

#ifdef HAVE_OPENCL
static struct opencl_api opencl;

/* The arguments are set only once, which is the least that an application can do. */
static bool launch_on_opencl(struct application *application)
{
    size_t threads = THREADS;
    return !opencl.clEnqueueNDRangeKernel(application->queue, application->kernel, 1, NULL,
                                          &threads, &threads, 0, NULL, NULL);
}

static void finish_on_opencl(struct application *application)
{
    opencl.clFinish(application->queue);
}

static struct application open_opencl(void)
{
    struct error error;
    cl_platform_id platform;
    cl_device_id device = NULL;
    require(opencl_api_load(&opencl, &error), error.message);
    require(!opencl.clGetPlatformIDs(1, &platform, NULL) &&
                !opencl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL),
            "no OpenCL device");
    cl_context context = opencl.clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_mem y = opencl.clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
    cl_mem x = opencl.clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
    cl_program program =
        opencl.clCreateProgramWithSource(context, 1, &(const char *){OPENCL_SOURCE}, NULL, NULL);
    require(!opencl.clBuildProgram(program, 0, NULL, "", NULL, NULL), "cannot build the kernel");
    cl_kernel kernel = opencl.clCreateKernel(program, "idle", NULL);
    opencl.clSetKernelArg(kernel, 0, sizeof y, &y);
    opencl.clSetKernelArg(kernel, 1, sizeof x, &x);
    opencl.clSetKernelArg(kernel, 2, sizeof(float), &(float){1});
    return (struct application){KTUNE_OPENCL,
                                opencl.clCreateCommandQueue(context, device, 0, NULL),
                                y,
                                x,
                                kernel,
                                launch_on_opencl,
                                finish_on_opencl};
}
#endif

static ktune_online *tune(const struct application *application)
{
    struct error error;
    ktune_tuner *tuner;
    ktune_online *online = NULL;
    require(file_write("idle.yaml", SPEC, strlen(SPEC), &error) &&
                file_write("idle.cu", CUDA_SOURCE, strlen(CUDA_SOURCE), &error) &&
                file_write("idle.cl", OPENCL_SOURCE, strlen(OPENCL_SOURCE), &error),
            error.message);
    require(!ktune_open("idle.yaml", &tuner) && !ktune_option(tuner, "overhead", "100%") &&
                !ktune_online_open(tuner, application->api, application->queue, &online) &&
                !ktune_online_bind(online, "y", application->y, BYTES) &&
                !ktune_online_bind(online, "x", application->x, BYTES),
            ktune_error());
    ktune_close(tuner);
    while (ktune_online_state(online, NULL) == KTUNE_PENDING)
        require(!ktune_online_launch(online), ktune_error());
    require(ktune_online_state(online, NULL) == KTUNE_FINISHED, ktune_error());
    return online;
}

/* Microseconds for a call; by the driver alone if `online` is NULL. */
static double time_batch(struct application *application, ktune_online *online)
{
    application->finish(application);
    bool ok = true;
    double start = clock_seconds();
    for (int k = 0; k < BATCH; k++)
        ok &= online ? !ktune_online_launch(online) : application->launch(application);
    double seconds = clock_seconds() - start;
    require(ok, "a launch failed");
    return 1e6 * seconds / BATCH;
}

int main(int argc, char **argv)
{
    struct application application = {0};
#ifdef HAVE_CUDA
    if (argc == 2 && strcmp(argv[1], "cuda") == 0)
        application = open_cuda();
#endif
#ifdef HAVE_OPENCL
    if (argc == 2 && strcmp(argv[1], "opencl") == 0)
        application = open_opencl();
#endif
    require(argc == 2 && argv[1] && application.launch,
            "name a back end that is built: cuda or opencl");
    char folder[] = "/tmp/ktune-bench-XXXXXX";
    require(mkdtemp(folder) && chdir(folder) == 0, "cannot make a folder");
    ktune_online *online = tune(&application);
    double direct[ROUNDS], tuned[ROUNDS], added[ROUNDS];
    for (int k = 0; k < ROUNDS; k++) {
        direct[k] = time_batch(&application, NULL);
        tuned[k] = time_batch(&application, online);
        added[k] = tuned[k] - direct[k];
    }
    struct estimate more = stats_estimate(added, ROUNDS);
    printf("driver alone %.2f us, through libktune %.2f us; added %.2f us (%.2f to %.2f)\n",
           stats_estimate(direct, ROUNDS).median, stats_estimate(tuned, ROUNDS).median, more.median,
           more.low, more.high);
    ktune_online_close(online);
    folder_remove(folder);
    return 0;
}
