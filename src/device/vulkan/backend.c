#include "device/vulkan/buffer.h"
#include "device/vulkan/compiler.h"
#include "device/vulkan/kernel.h"
#include "device/vulkan/launch.h"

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
    (void)error;
    vulkan_commands_wait_for(&vulkan_device(device)->commands, queue, other);
    return true;
}

static bool begin_span(struct device *device, unsigned queue, struct error *error)
{
    return vulkan_commands_begin_span(&vulkan_device(device)->commands, queue, error);
}

static bool end_span(struct device *device, unsigned queue, struct error *error)
{
    return vulkan_commands_end_span(&vulkan_device(device)->commands, queue, error);
}

static bool finish(struct device *device, const struct span **spans, size_t *count,
                   struct error *error)
{
    return vulkan_commands_finish(&vulkan_device(device)->commands, spans, count, error);
}

DEFINE_BACKEND(vulkan, .list_devices = vulkan_list_devices, .open_compiler = vulkan_open_compiler,
               .close_compiler = vulkan_close_compiler, .compile = vulkan_compile,
               .open_device = vulkan_open_device, .close_device = vulkan_close_device,
               .allocate = vulkan_allocate, .free_buffer = vulkan_free_buffer, .load = vulkan_load,
               .unload = vulkan_unload, .find_kernel = vulkan_find_kernel,
               .find_symbol = find_symbol, .best_block = vulkan_best_block, .upload = vulkan_upload,
               .download = vulkan_download, .fill = vulkan_fill, .copy = vulkan_copy,
               .launch = vulkan_launch, .wait_for = wait_for, .begin_span = begin_span,
               .end_span = end_span, .finish = finish, .counting = NULL, .borrowing = NULL);
