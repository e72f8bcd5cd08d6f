#include <stdio.h>
#include <stdlib.h>

#include "device/cuda/device.h"

static CUresult create_storage(const struct cuda_driver *driver, struct buffer *buffer, size_t size,
                               enum memory memory)
{
    if (memory == MEMORY_HOST) {
        CUresult result = driver->cuMemHostAlloc(&buffer->host, size, CU_MEMHOSTALLOC_DEVICEMAP);
        return result ? result
                      : driver->cuMemHostGetDevicePointer(&buffer->address, buffer->host, 0);
    }
    if (memory != MEMORY_UNIFIED)
        return driver->cuMemAlloc(&buffer->address, size);
    /* The driver would grant more than there is, and can then hang the whole device. */
    size_t available = 0, total = 0;
    CUresult result = driver->cuMemGetInfo(&available, &total);
    if (!result && size > available)
        result = CUDA_ERROR_OUT_OF_MEMORY;
    return result ? result
                  : driver->cuMemAllocManaged(&buffer->address, size, CU_MEM_ATTACH_GLOBAL);
}

struct buffer *cuda_allocate(struct device *device, size_t size, enum memory memory,
                             struct error *error)
{
    cuda_queues_open_gate(device);
    struct buffer *buffer = xcalloc(1, sizeof *buffer);
    CUresult result = create_storage(&device->driver, buffer, size ? size : 1, memory);
    char action[64];
    snprintf(action, sizeof action, "allocate %zu bytes", size);
    if (cuda_check(&device->driver, result, ERROR_REFUSED, action, error))
        return buffer;
    cuda_free_buffer(device, buffer);
    return NULL;
}

void cuda_free_buffer(struct device *device, struct buffer *buffer)
{
    const struct cuda_driver *driver = &device->driver;
    if (buffer && buffer->image)
        cuda_image_free(driver, buffer->image);
    if (buffer && buffer->host)
        driver->cuMemFreeHost(buffer->host);
    else if (buffer && buffer->address)
        driver->cuMemFree(buffer->address);
    free(buffer);
}

/* A copy from pageable memory returns before it has arrived, hence the second wait. */
static bool transfer(struct device *device, CUdeviceptr to, CUdeviceptr from, size_t size,
                     struct error *error)
{
    const struct cuda_driver *driver = &device->driver;
    CUstream stream = NULL;
    if (!cuda_queues_drain(device, error) ||
        (device->borrowed && !cuda_queues_stream(device, 0, &stream, error)))
        return false;
    CUresult result = size == 0 ? CUDA_SUCCESS
                      : stream  ? driver->cuMemcpyAsync(to, from, size, stream)
                                : driver->cuMemcpy(to, from, size);
    return cuda_check(driver, result, ERROR_REFUSED, "transfer data", error) &&
           cuda_queues_drain(device, error);
}

bool cuda_upload(struct device *device, struct view to, const void *bytes, struct error *error)
{
    return transfer(device, cuda_view_address(to), (uintptr_t)bytes, to.size, error);
}

bool cuda_download(struct device *device, struct view from, void *bytes, struct error *error)
{
    return transfer(device, (uintptr_t)bytes, cuda_view_address(from), from.size, error);
}

bool cuda_fill(struct device *device, unsigned queue, struct view to, uint32_t word,
               struct error *error)
{
    CUstream stream;
    if (to.size == 0)
        return true;
    if (!cuda_queues_stream(device, queue, &stream, error))
        return false;
    CUresult result =
        device->driver.cuMemsetD32Async(cuda_view_address(to), word, to.size / sizeof word, stream);
    return cuda_check(&device->driver, result, ERROR_REFUSED, "fill a buffer", error);
}

bool cuda_copy(struct device *device, unsigned queue, struct view from, struct view to,
               struct error *error)
{
    CUstream stream;
    if (from.size == 0)
        return true;
    /* The driver makes such a copy itself, once the stream is empty. */
    if (from.buffer->host && to.buffer->host)
        cuda_queues_open_gate(device);
    if (!cuda_queues_stream(device, queue, &stream, error))
        return false;
    CUresult result = device->driver.cuMemcpyAsync(cuda_view_address(to), cuda_view_address(from),
                                                   from.size, stream);
    return cuda_check(&device->driver, result, ERROR_REFUSED, "copy a buffer", error);
}
