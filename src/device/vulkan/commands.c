/* Records, orders and times commands. */
#include "device/vulkan/device.h"

/* Any such failure loses commands that were accepted, so nothing after it can be trusted. */
static bool check_run(VkResult result, struct error *error)
{
    if (vulkan_check(result, "run the device's commands", error))
        return true;
    error->kind = ERROR_FAULT;
    return false;
}

/* Waits for a batch if it is running, takes its timestamps, and readies it for use again. */
static bool retire(struct device *device, struct vulkan_batch *batch, struct error *error)
{
    const struct vulkan_api *api = &device->instance.api;
    VkDevice handle = device->handle;
    if (batch->state != BATCH_RUNNING)
        return true;
    if (!check_run(api->vkWaitForFences(handle, 1, &batch->fence, VK_TRUE, UINT64_MAX), error))
        return false;
    if (batch->mark_count) {
        if (!check_run(api->vkGetQueryPoolResults(
                           handle, batch->timestamps, 0, batch->mark_count,
                           batch->mark_count * sizeof(uint64_t), device->ticks + batch->first_mark,
                           sizeof(uint64_t), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
                       error))
            return false;
        api->vkResetQueryPool(handle, batch->timestamps, 0, batch->mark_count);
    }
    batch->state = BATCH_IDLE;
    batch->command_count = batch->descriptor_count = batch->mark_count = 0;
    return check_run(api->vkResetFences(handle, 1, &batch->fence), error) &&
           check_run(api->vkResetCommandPool(handle, batch->pool, 0), error) &&
           check_run(api->vkResetDescriptorPool(handle, batch->descriptors, 0), error);
}

/* Starts the batch being recorded, and turns to the other once that has run. */
static bool submit(struct device *device, struct error *error)
{
    const struct vulkan_api *api = &device->instance.api;
    struct vulkan_batch *batch = &device->batches[device->current];
    VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .commandBufferCount = 1,
                         .pCommandBuffers = &batch->buffer};
    batch->state = BATCH_IDLE;
    if (!check_run(api->vkEndCommandBuffer(batch->buffer), error) ||
        !check_run(api->vkQueueSubmit(device->queue, 1, &info, batch->fence), error))
        return false;
    batch->state = BATCH_RUNNING;
    device->current ^= 1;
    return retire(device, &device->batches[device->current], error);
}

/* Counts one command, in a batch that has room for so many. */
static struct vulkan_batch *reserve(struct device *device, size_t command_room,
                                    size_t descriptor_room, struct error *error)
{
    struct vulkan_batch *batch = &device->batches[device->current];
    if (batch->state == BATCH_RECORDING &&
        (batch->command_count + command_room > VULKAN_BATCH_COMMANDS ||
         batch->descriptor_count + descriptor_room > VULKAN_BATCH_DESCRIPTORS) &&
        !submit(device, error))
        return NULL;
    batch = &device->batches[device->current];
    if (batch->state != BATCH_RECORDING) {
        VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                         .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
        if (!retire(device, batch, error) ||
            !check_run(device->instance.api.vkBeginCommandBuffer(batch->buffer, &info), error))
            return NULL;
        batch->state = BATCH_RECORDING;
        batch->first_mark = device->mark_count;
    }
    batch->command_count++;
    return batch;
}

/* A barrier also orders the commands of earlier batches. */
static void add_barrier(struct device *device, const struct vulkan_batch *batch, bool for_host)
{
    const VkPipelineStageFlags stages =
        VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
    const VkAccessFlags writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
    const VkAccessFlags reads = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_UNIFORM_READ_BIT |
                                VK_ACCESS_TRANSFER_READ_BIT |
                                (for_host ? VK_ACCESS_HOST_READ_BIT : 0);
    VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = writes,
                               .dstAccessMask = writes | reads};
    device->instance.api.vkCmdPipelineBarrier(batch->buffer, stages,
                                              stages | (for_host ? VK_PIPELINE_STAGE_HOST_BIT : 0),
                                              0, 1, &barrier, 0, NULL, 0, NULL);
    device->blocked = 0;
    device->untimed_pending = false;
}

