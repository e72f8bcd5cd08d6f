#include <stdlib.h>

#include "device/opencl/compiler.h"
#include "device/opencl/device.h"

static struct device *open_device(const struct device_info *info, struct error *error)
{
    struct opencl_device *device = xcalloc(1, sizeof *device);
    if (!opencl_context_open(&device->context, info, error)) {
        free(device);
        return NULL;
    }
    device->queues.context = &device->context;
    return (struct device *)device;
}

static void close_device(struct device *device)
{
    if (!device)
        return;
    opencl_queues_release(&opencl_device(device)->queues);
    opencl_context_close(&opencl_device(device)->context);
    free(device);
}

DEFINE_BACKEND(opencl, .list_devices = opencl_list_devices, .open_compiler = opencl_open_compiler,
               .close_compiler = opencl_close_compiler, .compile = opencl_compile,
               .open_device = open_device, .close_device = close_device,
               .allocate = opencl_allocate, .free_buffer = opencl_free_buffer, .load = opencl_load,
               .unload = opencl_unload, .find_kernel = opencl_find_kernel,
               .find_symbol = backend_find_no_symbol, .best_block = opencl_best_block,
               .upload = opencl_upload, .download = opencl_download, .fill = opencl_fill,
               .copy = opencl_copy, .launch = opencl_launch, .wait_for = opencl_wait_for,
               .begin_span = opencl_begin_span, .end_span = opencl_end_span,
               .finish = opencl_finish, .counting = NULL, .borrowing = &opencl_borrowing);
