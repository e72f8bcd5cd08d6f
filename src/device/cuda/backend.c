/* The operations for a worker, which takes host functions beside kernels. */
#include <stdlib.h>

#include "device/cuda/calls.h"
#include "device/cuda/device.h"
#include "device/host/library.h"

/* A package of host functions lists no kernels. */
static struct module *load(struct device *device, const void *binary, size_t size,
                           struct error *error)
{
    struct arena arena = {0};
    struct package package;
    struct module *module = NULL;
    struct host_library *library;
    if (!package_read(&arena, binary, size, &package, error) || package.entry_count) {
        module = cuda_load(device, binary, size, error);
    } else if ((library = host_library_load(package.code, package.code_size, error))) {
        module = xcalloc(1, sizeof *module);
        module->library = library;
    }
    arena_release(&arena);
    return module;
}

static void unload(struct device *device, struct module *module)
{
    if (module)
        host_library_unload(module->library);
    cuda_unload(device, module);
}

static struct kernel *find_kernel(struct device *device, struct module *module, const char *entry,
                                  const struct kernel_variant *variant, struct error *error)
{
    return module->library ? host_library_kernel(module->library, entry)
                           : cuda_find_kernel(device, module, entry, variant, error);
}

static uint64_t best_block(struct device *device, struct kernel *kernel, uint64_t shared_memory)
{
    return kernel->is_call ? 1 : cuda_best_block(device, kernel, shared_memory);
}

static bool launch(struct device *device, unsigned queue, const struct launch *what,
                   struct error *error)
{
    return (what->kernel->is_call ? cuda_call : cuda_launch)(device, queue, what, error);
}

DEFINE_BACKEND(cuda, .list_devices = cuda_list_devices, .describe_compiler = cuda_describe_compiler,
               .open_compiler = cuda_open_compiler, .close_compiler = cuda_close_compiler,
               .compile = cuda_compile, .open_device = cuda_open_device,
               .close_device = cuda_close_device, .allocate = cuda_allocate,
               .free_buffer = cuda_free_buffer, .load = load, .unload = unload,
               .find_kernel = find_kernel, .find_symbol = cuda_find_symbol,
               .best_block = best_block, .upload = cuda_upload, .download = cuda_download,
               .fill = cuda_fill, .copy = cuda_copy, .launch = launch, .wait_for = cuda_wait_for,
               .begin_span = cuda_begin_span, .end_span = cuda_end_span, .finish = cuda_finish,
               .imaging = &cuda_imaging, .counting = &cuda_counting, .graphing = &cuda_graphing,
               .expect_burst = NULL);
