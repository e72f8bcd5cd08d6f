/* Launches saxpy on OpenCL from the binary in an exported header. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>

#include "tuned.h"

#define CHECK(call) ((call) ? (fprintf(stderr, "%s failed\n", #call), exit(1)) : (void)0)

int main(void)
{
    enum { COUNT = 5001 };
    cl_platform_id platforms[8];
    cl_uint platform_count;
    cl_device_id device = NULL;
    char name[256];
    const ktune_device here = {name, NULL, NULL, "opencl"};
    const saxpy_problem problem = {COUNT};
    saxpy_choice choice = {0};
    CHECK(clGetPlatformIDs(8, platforms, &platform_count));
    for (cl_uint k = 0; !choice.winner && k < platform_count; k++)
        if (!clGetDeviceIDs(platforms[k], CL_DEVICE_TYPE_ALL, 1, &device, NULL) &&
            !clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL))
            saxpy_pick(&here, &problem, &choice);
    CHECK(!choice.winner);

    const ktune_binary *binary = &choice.winner->binaries[0];
    const unsigned char *code = binary->code;
    cl_int status;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    cl_program program =
        clCreateProgramWithBinary(context, 1, &device, &binary->size, &code, NULL, &status);
    CHECK(status);
    CHECK(clBuildProgram(program, 1, &device, binary->options, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, binary->entry, &status);
    CHECK(status);

    float a = 2, values[COUNT];
    int n = COUNT, wrong = 0;
    for (int i = 0; i < n; i++)
        values[i] = (float)i;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &status);
    cl_mem y = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &status);
    CHECK(clSetKernelArg(kernel, 0, sizeof y, &y));
    CHECK(clSetKernelArg(kernel, 1, sizeof x, &x));
    CHECK(clSetKernelArg(kernel, 2, sizeof a, &a));
    CHECK(clSetKernelArg(kernel, 3, sizeof n, &n));
    const size_t threads = choice.launches->threads[0], block = choice.launches->block[0];
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &threads, &block, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(queue, y, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    for (int i = 0; i < n; i++)
        wrong += values[i] != (float)(3 * i);
    printf("%d of %d wrong\n", wrong, n);
    return 0;
}
