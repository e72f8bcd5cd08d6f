/* An open device, and the operations of `struct backend` on its memory and its modules. */
#pragma once

#include "device/borrowing.h"
#include "device/cuda/queues.h"

/* While counters run, spans only mark the launches that count, and no gate holds them back. */
struct cuda_launch_log {
    bool in_span[QUEUE_COUNT];
    bool *timed; /* for each launch */
    size_t count;
};

struct cuda_device {
    struct cuda_driver driver;
    struct device_info info;
    CUdevice handle;
    CUcontext context;
    struct cuda_queues queues;
    struct cuda_launch_log *launch_log; /* or NULL */
};

extern const struct backend cuda_backend;
extern const struct counting cuda_counting;

struct cuda_buffer {
    CUdeviceptr address;
    void *host; /* for MEMORY_HOST */
};

struct cuda_kernel {
    struct kernel kernel;
    CUfunction function;      /* NULL until it is asked for */
    uint64_t dynamic_allowed; /* the dynamic shared bytes that it may be launched with so far */
};

static inline struct cuda_device *cuda_device(struct device *device)
{
    return (struct cuda_device *)device;
}

static inline CUdeviceptr cuda_view_address(struct view view)
{
    return ((const struct cuda_buffer *)view.buffer)->address + view.offset;
}

struct buffer *cuda_allocate(struct device *device, size_t size, enum memory memory,
                             struct error *error);
void cuda_free_buffer(struct device *device, struct buffer *buffer);
bool cuda_upload(struct device *device, struct view to, const void *bytes, struct error *error);
bool cuda_download(struct device *device, struct view from, void *bytes, struct error *error);
bool cuda_fill(struct device *device, unsigned queue, struct view to, uint32_t word,
               struct error *error);
bool cuda_copy(struct device *device, unsigned queue, struct view from, struct view to,
               struct error *error);

struct module *cuda_load(struct device *device, const void *binary, size_t size,
                         struct error *error);
void cuda_unload(struct device *device, struct module *module);
struct kernel *cuda_find_kernel(struct device *device, struct module *module, const char *entry,
                                const struct kernel_variant *variant, struct error *error);
bool cuda_find_symbol(struct device *device, struct module *module, const char *name,
                      struct view *view);

uint64_t cuda_best_block(struct device *device, struct kernel *kernel, uint64_t shared_memory);
bool cuda_launch(struct device *device, unsigned queue, const struct launch *launch,
                 struct error *error);

extern const struct borrowing cuda_borrowing;
