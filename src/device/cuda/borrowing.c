#include "device/cuda/device.h"

/* The widest load. Kernels were validated on buffers that are aligned at least so. */
enum { LEAST_ALIGNMENT = 32 };

/* Loads the driver, and finds the stream's context and its device. */
static bool find_context(struct device *device, CUstream stream, struct error *error)
{
    const struct cuda_driver *driver = &device->driver;
    if (!cuda_driver_load(&device->driver, error))
        return false;
    CUresult result = driver->cuStreamGetCtx(stream, &device->context);
    if (result == CUDA_ERROR_INVALID_CONTEXT)
        return error_set(error, ERROR_INPUT,
                         "this thread has no CUDA context for the default stream; call "
                         "cudaSetDevice(), or allocate something, first");
    if (!result && !(result = driver->cuCtxPushCurrent(device->context))) {
        result = driver->cuCtxGetDevice(&device->handle);
        driver->cuCtxPopCurrent(&(CUcontext){NULL});
    }
    return cuda_check(driver, result, ERROR_INPUT, "use that CUDA stream", error);
}

static bool identify(void *queue, struct device_info *info, struct error *error)
{
    struct device device = {0};
    if (!find_context(&device, queue, error))
        return false;
    cuda_read_uuid(&device.driver, device.handle, info);
    return true;
}

static void take_stream(struct device *device, CUstream stream)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the default stream by a name that is not NULL */
    device->borrowed = device->queues[0].stream = stream ? stream : CU_STREAM_LEGACY;
}

static struct device *open_borrowed(const struct device_info *info, void *queue,
                                    struct error *error)
{
    struct device device = {.info = *info};
    take_stream(&device, queue);
    return find_context(&device, queue, error) ? xmemdup(&device, sizeof device) : NULL;
}

static bool enter(struct device *device, struct error *error)
{
    return cuda_check(&device->driver, device->driver.cuCtxPushCurrent(device->context),
                      ERROR_MACHINE, "enter the stream's context", error);
}

static void leave(struct device *device)
{
    device->driver.cuCtxPopCurrent(&(CUcontext){NULL});
}

/* The default stream answers with an error while a stream that it would wait for is captured. */
static bool is_captured(struct device *device)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    return device->driver.cuStreamIsCapturing(device->borrowed, &status) != CUDA_SUCCESS ||
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}

static void step_aside(struct device *device, bool aside)
{
    if (!aside)
        device->substitute = device->queues[0].stream;
    device->queues[0].stream = aside ? device->substitute : device->borrowed;
}

static bool change_queue(struct device *device, void *queue, struct error *error)
{
    CUcontext context = NULL;
    if (device->driver.cuStreamGetCtx(queue, &context) != CUDA_SUCCESS ||
        context != device->context)
        return error_set(error, ERROR_INPUT, "that is not a stream of the same CUDA context");
    take_stream(device, queue);
    return true;
}

/* A peer's memory can be reached too, but is most likely meant for a stream of that device. */
static bool is_on_another_device(const struct device *device, CUdeviceptr address)
{
    const struct cuda_driver *driver = &device->driver;
    unsigned type = 0, is_managed = 0;
    int ordinal = device->handle;
    driver->cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
    driver->cuPointerGetAttribute(&is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, address);
    driver->cuPointerGetAttribute(&ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, address);
    CUdevice owner = device->handle;
    driver->cuDeviceGet(&owner, ordinal);
    return type == CU_MEMORYTYPE_DEVICE && !is_managed && owner != device->handle;
}

static bool locate_memory(struct device *device, struct lent_memory *memory, size_t size,
                          struct error *error)
{
    (void)size;
    CUdeviceptr reached = 0, address = memory->offset = (uintptr_t)memory->handle;
    if (device->driver.cuPointerGetAttribute(&reached, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                             address) != CUDA_SUCCESS)
        return error_set(error, ERROR_INPUT, "it is not memory that this CUDA device can reach");
    if (is_on_another_device(device, address))
        return error_set(error, ERROR_INPUT, "it is on another device than the stream");
    return address % LEAST_ALIGNMENT == 0 ||
           error_set(error, ERROR_INPUT, "its address is not a multiple of %d", LEAST_ALIGNMENT);
}

static struct buffer *create_alias(size_t size)
{
    (void)size;
    return xcalloc(1, sizeof(struct buffer));
}

static void point_alias(struct buffer *alias, void *memory)
{
    alias->address = (uintptr_t)memory;
}

/* Without compilers and host functions, which an application must not have linked into it. */
DEFINE_BACKEND(cuda_borrowed, .list_devices = NULL, .describe_compiler = NULL,
               .open_compiler = NULL, .close_compiler = NULL, .compile = NULL, .open_device = NULL,
               .close_device = cuda_close_device, .allocate = cuda_allocate,
               .free_buffer = cuda_free_buffer, .load = cuda_load, .unload = cuda_unload,
               .find_kernel = cuda_find_kernel, .find_symbol = cuda_find_symbol,
               .best_block = cuda_best_block, .upload = cuda_upload, .download = cuda_download,
               .fill = cuda_fill, .copy = cuda_copy, .launch = cuda_launch,
               .wait_for = cuda_wait_for, .begin_span = cuda_begin_span, .end_span = cuda_end_span,
               .finish = cuda_finish, .imaging = &cuda_imaging, .counting = NULL, .graphing = NULL,
               .expect_burst = NULL);

const struct borrowing cuda_borrowing = {
    .backend = &cuda_borrowed_backend,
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
