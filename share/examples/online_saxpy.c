/*
 * An OpenCL application whose saxpy is tuned while it works. Run it twice: it begins tuned.
 *
 *     cc online_saxpy.c $(pkg-config --cflags --libs ktune) -lOpenCL -o online_saxpy
 *     ./online_saxpy ../specs/saxpy.yaml 100000
 *
 * For CUDA, pass KTUNE_CUDA with a stream, and bind device pointers.
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <ktune.h>
#include <stdio.h>
#include <stdlib.h>

static void require(int holds, const char *doing, const char *cause)
{
    if (!holds) {
        fprintf(stderr, "%s failed: %s\n", doing, cause);
        exit(1);
    }
}

static void check(ktune_status status)
{
    require(status == KTUNE_OK || status == KTUNE_FINISHED, "ktune", ktune_error());
}

int main(int argc, char **argv)
{
    require(argc == 3 && atoi(argv[2]) > 0, "starting", "usage: online_saxpy SPEC N");
    size_t n = (size_t)atoi(argv[2]), bytes = n * sizeof(float), wrong = 0;
    float *values = malloc(bytes);
    require(values != NULL, "allocating", "out of memory");
    for (size_t i = 0; i < n; i++)
        values[i] = (float)(i % 100);

    cl_platform_id platform;
    cl_device_id device;
    require(!clGetPlatformIDs(1, &platform, NULL) &&
                !clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL),
            "OpenCL", "no device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values, NULL);
    cl_mem y = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values, NULL);

    ktune_tuner *tuner;
    ktune_online *saxpy;
    check(ktune_open(argv[1], &tuner));
    check(ktune_set(tuner, "n", argv[2]));
    check(ktune_option(tuner, "evaluations", "4"));
    check(ktune_option(tuner, "overhead", "50%"));
    check(ktune_online_open(tuner, KTUNE_OPENCL, queue, &saxpy));
    ktune_close(tuner);
    check(ktune_online_bind(saxpy, "x", x, bytes));
    check(ktune_online_bind(saxpy, "y", y, bytes));

    /* The application's own loop. It adds x and takes it away again, so y ends as it began. */
    unsigned long rounds = 0;
    for (; ktune_online_state(saxpy, NULL) == KTUNE_PENDING || !rounds; rounds++) {
        for (int sign = -1; sign <= 1; sign += 2) {
            float a = 3.0f * (float)sign;
            check(ktune_online_scalar(saxpy, "a", &a, sizeof a));
            check(ktune_online_launch(saxpy));
        }
        clFinish(queue);
    }
    clEnqueueReadBuffer(queue, y, CL_TRUE, 0, bytes, values, 0, NULL, NULL);
    for (size_t i = 0; i < n; i++)
        wrong += values[i] != (float)(i % 100);

    ktune_config *best;
    check(ktune_online_state(saxpy, &best));
    printf("BLOCK=%s ITEMS=%s, %.3g ms, after %lu calls; %zu wrong\n",
           ktune_config_text(best, "BLOCK"), ktune_config_text(best, "ITEMS"),
           ktune_config_number(best, "time_ms"), 2 * rounds, wrong);
    ktune_config_free(best);
    ktune_online_close(saxpy);
    clReleaseMemObject(x);
    clReleaseMemObject(y);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    free(values);
    return wrong != 0;
}
