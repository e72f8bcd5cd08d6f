#include <stdlib.h>
#include <string.h>

#include "device/cuda/device.h"

struct module *cuda_load(struct device *device, const void *binary, size_t size,
                         struct error *error)
{
    struct module *module = xcalloc(1, sizeof *module);
    struct package *package = &module->package;
    cuda_queues_open_gate(device);
    if (!package_read(&module->arena, binary, size, package, error) ||
        !cuda_check(&device->driver,
                    device->driver.cuModuleLoadData(&module->handle, package->code), ERROR_REFUSED,
                    "load the program", error)) {
        cuda_unload(device, module);
        return NULL;
    }
    module->kernels = arena_alloc(&module->arena, package->entry_count, sizeof *module->kernels);
    module->variables =
        arena_alloc(&module->arena, package->symbol_count, sizeof *module->variables);
    /* Asking for a kernel loads it, which may wait for the device, and so must not meet the gate.
     */
    for (size_t k = 0; k < package->entry_count; k++)
        cuda_find_kernel(device, module, package->entries[k].kernel.name, NULL, &(struct error){0});
    return module;
}

void cuda_unload(struct device *device, struct module *module)
{
    if (!module)
        return;
    if (module->handle)
        device->driver.cuModuleUnload(module->handle);
    arena_release(&module->arena);
    free(module);
}

static int attribute(const struct cuda_driver *driver, CUfunction function,
                     CUfunction_attribute what)
{
    int value = 0;
    driver->cuFuncGetAttribute(&value, what, function);
    return value;
}

static void describe_kernel(const struct device *device, struct cuda_kernel *own)
{
    const struct cuda_driver *driver = &device->driver;
    CUfunction function = own->function;
    own->kernel.registers = attribute(driver, function, CU_FUNC_ATTRIBUTE_NUM_REGS);
    own->kernel.shared_memory = attribute(driver, function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    own->kernel.spills = attribute(driver, function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
    own->kernel.max_block =
        (uint64_t)attribute(driver, function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    own->dynamic_allowed =
        (uint64_t)attribute(driver, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
    if (device->info.features & FEATURE_CLUSTERS)
        driver->cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
                                   1);
}

struct kernel *cuda_find_kernel(struct device *device, struct module *module, const char *entry,
                                const struct kernel_variant *variant, struct error *error)
{
    (void)variant;
    const struct cuda_driver *driver = &device->driver;
    size_t index;
    if (!package_find_entry(&module->package, entry, &index, error))
        return NULL;
    struct cuda_kernel *kernel = &module->kernels[index];
    if (kernel->function)
        return &kernel->kernel;
    const struct package_entry *found = &module->package.entries[index];
    CUresult result =
        driver->cuModuleGetFunction(&kernel->function, module->handle, found->link_name);
    if (!cuda_check(driver, result, ERROR_REFUSED, "find the kernel", error)) {
        error_format_prefix(error, "%s: ", entry);
        return NULL;
    }
    kernel->kernel = found->kernel;
    describe_kernel(device, kernel);
    return &kernel->kernel;
}

bool cuda_find_symbol(struct device *device, struct module *module, const char *name,
                      struct view *view)
{
    for (size_t k = 0; k < module->package.symbol_count; k++) {
        const struct package_symbol *symbol = &module->package.symbols[k];
        if (strcmp(symbol->name, name) != 0)
            continue;
        *view = (struct view){.buffer = &module->variables[k]};
        return device->driver.cuModuleGetGlobal(&module->variables[k].address, &view->size,
                                                module->handle, symbol->link_name) == CUDA_SUCCESS;
    }
    return false;
}
