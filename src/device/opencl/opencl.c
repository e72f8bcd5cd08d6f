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

static bool find_symbol(struct device *device, struct module *module, const char *name,
                        struct view *view)
{
    (void)device;
    (void)module;
    (void)name;
    (void)view;
    return false;
}

static bool wait_for(struct device *device, unsigned queue, unsigned other, struct error *error)
{
    return opencl_queues_wait_for(&opencl_device(device)->queues, queue, other, error);
}

static bool begin_span(struct device *device, unsigned queue, struct error *error)
{
    return opencl_queues_begin_span(&opencl_device(device)->queues, queue, error);
}

static bool end_span(struct device *device, unsigned queue, struct error *error)
{
    return opencl_queues_end_span(&opencl_device(device)->queues, queue, error);
}

static bool finish(struct device *device, const struct span **spans, size_t *count,
                   struct error *error)
{
    return opencl_queues_finish(&opencl_device(device)->queues, spans, count, error);
}

DEFINE_BACKEND(opencl, .list_devices = opencl_list_devices, .open_compiler = opencl_open_compiler,
               .close_compiler = opencl_close_compiler, .compile = opencl_compile,
               .open_device = open_device, .close_device = close_device,
               .allocate = opencl_allocate, .free_buffer = opencl_free_buffer, .load = opencl_load,
               .unload = opencl_unload, .find_kernel = opencl_find_kernel,
               .find_symbol = find_symbol, .best_block = opencl_best_block, .upload = opencl_upload,
               .download = opencl_download, .fill = opencl_fill, .copy = opencl_copy,
               .launch = opencl_launch, .wait_for = wait_for, .begin_span = begin_span,
               .end_span = end_span, .finish = finish, .counting = NULL,
               .borrowing = &opencl_borrowing);
