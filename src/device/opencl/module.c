/* Loads programs and launches their kernels. */
#include <stdlib.h>

#include "device/opencl/device.h"
#include "device/package.h"

struct opencl_kernel {
    struct kernel kernel;
    cl_kernel handle; /* NULL until it is asked for */
    uint64_t preferred_multiple;
};

struct module {
    struct arena arena;
    struct package package;
    cl_program handle;
    struct opencl_kernel *kernels; /* one for each entry */
};

static cl_int build_from_binary(const struct opencl_context *context, struct module *module)
{
    const unsigned char *code = module->package.code;
    cl_int status;
    module->handle = context->api.clCreateProgramWithBinary(
        context->handle, 1, &context->device, &module->package.code_size, &code, NULL, &status);
    if (status != CL_SUCCESS)
        return status;
    return context->api.clBuildProgram(module->handle, 1, &context->device, module->package.options,
                                       NULL, NULL);
}

struct module *opencl_load(struct device *device, const void *binary, size_t size,
                           struct error *error)
{
    struct module *module = xcalloc(1, sizeof *module);
    if (!opencl_queues_drain(device, error) ||
        !package_read(&module->arena, binary, size, &module->package, error) ||
        !opencl_check(build_from_binary(&device->context, module), ERROR_REFUSED,
                      "load the program", error)) {
        opencl_unload(device, module);
        return NULL;
    }
    module->kernels =
        arena_alloc(&module->arena, module->package.entry_count, sizeof *module->kernels);
    return module;
}

void opencl_unload(struct device *device, struct module *module)
{
    const struct opencl_api *api = &device->context.api;
    if (!module)
        return;
    for (size_t k = 0; module->kernels && k < module->package.entry_count; k++)
        if (module->kernels[k].handle)
            api->clReleaseKernel(module->kernels[k].handle);
    if (module->handle)
        api->clReleaseProgram(module->handle);
    arena_release(&module->arena);
    free(module);
}

/* NVIDIA reports a limit of 256 threads for every kernel. The real one follows from registers. */
static uint64_t nvidia_max_block(const struct device_info *info, int64_t registers)
{
    enum { REGISTER_FILE = 65536, REGISTER_STEP = 8, THREAD_STEP = 128 };
    if (registers <= 0)
        return info->max_block;
    uint64_t held = (uint64_t)(registers + REGISTER_STEP - 1) / REGISTER_STEP * REGISTER_STEP;
    uint64_t threads = REGISTER_FILE / held / THREAD_STEP * THREAD_STEP;
    return threads < info->max_block ? threads : info->max_block;
}

static void query_kernel(const struct opencl_context *context, cl_kernel kernel,
                         cl_kernel_work_group_info what, void *answer, size_t size)
{
    context->api.clGetKernelWorkGroupInfo(kernel, context->device, what, size, answer, NULL);
}

static void describe_kernel(const struct opencl_context *context, struct opencl_kernel *own)
{
    size_t max_block = context->info.max_block, multiple = 1, required[3] = {0};
    cl_ulong local = 0;
    query_kernel(context, own->handle, CL_KERNEL_WORK_GROUP_SIZE, &max_block, sizeof max_block);
    query_kernel(context, own->handle, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, &multiple,
                 sizeof multiple);
    query_kernel(context, own->handle, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, required,
                 sizeof required);
    query_kernel(context, own->handle, CL_KERNEL_LOCAL_MEM_SIZE, &local, sizeof local);
    struct kernel *kernel = &own->kernel;
    kernel->max_block =
        context->is_nvidia ? nvidia_max_block(&context->info, kernel->registers) : max_block;
    /* NVIDIA counts one byte for a kernel that has none. */
    kernel->shared_memory = context->is_nvidia && local == 1 ? 0 : (int64_t)local;
    for (int axis = 0; axis < 3; axis++)
        kernel->required_block[axis] = required[axis];
    own->preferred_multiple = multiple ? multiple : 1;
}

