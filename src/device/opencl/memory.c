#include <stdlib.h>
#include <string.h>

#include "device/opencl/device.h"

/* More than the arguments of one launch, so that none is evicted while it is being set up. */
enum { PART_LIMIT = 512 };

static cl_int create_storage(const struct opencl_context *context, struct buffer *buffer,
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
    const struct opencl_context *context = &device->context;
    if (memory == MEMORY_UNIFIED && !(context->info.features & FEATURE_UNIFIED_MEMORY)) {
        error_format(error, ERROR_REFUSED, "this device has no unified memory");
        return NULL;
    }
    struct buffer *buffer = xcalloc(1, sizeof *buffer);
    buffer->size = size ? size : 1;
    /* Drivers allocate at first use, so use it now: running out must fail this call. */
    struct view first_byte = {.buffer = buffer, .size = 1};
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
    const struct opencl_context *context = &device->context;
    if (!buffer)
        return;
    for (size_t k = 0; k < buffer->part_count; k++)
        context->api.clReleaseMemObject(buffer->parts[k].handle);
    if (buffer->image)
        context->api.clReleaseMemObject(buffer->image);
    if (buffer->handle)
        context->api.clReleaseMemObject(buffer->handle);
    if (buffer->unified)
        context->api.clSVMFree(context->handle, buffer->unified);
    free(buffer->parts);
    free(buffer);
}

cl_int opencl_view_handle(const struct opencl_context *context, struct view view, cl_mem *handle)
{
    struct buffer *buffer = view.buffer;
    cl_buffer_region region = {view.offset, view.size + view.slack};
    *handle = region.size ? buffer->handle : NULL;
    if (region.size == 0 || region.size == buffer->size)
        return CL_SUCCESS;
    size_t k = 0;
    while (k < buffer->part_count && memcmp(&buffer->parts[k].region, &region, sizeof region) != 0)
        k++;
    cl_int status = CL_SUCCESS;
    *handle = k < buffer->part_count
                  ? buffer->parts[k].handle
                  : context->api.clCreateSubBuffer(buffer->handle, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                                   &region, &status);
    if (status != CL_SUCCESS)
        return status;
    if (k == PART_LIMIT)
        context->api.clReleaseMemObject(buffer->parts[--k].handle);
    else if (k == buffer->part_count)
        buffer->parts = array_grow(buffer->parts, buffer->part_count++, sizeof *buffer->parts);
    memmove(buffer->parts + 1, buffer->parts, k * sizeof *buffer->parts);
    buffer->parts[0] = (struct sub_buffer){region, *handle};
    return CL_SUCCESS;
}

/* From `source` if there is one, and else to `destination`. No span counts it. */
static bool transfer(struct device *device, struct view view, const void *source, void *destination,
                     struct error *error)
{
    const struct opencl_api *api = &device->context.api;
    struct opencl_command command;
    if (!opencl_queues_drain(device, error))
        return false;
    if (view.size == 0)
        return true;
    if (!opencl_command_begin(device, 0, &command, error))
        return false;
    command.event = NULL;
    cl_mem handle = view.buffer->handle;
    cl_int status = source ? api->clEnqueueWriteBuffer(command.queue, handle, CL_TRUE, view.offset,
                                                       view.size, source, 0, NULL, NULL)
                           : api->clEnqueueReadBuffer(command.queue, handle, CL_TRUE, view.offset,
                                                      view.size, destination, 0, NULL, NULL);
    return opencl_command_end(device, &command, status, "transfer data", error) &&
           opencl_queues_drain(device, error);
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
    struct opencl_command command;
    if (to.size == 0)
        return true;
    if (!opencl_command_begin(device, queue, &command, error))
        return false;
    cl_int status = device->context.api.clEnqueueFillBuffer(
        command.queue, to.buffer->handle, &word, sizeof word, to.offset, to.size,
        command.wait_count, command.wait_list, command.event);
    return opencl_command_end(device, &command, status, "fill a buffer", error);
}

bool opencl_copy(struct device *device, unsigned queue, struct view from, struct view to,
                 struct error *error)
{
    struct opencl_command command;
    if (from.size == 0)
        return true;
    if (!opencl_command_begin(device, queue, &command, error))
        return false;
    cl_int status = device->context.api.clEnqueueCopyBuffer(
        command.queue, from.buffer->handle, to.buffer->handle, from.offset, to.offset, from.size,
        command.wait_count, command.wait_list, command.event);
    return opencl_command_end(device, &command, status, "copy a buffer", error);
}
