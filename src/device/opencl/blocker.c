#include "device/opencl/blocker.h"

/* A xorshift never reaches 0, which no compiler can tell. */
static const char SOURCE[] = "__kernel void block(__global uint *never)\n"
                             "{\n"
                             "    uint state = get_global_id(0) + 1;\n"
                             "    for (int k = 0; k < 8000; k++) {\n"
                             "        state ^= state << 13;\n"
                             "        state ^= state >> 17;\n"
                             "        state ^= state << 5;\n"
                             "    }\n"
                             "    if (state == 0)\n"
                             "        *never = 1;\n"
                             "}\n";

cl_kernel opencl_blocker_create(const struct opencl_context *context)
{
    const struct opencl_api *api = &context->api;
    const char *source = SOURCE;
    cl_program program = api->clCreateProgramWithSource(context->handle, 1, &source, NULL, NULL);
    if (!program)
        return NULL;
    cl_kernel kernel = NULL;
    if (api->clBuildProgram(program, 1, &context->device, "", NULL, NULL) == CL_SUCCESS)
        kernel = api->clCreateKernel(program, "block", NULL);
    api->clReleaseProgram(program);
    cl_mem none = NULL;
    if (kernel)
        api->clSetKernelArg(kernel, 0, sizeof none, &none);
    return kernel;
}

cl_event opencl_blocker_enqueue(const struct opencl_context *context, cl_kernel blocker,
                                cl_command_queue queue, cl_event gate)
{
    size_t one = 1;
    cl_event event;
    cl_int status =
        context->api.clEnqueueNDRangeKernel(queue, blocker, 1, NULL, &one, &one, 1, &gate, &event);
    return status == CL_SUCCESS ? event : NULL;
}
