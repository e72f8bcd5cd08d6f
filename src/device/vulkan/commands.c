#include "device/vulkan/commands.h"

#include <stdlib.h>

#include "device/vulkan/device.h"

static bool open_batch(const struct vulkan_commands *commands, struct vulkan_batch *batch,
                       struct error *error)
{
    static const char ACTION[] = "prepare the device's queue";
    static const VkDescriptorPoolSize SIZES[] = {
        {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VULKAN_BATCH_DESCRIPTORS},
        {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, VULKAN_BATCH_DESCRIPTORS}};
    const struct vulkan_api *api = &commands->instance->api;
    VkDevice device = commands->device;
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = commands->physical->queue_family};
    VkDescriptorPoolCreateInfo descriptors = {.sType =
                                                  VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                              .maxSets = VULKAN_BATCH_COMMANDS,
                                              .poolSizeCount = COUNT_OF(SIZES),
                                              .pPoolSizes = SIZES};
    VkQueryPoolCreateInfo timestamps = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                        .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                        .queryCount = VULKAN_BATCH_COMMANDS};
    VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    if (!vulkan_check(api->vkCreateCommandPool(device, &pool, NULL, &batch->pool), ACTION, error) ||
        !vulkan_check(api->vkCreateDescriptorPool(device, &descriptors, NULL, &batch->descriptors),
                      ACTION, error) ||
        !vulkan_check(api->vkCreateQueryPool(device, &timestamps, NULL, &batch->timestamps), ACTION,
                      error) ||
        !vulkan_check(api->vkCreateFence(device, &fence, NULL, &batch->fence), ACTION, error))
        return false;
    api->vkResetQueryPool(device, batch->timestamps, 0, VULKAN_BATCH_COMMANDS);
    VkCommandBufferAllocateInfo buffer = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                          .commandPool = batch->pool,
                                          .commandBufferCount = 1};
    return vulkan_check(api->vkAllocateCommandBuffers(device, &buffer, &batch->buffer), ACTION,
                        error);
}

bool vulkan_commands_open(struct vulkan_commands *commands, const struct vulkan_instance *instance,
                          const struct vulkan_physical *physical, VkDevice device,
                          struct error *error)
{
    commands->instance = instance;
    commands->physical = physical;
    commands->device = device;
    instance->api.vkGetDeviceQueue(device, physical->queue_family, 0, &commands->queue);
    return open_batch(commands, &commands->batches[0], error) &&
           open_batch(commands, &commands->batches[1], error);
}

void vulkan_commands_close(struct vulkan_commands *commands)
{
    const struct vulkan_api *api = &commands->instance->api;
    for (size_t k = 0; k < COUNT_OF(commands->batches); k++) {
        const struct vulkan_batch *batch = &commands->batches[k];
        api->vkDestroyCommandPool(commands->device, batch->pool, NULL);
        api->vkDestroyDescriptorPool(commands->device, batch->descriptors, NULL);
        api->vkDestroyQueryPool(commands->device, batch->timestamps, NULL);
        api->vkDestroyFence(commands->device, batch->fence, NULL);
    }
    free(commands->ticks);
    free(commands->ended);
    free(commands->spans);
}

/* Commands that were accepted are lost with any such failure, so nothing after it can be trusted.
 */
static bool check_run(VkResult result, struct error *error)
{
    if (vulkan_check(result, "run the device's commands", error))
        return true;
    error->kind = ERROR_FAULT;
    return false;
}

/* Waits for a batch if it is running, takes its timestamps, and readies it for use again. */
static bool retire(struct vulkan_commands *commands, struct vulkan_batch *batch,
                   struct error *error)
{
    const struct vulkan_api *api = &commands->instance->api;
    VkDevice device = commands->device;
    if (batch->state != BATCH_RUNNING)
        return true;
    if (!check_run(api->vkWaitForFences(device, 1, &batch->fence, VK_TRUE, UINT64_MAX), error))
        return false;
    if (batch->mark_count) {
        if (!check_run(
                api->vkGetQueryPoolResults(device, batch->timestamps, 0, batch->mark_count,
                                           batch->mark_count * sizeof(uint64_t),
                                           commands->ticks + batch->first_mark, sizeof(uint64_t),
                                           VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
                error))
            return false;
        api->vkResetQueryPool(device, batch->timestamps, 0, batch->mark_count);
    }
    batch->state = BATCH_IDLE;
    batch->command_count = batch->descriptor_count = batch->mark_count = 0;
    return check_run(api->vkResetFences(device, 1, &batch->fence), error) &&
           check_run(api->vkResetCommandPool(device, batch->pool, 0), error) &&
           check_run(api->vkResetDescriptorPool(device, batch->descriptors, 0), error);
}

/* Starts the batch being recorded, and turns to the other once that has run. */
static bool submit(struct vulkan_commands *commands, struct error *error)
{
    const struct vulkan_api *api = &commands->instance->api;
    struct vulkan_batch *batch = &commands->batches[commands->current];
    VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .commandBufferCount = 1,
                         .pCommandBuffers = &batch->buffer};
    batch->state = BATCH_IDLE;
    if (!check_run(api->vkEndCommandBuffer(batch->buffer), error) ||
        !check_run(api->vkQueueSubmit(commands->queue, 1, &info, batch->fence), error))
        return false;
    batch->state = BATCH_RUNNING;
    commands->current ^= 1;
    return retire(commands, &commands->batches[commands->current], error);
}

