#include "device/vulkan/buffer.h"
#include "device/vulkan/compiler.h"
#include "device/vulkan/kernel.h"
#include "device/vulkan/launch.h"

DEFINE_BACKEND(vulkan, .list_devices = vulkan_list_devices, .open_compiler = vulkan_open_compiler,
               .close_compiler = vulkan_close_compiler, .compile = vulkan_compile,
               .open_device = vulkan_open_device, .close_device = vulkan_close_device,
               .allocate = vulkan_allocate, .free_buffer = vulkan_free_buffer, .load = vulkan_load,
               .unload = vulkan_unload, .find_kernel = vulkan_find_kernel,
               .find_symbol = backend_find_no_symbol, .best_block = vulkan_best_block,
               .upload = vulkan_upload, .download = vulkan_download, .fill = vulkan_fill,
               .copy = vulkan_copy, .launch = vulkan_launch, .wait_for = vulkan_wait_for,
               .begin_span = vulkan_begin_span, .end_span = vulkan_end_span,
               .finish = vulkan_finish, .counting = NULL, .borrowing = NULL);