struct vulkan_batch *vulkan_commands_next(struct device *device, unsigned queue,
                                          size_t descriptor_count, struct error *error)
{
    struct vulkan_batch *batch = reserve(device, 1, descriptor_count, error);
    if (!batch)
        return NULL;
    batch->descriptor_count += descriptor_count;
    if (device->blocked >> queue & 1)
        add_barrier(device, batch, false);
    device->blocked |= 1U << queue;
    device->untimed_pending |= !(device->timing >> queue & 1);
    return batch;
}

bool vulkan_wait_for(struct device *device, unsigned queue, unsigned other, struct error *error)
{
    (void)error;
    device->blocked |= (device->blocked >> other & 1) << queue;
    return true;
}

bool vulkan_commands_drain(struct device *device, struct error *error)
{
    struct vulkan_batch *batch = &device->batches[device->current];
    if (batch->state == BATCH_RECORDING) {
        add_barrier(device, batch, true);
        if (!submit(device, error))
            return false;
    }
    if (!retire(device, &device->batches[0], error) || !retire(device, &device->batches[1], error))
        return false;
    return !device->instance.complaint[0] ||
           error_set(error, ERROR_MACHINE, "the Vulkan validation layer reports: %s",
                     device->instance.complaint);
}

static size_t add_mark(struct device *device, struct vulkan_batch *batch,
                       VkPipelineStageFlagBits stage)
{
    device->instance.api.vkCmdWriteTimestamp(batch->buffer, stage, batch->timestamps,
                                             batch->mark_count++);
    return ARRAY_PUSH(device->ticks, device->mark_count, 0);
}

bool vulkan_begin_span(struct device *device, unsigned queue, struct error *error)
{
    /* Leave room, so that the gap between two batches falls in none but a long span. */
    size_t parts = device->timing ? VULKAN_BATCH_COMMANDS : 2;
    struct vulkan_batch *batch =
        reserve(device, VULKAN_BATCH_COMMANDS / parts, VULKAN_BATCH_DESCRIPTORS / parts, error);
    if (!batch)
        return false;
    if (device->untimed_pending || (device->blocked >> queue & 1))
        add_barrier(device, batch, false);
    /* All earlier work is over, or else it is another queue's span, which this one overlaps. */
    device->open_marks[queue] = add_mark(device, batch,
                                         device->blocked ? VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT
                                                         : VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
    device->timing |= 1U << queue;
    return true;
}

bool vulkan_end_span(struct device *device, unsigned queue, struct error *error)
{
    struct vulkan_batch *batch = reserve(device, 1, 0, error);
    if (!batch)
        return false;
    struct vulkan_marks marks = {device->open_marks[queue],
                                 add_mark(device, batch, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT)};
    ARRAY_PUSH(device->ended, device->ended_count, marks);
    device->timing &= ~(1U << queue);
    return true;
}

/* Time since the first timestamp. The counter wraps; one slightly earlier gives 0. */
static double mark_milliseconds(const struct device *device, size_t mark)
{
    uint64_t mask = UINT64_MAX >> (64 - device->physical.timestamp_bits);
    uint64_t ticks = (device->ticks[mark] - device->ticks[0]) & mask;
    if (ticks > mask / 2)
        return 0;
    return (double)ticks * device->physical.core.limits.timestampPeriod / 1e6;
}

bool vulkan_finish(struct device *device, const struct span **spans, size_t *count,
                   struct error *error)
{
    if (!vulkan_commands_drain(device, error))
        return false;
    device->spans = xrealloc(device->spans, device->ended_count + 1, sizeof(struct span));
    for (size_t k = 0; k < device->ended_count; k++)
        device->spans[k] = (struct span){mark_milliseconds(device, device->ended[k].start),
                                         mark_milliseconds(device, device->ended[k].end)};
    *spans = device->spans;
    *count = device->ended_count;
    device->ended_count = device->mark_count = 0;
    device->timing = 0;
    return true;
}