/* Counts one command, in a batch that has room for so many. */
static struct vulkan_batch *reserve(struct vulkan_commands *commands, size_t command_room,
                                    size_t descriptor_room, struct error *error)
{
    struct vulkan_batch *batch = &commands->batches[commands->current];
    if (batch->state == BATCH_RECORDING &&
        (batch->command_count + command_room > VULKAN_BATCH_COMMANDS ||
         batch->descriptor_count + descriptor_room > VULKAN_BATCH_DESCRIPTORS) &&
        !submit(commands, error))
        return NULL;
    batch = &commands->batches[commands->current];
    if (batch->state != BATCH_RECORDING) {
        VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                         .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
        if (!retire(commands, batch, error) ||
            !check_run(commands->instance->api.vkBeginCommandBuffer(batch->buffer, &info), error))
            return NULL;
        batch->state = BATCH_RECORDING;
        batch->first_mark = commands->mark_count;
    }
    batch->command_count++;
    return batch;
}

/* A barrier also orders the commands of earlier batches. */
static void add_barrier(struct vulkan_commands *commands, const struct vulkan_batch *batch,
                        bool for_host)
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
    commands->instance->api.vkCmdPipelineBarrier(
        batch->buffer, stages, stages | (for_host ? VK_PIPELINE_STAGE_HOST_BIT : 0), 0, 1, &barrier,
        0, NULL, 0, NULL);
    commands->blocked = 0;
    commands->untimed_pending = false;
}

struct vulkan_batch *vulkan_commands_next(struct vulkan_commands *commands, unsigned queue,
                                          size_t descriptor_count, struct error *error)
{
    struct vulkan_batch *batch = reserve(commands, 1, descriptor_count, error);
    if (!batch)
        return NULL;
    batch->descriptor_count += descriptor_count;
    if (commands->blocked >> queue & 1)
        add_barrier(commands, batch, false);
    commands->blocked |= 1U << queue;
    commands->untimed_pending |= !(commands->timing >> queue & 1);
    return batch;
}

bool vulkan_wait_for(struct device *device, unsigned queue, unsigned other, struct error *error)
{
    (void)error;
    struct vulkan_commands *commands = &vulkan_device(device)->commands;
    commands->blocked |= (commands->blocked >> other & 1) << queue;
    return true;
}

bool vulkan_commands_drain(struct vulkan_commands *commands, struct error *error)
{
    struct vulkan_batch *batch = &commands->batches[commands->current];
    if (batch->state == BATCH_RECORDING) {
        add_barrier(commands, batch, true);
        if (!submit(commands, error))
            return false;
    }
    if (!retire(commands, &commands->batches[0], error) ||
        !retire(commands, &commands->batches[1], error))
        return false;
    return !commands->instance->complaint[0] ||
           error_set(error, ERROR_MACHINE, "the Vulkan validation layer reports: %s",
                     commands->instance->complaint);
}

static size_t add_mark(struct vulkan_commands *commands, struct vulkan_batch *batch,
                       VkPipelineStageFlagBits stage)
{
    commands->instance->api.vkCmdWriteTimestamp(batch->buffer, stage, batch->timestamps,
                                                batch->mark_count++);
    return ARRAY_PUSH(commands->ticks, commands->mark_count, 0);
}

bool vulkan_begin_span(struct device *device, unsigned queue, struct error *error)
{
    struct vulkan_commands *commands = &vulkan_device(device)->commands;
    /* Leave room, so that the gap between two batches falls in none but a long span. */
    size_t parts = commands->timing ? VULKAN_BATCH_COMMANDS : 2;
    struct vulkan_batch *batch =
        reserve(commands, VULKAN_BATCH_COMMANDS / parts, VULKAN_BATCH_DESCRIPTORS / parts, error);
    if (!batch)
        return false;
    if (commands->untimed_pending || (commands->blocked >> queue & 1))
        add_barrier(commands, batch, false);
    /* All earlier work is over, or else it is another queue's span, which this one overlaps. */
    commands->open_marks[queue] =
        add_mark(commands, batch,
                 commands->blocked ? VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT
                                   : VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
    commands->timing |= 1U << queue;
    return true;
}

bool vulkan_end_span(struct device *device, unsigned queue, struct error *error)
{
    struct vulkan_commands *commands = &vulkan_device(device)->commands;
    struct vulkan_batch *batch = reserve(commands, 1, 0, error);
    if (!batch)
        return false;
    struct vulkan_marks marks = {commands->open_marks[queue],
                                 add_mark(commands, batch, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT)};
    ARRAY_PUSH(commands->ended, commands->ended_count, marks);
    commands->timing &= ~(1U << queue);
    return true;
}

/* Time since the first timestamp. The counter wraps; one slightly earlier gives 0. */
static double mark_milliseconds(const struct vulkan_commands *commands, size_t mark)
{
    uint64_t mask = UINT64_MAX >> (64 - commands->physical->timestamp_bits);
    uint64_t ticks = (commands->ticks[mark] - commands->ticks[0]) & mask;
    if (ticks > mask / 2)
        return 0;
    return (double)ticks * commands->physical->core.limits.timestampPeriod / 1e6;
}

bool vulkan_finish(struct device *device, const struct span **spans, size_t *count,
                   struct error *error)
{
    struct vulkan_commands *commands = &vulkan_device(device)->commands;
    if (!vulkan_commands_drain(commands, error))
        return false;
    commands->spans = xrealloc(commands->spans, commands->ended_count + 1, sizeof(struct span));
    for (size_t k = 0; k < commands->ended_count; k++)
        commands->spans[k] = (struct span){mark_milliseconds(commands, commands->ended[k].start),
                                           mark_milliseconds(commands, commands->ended[k].end)};
    *spans = commands->spans;
    *count = commands->ended_count;
    commands->ended_count = commands->mark_count = 0;
    commands->timing = 0;
    return true;
}
