/*
 * Working in an application's own context, on its queue and its memory. A borrowed device serves
 * `struct backend` like any other, with the application's queue as queue 0. It waits for no other
 * queue of the application's, and close_device() leaves all that was borrowed as it is.
 */
#pragma once

#include "device/backend.h"

/* An application's memory. Two pieces can overlap only if they are parts of the same whole. */
struct lent_memory {
    void *handle; /* NULL for none */
    const void *whole;
    uint64_t offset;
};

struct borrowing {
    const struct backend *backend;

    /* Sets `info->uuid` as list_devices() would. */
    bool (*identify)(void *queue, struct device_info *info, struct error *error);
    struct device *(*open)(const struct device_info *info, void *queue, struct error *error);

    /* Every other operation is called between these two. close_device() also does leave(). */
    bool (*enter)(struct device *device, struct error *error);
    void (*leave)(struct device *device);

    /* Whether the queue is being captured into a graph, so that nothing may wait for it. */
    bool (*is_captured)(struct device *device);

    /*
     * With `aside`, makes a queue of ktune's queue 0, since the application's may not be able to
     * time spans. Without, puts the application's back. The device must be idle.
     */
    void (*step_aside)(struct device *device, bool aside);

    /* Takes another queue of the same context and device. It does not wait for the former one. */
    bool (*change_queue)(struct device *device, void *queue, struct error *error);

    /* Checks that kernels can use `size` bytes at `memory->handle`, and sets its other fields. */
    bool (*locate_memory)(struct device *device, struct lent_memory *memory, size_t size,
                          struct error *error);

    /* A buffer that stands for the memory that point_alias() last gave it. free() releases it. */
    struct buffer *(*create_alias)(size_t size);
    void (*point_alias)(struct buffer *alias, void *memory);
};

/* NULL, with the reason, for none. Unlike backend_get(), it links only those that borrow. */
const struct borrowing *borrowing_get(enum backend_kind kind, struct error *error);
