#include "device/opencl/device.h"

/* Sets the context's handle and device to the queue's. */
static bool ask_queue(struct opencl_context *context, cl_command_queue queue, struct error *error)
{
    const struct opencl_api *api = &context->api;
    cl_command_queue_properties properties = 0;
    cl_int status = queue ? api->clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES,
                                                       sizeof properties, &properties, NULL)
                          : CL_INVALID_COMMAND_QUEUE;
    if (status != CL_SUCCESS)
        return error_set(error, ERROR_INPUT, "that is not an OpenCL queue");
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return error_set(error, ERROR_INPUT, "the OpenCL queue must run its commands in order");
    api->clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context->handle, &context->handle,
                               NULL);
    api->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof context->device, &context->device,
                               NULL);
    return true;
}

static bool find_context(struct opencl_context *context, cl_command_queue queue,
                         struct error *error)
{
    return opencl_api_load(&context->api, error) && ask_queue(context, queue, error) &&
           opencl_context_describe(context, error);
}

static bool identify(void *queue, struct device_info *info, struct error *error)
{
    struct opencl_context context = {0};
    if (!find_context(&context, queue, error))
        return false;
    *info = context.info;
    return true;
}

static struct device *open_borrowed(const struct device_info *info, void *queue,
                                    struct error *error)
{
    struct device device = {.borrowed = queue, .queues[0].handle = queue};
    if (!find_context(&device.context, queue, error))
        return NULL;
    device.context.info = *info;
    device.context.api.clRetainContext(device.context.handle);
    device.context.api.clRetainCommandQueue(queue);
    return xmemdup(&device, sizeof device);
}

/* The application may have queued anything since. */
static bool enter(struct device *device, struct error *error)
{
    (void)error;
    device->queues[0].busy = true;
    return true;
}

static void leave(struct device *device)
{
    (void)device;
}

static bool is_captured(struct device *device)
{
    (void)device;
    return false;
}

static void step_aside(struct device *device, bool aside)
{
    if (!aside)
        device->substitute = device->queues[0].handle;
    device->queues[0].handle = aside ? device->substitute : device->borrowed;
}

static bool change_queue(struct device *device, void *queue, struct error *error)
{
    struct opencl_context other = device->context;
    if (!ask_queue(&other, queue, error))
        return false;
    if (other.handle != device->context.handle || other.device != device->context.device)
        return error_set(error, ERROR_INPUT, "that is not a queue of the same context and device");
    other.api.clRetainCommandQueue(queue);
    other.api.clReleaseCommandQueue(device->borrowed);
    device->borrowed = device->queues[0].handle = queue;
    return true;
}

static bool locate_memory(struct device *device, struct lent_memory *memory, size_t size,
                          struct error *error)
{
    const struct opencl_context *context = &device->context;
    const struct opencl_api *api = &context->api;
    cl_context owner = NULL;
    cl_mem handle = memory->handle, parent = NULL;
    size_t real_size = 0, offset = 0;
    api->clGetMemObjectInfo(handle, CL_MEM_CONTEXT, sizeof owner, &owner, NULL);
    api->clGetMemObjectInfo(handle, CL_MEM_SIZE, sizeof real_size, &real_size, NULL);
    api->clGetMemObjectInfo(handle, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent, NULL);
    api->clGetMemObjectInfo(handle, CL_MEM_OFFSET, sizeof offset, &offset, NULL);
    *memory = (struct lent_memory){handle, parent ? parent : handle, offset};
    if (owner != context->handle)
        return error_set(error, ERROR_INPUT, "it is not a buffer of the queue's context");
    return real_size >= size ||
           error_set(error, ERROR_INPUT, "it has %zu bytes, not %zu", real_size, size);
}

static struct buffer *create_alias(size_t size)
{
    return xmemdup(&(struct buffer){.size = size}, sizeof(struct buffer));
}

static void point_alias(struct buffer *alias, void *memory)
{
    alias->handle = memory;
}

const struct borrowing opencl_borrowing = {
    .backend = &opencl_backend,
    .identify = identify,
    .open = open_borrowed,
    .enter = enter,
    .leave = leave,
    .is_captured = is_captured,
    .step_aside = step_aside,
    .change_queue = change_queue,
    .locate_memory = locate_memory,
    .create_alias = create_alias,
    .point_alias = point_alias,
};
