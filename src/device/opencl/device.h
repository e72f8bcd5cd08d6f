/* An open device, and the operations of `struct backend` on its memory and its modules. */
#pragma once

#include "device/borrowing.h"
#include "device/opencl/queues.h"

struct opencl_device {
    struct opencl_context context;
    struct opencl_queues queues;
};

extern const struct backend opencl_backend;

static inline struct opencl_device *opencl_device(struct device *device)
{
    return (struct opencl_device *)device;
}

struct buffer *opencl_allocate(struct device *device, size_t size, enum memory memory,
                               struct error *error);
void opencl_free_buffer(struct device *device, struct buffer *buffer);
struct buffer *opencl_create_alias(size_t size);
void opencl_point_alias(struct buffer *alias, void *memory);
bool opencl_upload(struct device *device, struct view to, const void *bytes, struct error *error);
bool opencl_download(struct device *device, struct view from, void *bytes, struct error *error);
bool opencl_fill(struct device *device, unsigned queue, struct view to, uint32_t word,
                 struct error *error);
bool opencl_copy(struct device *device, unsigned queue, struct view from, struct view to,
                 struct error *error);

/* What a kernel is given for a view. The buffer owns it. */
cl_int opencl_view_handle(const struct opencl_context *context, struct view view, cl_mem *handle);

struct module *opencl_load(struct device *device, const void *binary, size_t size,
                           struct error *error);
void opencl_unload(struct device *device, struct module *module);
struct kernel *opencl_find_kernel(struct device *device, struct module *module, const char *entry,
                                  const struct kernel_variant *variant, struct error *error);
uint64_t opencl_best_block(struct device *device, struct kernel *kernel, uint64_t shared_memory);
bool opencl_launch(struct device *device, unsigned queue, const struct launch *launch,
                   struct error *error);

extern const struct borrowing opencl_borrowing;
