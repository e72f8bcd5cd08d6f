#include <stdlib.h>

#include "device/cuda/compiler.h"
#include "device/cuda/device.h"

static bool enter_context(struct cuda_device *device, struct error *error)
{
    const struct cuda_driver *driver = &device->driver;
    CUresult result = driver->cuDevicePrimaryCtxRetain(&device->context, device->handle);
    if (!result)
        result = driver->cuCtxSetCurrent(device->context);
    if (cuda_check(driver, result, ERROR_MACHINE, "open the CUDA device", error))
        return true;
    error->kind = ERROR_MACHINE;
    return false;
}

/* Its context stays current, so a process has one CUDA device open at a time. */
static struct device *open_device(const struct device_info *info, struct error *error)
{
    struct cuda_device *device = xcalloc(1, sizeof *device);
    device->info = *info;
    device->queues.driver = &device->driver;
    if (cuda_driver_load_eagerly(&device->driver, error) &&
        cuda_find_device(&device->driver, info, &device->handle, error) &&
        enter_context(device, error))
        return (struct device *)device;
    free(device);
    return NULL;
}

static void close_device(struct device *device)
{
    struct cuda_device *own = cuda_device(device);
    if (!own)
        return;
    cuda_queues_release(&own->queues);
    if (own->queues.borrowed)
        own->driver.cuCtxPopCurrent(&(CUcontext){NULL});
    else
        own->driver.cuDevicePrimaryCtxRelease(own->handle);
    free(own);
}

static bool launch(struct device *device, unsigned queue, const struct launch *launch,
                   struct error *error)
{
    struct cuda_launch_log *launch_log = cuda_device(device)->launch_log;
    if (!cuda_launch(device, queue, launch, error))
        return false;
    if (launch_log)
        ARRAY_PUSH(launch_log->timed, launch_log->count, launch_log->in_span[queue]);
    return true;
}

static bool wait_for(struct device *device, unsigned queue, unsigned other, struct error *error)
{
    return cuda_queues_wait_for(&cuda_device(device)->queues, queue, other, error);
}

static bool begin_span(struct device *device, unsigned queue, struct error *error)
{
    struct cuda_device *own = cuda_device(device);
    if (own->launch_log)
        own->launch_log->in_span[queue] = true;
    return own->launch_log || cuda_queues_begin_span(&own->queues, queue, error);
}

static bool end_span(struct device *device, unsigned queue, struct error *error)
{
    struct cuda_device *own = cuda_device(device);
    if (own->launch_log)
        own->launch_log->in_span[queue] = false;
    return own->launch_log || cuda_queues_end_span(&own->queues, queue, error);
}

static bool finish(struct device *device, const struct span **spans, size_t *count,
                   struct error *error)
{
    return cuda_queues_finish(&cuda_device(device)->queues, spans, count, error);
}

#ifndef HAVE_CUPTI
static struct counters *refuse_counters(struct device *device, const char **names, size_t count,
                                        size_t *culprit, struct error *error)
{
    (void)device;
    (void)names;
    (void)count;
    *culprit = 0;
    error_format(
        error, ERROR_MACHINE,
        "ktune was built without CUPTI; build it again with the headers of CUDA 12.6 or later");
    return NULL;
}

const struct counting cuda_counting = {.open = refuse_counters};
#endif

DEFINE_BACKEND(cuda, .list_devices = cuda_list_devices, .open_compiler = cuda_open_compiler,
               .close_compiler = cuda_close_compiler, .compile = cuda_compile,
               .open_device = open_device, .close_device = close_device, .allocate = cuda_allocate,
               .free_buffer = cuda_free_buffer, .load = cuda_load, .unload = cuda_unload,
               .find_kernel = cuda_find_kernel, .find_symbol = cuda_find_symbol,
               .best_block = cuda_best_block, .upload = cuda_upload, .download = cuda_download,
               .fill = cuda_fill, .copy = cuda_copy, .launch = launch, .wait_for = wait_for,
               .begin_span = begin_span, .end_span = end_span, .finish = finish,
               .counting = &cuda_counting, .borrowing = &cuda_borrowing);
