#include <stdlib.h>

#include "device/opencl/device.h"

/* More than the arguments of one launch, so that none is evicted while it is being set up. */
enum { PART_LIMIT = 512 };

struct part {
    cl_buffer_region region;
    cl_mem handle;
    uint64_t last_use;
};

struct opencl_buffer {
    cl_mem handle;
    size_t size;
    void *unified; /* the storage behind `handle`, for MEMORY_UNIFIED */
    struct part *parts;
    size_t part_count;
    uint64_t uses;
};

static struct opencl_buffer *buffer_of(struct view view)
{
    return (struct opencl_buffer *)view.buffer;
}

static cl_int create_storage(const struct opencl_context *context, struct opencl_buffer *buffer,
                             enum memory memory)
{
    cl_mem_flags flags = CL_MEM_READ_WRITE;
    if (memory == MEMORY_HOST)
        flags |= CL_MEM_ALLOC_HOST_PTR;
    if (memory == MEMORY_UNIFIED) {
        buffer->unified = context->api.clSVMAlloc(context->handle, flags, buffer->size, 0);
        if (!buffer->unified)
            return CL_MEM_OBJECT_ALLOCATION_FAILURE;
        flags |= CL_MEM_USE_HOST_PTR;
    }
    cl_int status;
    buffer->handle =
        context->api.clCreateBuffer(context->handle, flags, buffer->size, buffer->unified, &status);
    return status;
}

struct buffer *opencl_allocate(struct device *device, size_t size, enum memory memory,
                               struct error *error)
{
    const struct opencl_context *context = &opencl_device(device)->context;
    if (memory == MEMORY_UNIFIED && !(context->info.features & FEATURE_UNIFIED_MEMORY)) {
        error_format(error, ERROR_REFUSED, "this device has no unified memory");
        return NULL;
    }
    struct opencl_buffer *buffer = xcalloc(1, sizeof *buffer);
    buffer->size = size ? size : 1;
    /* Drivers allocate at first use, so use it now: running out must fail this call. */
    struct view first_byte = {.buffer = (struct buffer *)buffer, .size = 1};
    cl_int status = size > context->info.max_buffer ? CL_INVALID_BUFFER_SIZE
                                                    : create_storage(context, buffer, memory);
    if (opencl_check(status, ERROR_REFUSED, "allocate it", error) &&
        opencl_upload(device, first_byte, "", error))
        return first_byte.buffer;
    error_format_prefix(error, "a buffer of %zu bytes: ", size);
    opencl_free_buffer(device, first_byte.buffer);
    return NULL;
}

void opencl_free_buffer(struct device *device, struct buffer *buffer)
{
    const struct opencl_context *context = &opencl_device(device)->context;
    struct opencl_buffer *own = (struct opencl_buffer *)buffer;
    if (!own)
        return;
    for (size_t k = 0; k < own->part_count; k++)
        context->api.clReleaseMemObject(own->parts[k].handle);
    if (own->handle)
        context->api.clReleaseMemObject(own->handle);
    if (own->unified)
        context->api.clSVMFree(context->handle, own->unified);
    free(own->parts);
    free(own);
}

struct buffer *opencl_create_alias(size_t size)
{
    return xmemdup(&(struct opencl_buffer){.size = size}, sizeof(struct opencl_buffer));
}

void opencl_point_alias(struct buffer *alias, void *memory)
{
    ((struct opencl_buffer *)alias)->handle = memory;
}

static void keep_part(const struct opencl_context *context, struct opencl_buffer *buffer,
                      struct part part)
{
    if (buffer->part_count < PART_LIMIT) {
        ARRAY_PUSH(buffer->parts, buffer->part_count, part);
        return;
    }
    struct part *oldest = buffer->parts;
    for (size_t k = 1; k < buffer->part_count; k++)
        if (buffer->parts[k].last_use < oldest->last_use)
            oldest = &buffer->parts[k];
    context->api.clReleaseMemObject(oldest->handle);
    *oldest = part;
}

cl_int opencl_view_handle(const struct opencl_context *context, struct view view, cl_mem *handle)
{
    struct opencl_buffer *buffer = buffer_of(view);
    cl_buffer_region region = {view.offset, view.size + view.slack};
    *handle = region.size ? buffer->handle : NULL;
    if (region.size == 0 || region.size == buffer->size)
        return CL_SUCCESS;
    for (size_t k = 0; k < buffer->part_count; k++) {
        struct part *part = &buffer->parts[k];
        if (part->region.origin == region.origin && part->region.size == region.size) {
            part->last_use = ++buffer->uses;
            *handle = part->handle;
            return CL_SUCCESS;
        }
    }
    cl_int status;
    *handle = context->api.clCreateSubBuffer(buffer->handle, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                             &region, &status);
    if (status == CL_SUCCESS)
        keep_part(context, buffer, (struct part){region, *handle, ++buffer->uses});
    return status;
}

/* From `source` if there is one, and else to `destination`. No span counts it. */
static bool transfer(struct device *device, struct view view, const void *source, void *destination,
                     struct error *error)
{
    const struct opencl_api *api = &opencl_device(device)->context.api;
    struct opencl_queues *queues = &opencl_device(device)->queues;
    struct opencl_command command;
    if (!opencl_queues_drain(queues, error))
        return false;
    if (view.size == 0)
        return true;
    if (!opencl_command_begin(queues, 0, &command, error))
        return false;
    command.event = NULL;
    cl_mem handle = buffer_of(view)->handle;
    cl_int status = source ? api->clEnqueueWriteBuffer(command.queue, handle, CL_TRUE, view.offset,
                                                       view.size, source, 0, NULL, NULL)
                           : api->clEnqueueReadBuffer(command.queue, handle, CL_TRUE, view.offset,
                                                      view.size, destination, 0, NULL, NULL);
    return opencl_command_end(queues, &command, status, "transfer data", error) &&
           opencl_queues_drain(queues, error);
}

bool opencl_upload(struct device *device, struct view to, const void *bytes, struct error *error)
{
    return transfer(device, to, bytes, NULL, error);
}

bool opencl_download(struct device *device, struct view from, void *bytes, struct error *error)
{
    return transfer(device, from, NULL, bytes, error);
}

bool opencl_fill(struct device *device, unsigned queue, struct view to, uint32_t word,
                 struct error *error)
{
    struct opencl_device *own = opencl_device(device);
    struct opencl_command command;
    if (to.size == 0)
        return true;
    if (!opencl_command_begin(&own->queues, queue, &command, error))
        return false;
    cl_int status = own->context.api.clEnqueueFillBuffer(
        command.queue, buffer_of(to)->handle, &word, sizeof word, to.offset, to.size,
        command.wait_count, command.wait_list, command.event);
    return opencl_command_end(&own->queues, &command, status, "fill a buffer", error);
}

bool opencl_copy(struct device *device, unsigned queue, struct view from, struct view to,
                 struct error *error)
{
    struct opencl_device *own = opencl_device(device);
    struct opencl_command command;
    if (from.size == 0)
        return true;
    if (!opencl_command_begin(&own->queues, queue, &command, error))
        return false;
    cl_int status = own->context.api.clEnqueueCopyBuffer(
        command.queue, buffer_of(from)->handle, buffer_of(to)->handle, from.offset, to.offset,
        from.size, command.wait_count, command.wait_list, command.event);
    return opencl_command_end(&own->queues, &command, status, "copy a buffer", error);
}