struct kernel *opencl_find_kernel(struct device *device, struct module *module, const char *entry,
                                  const struct kernel_variant *variant, struct error *error)
{
    (void)variant;
    const struct opencl_context *context = &device->context;
    size_t index;
    if (!package_find_entry(&module->package, entry, &index, error))
        return NULL;
    struct opencl_kernel *kernel = &module->kernels[index];
    if (!kernel->handle) {
        cl_int status;
        kernel->handle = context->api.clCreateKernel(module->handle, entry, &status);
        if (!opencl_check(status, ERROR_REFUSED, "create the kernel", error))
            return NULL;
        kernel->kernel = module->package.entries[index].kernel;
        describe_kernel(context, kernel);
    }
    return &kernel->kernel;
}

/* OpenCL tells nothing of occupancy. Past 256 threads, blocks only pack worse. */
uint64_t opencl_best_block(struct device *device, struct kernel *kernel, uint64_t shared_memory)
{
    (void)device;
    (void)shared_memory;
    const uint64_t *required = kernel->required_block;
    if (required[0])
        return required[0] * required[1] * required[2];
    uint64_t multiple = ((struct opencl_kernel *)kernel)->preferred_multiple;
    uint64_t threads = kernel->max_block < 256 ? kernel->max_block : 256;
    return threads < multiple ? threads : threads / multiple * multiple;
}

static cl_int set_argument(struct device *device, cl_kernel kernel, cl_uint index,
                           const struct launch_argument *argument)
{
    const struct opencl_context *context = &device->context;
    if (argument->kind == LAUNCH_IMAGE)
        return context->api.clSetKernelArg(kernel, index, sizeof(cl_mem),
                                           &argument->view.buffer->image);
    if (argument->kind == LAUNCH_SAMPLER) {
        cl_sampler sampler;
        cl_int status = opencl_sampler_handle(device, argument->sampler, &sampler);
        return status != CL_SUCCESS
                   ? status
                   : context->api.clSetKernelArg(kernel, index, sizeof(cl_sampler), &sampler);
    }
    if (argument->kind == LAUNCH_TENSOR_MAP)
        return CL_INVALID_ARG_VALUE;
    if (argument->kind == LAUNCH_SCALAR)
        return context->api.clSetKernelArg(kernel, index, argument->size, argument->bytes);
    if (argument->kind == LAUNCH_LOCAL)
        return context->api.clSetKernelArg(kernel, index, argument->size ? argument->size : 1,
                                           NULL);
    struct view view = argument->view;
    /* The slack would count against the limit on constant memory, which nothing can write. */
    if (argument->memory == MEMORY_CONSTANT)
        view.slack = 0;
    cl_mem handle;
    cl_int status = opencl_view_handle(context, view, &handle);
    return status != CL_SUCCESS
               ? status
               : context->api.clSetKernelArg(kernel, index, sizeof handle, &handle);
}

bool opencl_launch(struct device *device, unsigned queue, const struct launch *launch,
                   struct error *error)
{
    cl_kernel kernel = ((struct opencl_kernel *)launch->kernel)->handle;
    for (cl_uint k = 0; k < launch->argument_count; k++) {
        const struct launch_argument *argument = &launch->arguments[k];
        if (!opencl_check(set_argument(device, kernel, k, argument), ERROR_REFUSED, "pass it",
                          error))
            return error_prefix(error, "argument %s of %s: ", argument->name, launch->kernel->name);
    }
    size_t local[3], global[3];
    cl_uint dimensions = 1;
    for (cl_uint axis = 0; axis < 3; axis++) {
        local[axis] = launch->block[axis];
        global[axis] = launch->block[axis] * launch->grid[axis];
        if (axis < launch->dimensions || global[axis] > 1)
            dimensions = axis + 1;
    }
    struct opencl_command command;
    if (!opencl_command_begin(device, queue, &command, error))
        return false;
    cl_int status = device->context.api.clEnqueueNDRangeKernel(
        command.queue, kernel, dimensions, NULL, global, local, command.wait_count,
        command.wait_list, command.event);
    return opencl_command_end(device, &command, status, "launch the kernel", error);
}
