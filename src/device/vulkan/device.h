/*
 * An open device, and its commands. Every queue of the interface shares one VkQueue, on which
 * commands overlap unless a barrier parts them. Two batches take turns, one being recorded
 * while the other runs, so that memory stays flat however many commands there are.
 */
#pragma once

#include "device/vulkan/physical.h"

enum {
    VULKAN_BATCH_COMMANDS = 1024,
    VULKAN_BATCH_DESCRIPTORS = 8192,
    VULKAN_SAMPLER_KINDS = 32,
};

struct vulkan_batch {
    VkCommandPool pool;
    VkCommandBuffer buffer;
    VkDescriptorPool descriptors;
    VkQueryPool timestamps;
    VkFence fence;
    enum { BATCH_IDLE, BATCH_RECORDING, BATCH_RUNNING } state;
    size_t command_count, descriptor_count;
    size_t first_mark; /* where its timestamps go in `ticks` */
    uint32_t mark_count;
};

struct buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    size_t size;
    VkDeviceAddress address;    /* 0 if the device has none */
    struct vulkan_image *image; /* or NULL */
};

struct device {
    struct vulkan_instance instance;
    struct vulkan_physical physical;
    VkDevice handle;
    struct buffer *staging; /* made by the first transfer */
    void *staged;           /* its bytes */
    struct buffer *nothing; /* bound for a null pointer; made when it is first needed */
    VkSampler samplers[VULKAN_SAMPLER_KINDS]; /* so are these */
    bool has_addresses;
    VkQueue queue;
    struct vulkan_batch batches[2];
    unsigned current;

    /* Masks of queues. */
    unsigned blocked;     /* whose next command must follow a barrier */
    unsigned timing;      /* that have a span open */
    bool untimed_pending; /* a command outside any span has come since the last barrier */

    /* Since the last finish(). A mark is an index of `ticks`. */
    uint64_t *ticks;
    size_t mark_count;
    size_t open_marks[QUEUE_COUNT];
    struct vulkan_marks {
        size_t start, end;
    } * ended;
    size_t ended_count;
    struct span *spans;
};

/* It can build pipelines, but takes no commands. */
struct device *vulkan_device_open_to_build(const struct device_info *info, struct error *error);
void vulkan_device_close(struct device *device /* or NULL */);

bool vulkan_allocate_memory(const struct device *device, const VkMemoryRequirements *needs,
                            enum memory memory, VkDeviceMemory *allocated, struct error *error);

/* The batch into which to record one command of `queue`, with room for its descriptors. */
struct vulkan_batch *vulkan_commands_next(struct device *device, unsigned queue,
                                          size_t descriptor_count, struct error *error);

/* Runs all that is recorded, and shows its writes to the host. Spans are kept. */
bool vulkan_commands_drain(struct device *device, struct error *error);
