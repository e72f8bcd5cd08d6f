/*
 * Launches saxpy on OpenCL as ktune has tuned it, at any size, without ktune:
 *
 *     ktune specs/saxpy.yaml --backend opencl
 *     ktune export specs/saxpy.yaml -o tuned.h
 *     cc -I. share/examples/launch_tuned.c -lOpenCL -o launch_tuned
 *     ./launch_tuned kernels/saxpy.cl 1000003
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#include "tuned.h"

static void check(cl_int status, const char *doing)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s failed: %d\n", doing, status);
        exit(1);
    }
}

static cl_kernel build(cl_context context, const char *path, const ktune_launch *launch)
{
    static char source[1 << 16];
    FILE *file = fopen(path, "r");
    check(!file || !fread(source, 1, sizeof source - 1, file), "reading the source");
    fclose(file);
    cl_int status;
    const char *texts[] = {launch->defines, source};
    cl_program program = clCreateProgramWithSource(context, 2, texts, NULL, &status);
    check(clBuildProgram(program, 0, NULL, launch->options, NULL, NULL), "building");
    cl_kernel kernel = clCreateKernel(program, launch->entry, &status);
    check(status, "finding the kernel");
    return kernel;
}

int main(int argc, char **argv)
{
    check(argc != 3, "usage: launch_tuned SOURCE N; reading the arguments");
    int n = atoi(argv[2]), wrong = 0;
    cl_platform_id platform;
    cl_device_id device;
    char name[256];
    check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "naming the device");

    ktune_device here = {.name = name, .backend = "opencl"};
    saxpy_problem problem = {.n = n};
    saxpy_choice choice;
    ktune_match match = saxpy_pick(&here, &problem, &choice);
    check(!choice.winner, "picking a configuration");
    const ktune_launch *launch = &choice.launches[0];

    size_t bytes = sizeof(float) * (size_t)n;
    float a = 2, *values = malloc(bytes);
    check(!values, "allocating");
    for (int i = 0; i < n; i++)
        values[i] = (float)(i % 100);
    cl_int status;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values, &status);
    cl_mem y = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values, &status);
    cl_kernel kernel = build(context, argv[1], launch);
    clSetKernelArg(kernel, 0, sizeof y, &y);
    clSetKernelArg(kernel, 1, sizeof x, &x);
    clSetKernelArg(kernel, 2, sizeof a, &a);
    clSetKernelArg(kernel, 3, sizeof n, &n);
    size_t threads = launch->threads[0], block = launch->block[0];
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &threads, &block, 0, NULL, NULL),
          "launching");
    check(clEnqueueReadBuffer(queue, y, CL_TRUE, 0, bytes, values, 0, NULL, NULL), "reading back");

    for (int i = 0; i < n; i++)
        wrong += values[i] != (float)(3 * (i % 100));
    printf("%s match, tuned for n=%lld: BLOCK=%lld ITEMS=%lld; %d of %d wrong\n",
           match == KTUNE_EXACT      ? "exact"
           : match == KTUNE_NO_MATCH ? "no"
                                     : "nearest",
           choice.winner->problem.n, choice.winner->config.BLOCK, choice.winner->config.ITEMS,
           wrong, n);
    free(values);
    return wrong != 0;
}
