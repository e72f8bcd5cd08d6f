/*
 * A command runs as soon as it is given, so all queues are one. Within a span, the clock runs only
 * during commands, and so counts none of ktune's own work.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "device/cpu/cpu.h"
#include "device/host/library.h"

/*
 * On both sides of a buffer lie addresses that nothing can use, as many as it has and at least
 * these. So an access that misses ktune's guard zones faults, and reaches no other data.
 */
enum { LEAST_MARGIN = 64 << 20, INSPECTOR_ARGUMENTS = 17 };

struct device {
    uint64_t memory;
    double clock, span_starts[QUEUE_COUNT]; /* ms since the last finish() */
    unsigned open_queues;                   /* a bit for each that is within a span */
    int64_t last_end;                       /* of a span, in nanoseconds() */
    struct span *spans;
    size_t span_count;
};

struct buffer {
    unsigned char *bytes;
    size_t size, mapped, margin; /* `mapped` is the size in whole pages */
};

static void *view_address(struct view view)
{
    return view.buffer ? view.buffer->bytes + view.offset : NULL;
}

static struct device *cpu_open_device(const struct device_info *info, struct error *error)
{
    (void)error;
    return xmemdup(&(struct device){.memory = info->memory}, sizeof(struct device));
}

static void cpu_close_device(struct device *device)
{
    if (device)
        free(device->spans);
    free(device);
}

struct buffer *cpu_allocate(struct device *device, size_t size, enum memory memory,
                            struct error *error)
{
    (void)memory;
    struct buffer buffer = {.size = size, .mapped = roundup(size, (size_t)sysconf(_SC_PAGESIZE))};
    buffer.margin = MAX(buffer.mapped, LEAST_MARGIN);
    size_t whole = buffer.mapped + 2 * buffer.margin;
    errno = ENOMEM;
    unsigned char *start = size > device->memory
                               ? MAP_FAILED
                               : mmap(NULL, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start != MAP_FAILED) {
        buffer.bytes = start + buffer.margin;
        if (mprotect(buffer.bytes, buffer.mapped, PROT_READ | PROT_WRITE) == 0)
            return xmemdup(&buffer, sizeof buffer);
    }
    error_format(error, ERROR_REFUSED, "cannot allocate %zu bytes: %s", size, strerror(errno));
    if (start != MAP_FAILED)
        munmap(start, whole);
    return NULL;
}

void cpu_free_buffer(struct device *device, struct buffer *buffer)
{
    (void)device;
    if (buffer)
        munmap(buffer->bytes - buffer->margin, buffer->mapped + 2 * buffer->margin);
    free(buffer);
}

struct module *cpu_load(struct device *device, const void *binary, size_t size, struct error *error)
{
    (void)device;
    return (struct module *)host_library_load(binary, size, error);
}

void cpu_unload(struct device *device, struct module *module)
{
    (void)device;
    host_library_unload((struct host_library *)module);
}

struct kernel *cpu_find_kernel(struct device *device, struct module *module, const char *entry,
                               const struct kernel_variant *variant, struct error *error)
{
    (void)device, (void)variant, (void)error;
    return host_library_kernel((struct host_library *)module, entry);
}

uint64_t cpu_best_block(struct device *device, struct kernel *kernel, uint64_t shared_memory)
{
    (void)device, (void)kernel, (void)shared_memory;
    return 1;
}

bool cpu_upload(struct device *device, struct view to, const void *bytes, struct error *error)
{
    (void)device, (void)error;
    if (to.size)
        memcpy(view_address(to), bytes, to.size);
    return true;
}

bool cpu_download(struct device *device, struct view from, void *bytes, struct error *error)
{
    (void)device, (void)error;
    if (from.size)
        memcpy(bytes, view_address(from), from.size);
    return true;
}

/* Whole numbers keep every nanosecond, which seconds in a double would not. */
static int64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void count_since(struct device *device, int64_t start)
{
    int64_t taken = nanoseconds() - start;
    device->clock += (double)MAX(taken, 1) / 1e6;
}

bool cpu_fill(struct device *device, unsigned queue, struct view to, uint32_t word,
              struct error *error)
{
    (void)queue, (void)error;
    unsigned char *bytes = view_address(to);
    int64_t start = nanoseconds();
    if (to.size && word == (word & 0xff) * 0x01010101u)
        memset(bytes, (int)(word & 0xff), to.size);
    else
        for (size_t at = 0; at < to.size; at += sizeof word)
            memcpy(bytes + at, &word, sizeof word);
    count_since(device, start);
    return true;
}

bool cpu_copy(struct device *device, unsigned queue, struct view from, struct view to,
              struct error *error)
{
    (void)queue, (void)error;
    int64_t start = nanoseconds();
    if (from.size)
        memmove(view_address(to), view_address(from), from.size);
    count_since(device, start);
    return true;
}

static void inspect(struct device *device, call_function *inspector, const struct launch *launch)
{
    void *arguments[INSPECTOR_ARGUMENTS] = {0};
    for (size_t k = 0; k < launch->argument_count && k < COUNT_OF(arguments); k++) {
        const struct launch_argument *argument = &launch->arguments[k];
        arguments[k] = argument->kind == LAUNCH_BUFFER ? view_address(argument->view)
                                                       : (void *)argument->bytes;
    }
    int64_t start = nanoseconds();
    inspector(arguments, &(size_t){launch->grid[0] * launch->block[0]});
    count_since(device, start);
}

/* The rest of a buffer's last page lies past the guard zone, and yet does not fault. */
static bool check_last_page(const struct launch_argument *argument, struct error *error)
{
    const struct buffer *buffer = argument->kind == LAUNCH_BUFFER ? argument->view.buffer : NULL;
    size_t rest = buffer ? buffer->mapped - buffer->size : 0;
    const unsigned char *first = rest ? buffer->bytes + buffer->size : NULL;
    return !rest || (!*first && memcmp(first, first + 1, rest - 1) == 0) ||
           error_set(error, ERROR_FAULT, "the function wrote far past the end of '%s'",
                     argument->name);
}

bool cpu_launch(struct device *device, unsigned queue, const struct launch *launch,
                struct error *error)
{
    (void)queue;
    call_function *inspector = NULL;
    if (strcmp(launch->kernel->name, INSPECTOR_ENTRY) == 0)
        *(void **)&inspector =
            host_library_symbol(host_library_of(launch->kernel), CPU_INSPECTOR_SYMBOL);
    if (inspector) {
        inspect(device, inspector, launch);
        return true;
    }
    struct host_call call;
    bool ok = host_call_prepare(&call, launch, view_address, error);
    if (ok) {
        int64_t start = nanoseconds();
        host_call_make(&call);
        count_since(device, start);
    }
    host_call_end(&call);
    for (size_t k = 0; ok && k < launch->argument_count; k++)
        ok = check_last_page(&launch->arguments[k], error);
    return ok;
}

bool cpu_wait_for(struct device *device, unsigned queue, unsigned other, struct error *error)
{
    (void)device, (void)queue, (void)other, (void)error;
    return true;
}

bool cpu_begin_span(struct device *device, unsigned queue, struct error *error)
{
    (void)error;
    if (!device->open_queues && device->span_count)
        count_since(device, device->last_end);
    device->open_queues |= 1u << queue;
    device->span_starts[queue] = device->clock;
    return true;
}

bool cpu_end_span(struct device *device, unsigned queue, struct error *error)
{
    (void)error;
    struct span span = {device->span_starts[queue], device->clock};
    ARRAY_PUSH(device->spans, device->span_count, span);
    device->open_queues &= ~(1u << queue);
    device->last_end = nanoseconds();
    return true;
}

bool cpu_finish(struct device *device, const struct span **spans, size_t *count,
                struct error *error)
{
    (void)error;
    *spans = device->spans;
    *count = device->span_count;
    spans_rebase(device->spans, device->span_count);
    device->span_count = 0;
    device->clock = 0;
    device->open_queues = 0;
    return true;
}

DEFINE_BACKEND(cpu, .list_devices = cpu_list_devices, .describe_compiler = NULL,
               .open_compiler = cpu_open_compiler, .close_compiler = cpu_close_compiler,
               .compile = cpu_compile, .open_device = cpu_open_device,
               .close_device = cpu_close_device, .allocate = cpu_allocate,
               .free_buffer = cpu_free_buffer, .load = cpu_load, .unload = cpu_unload,
               .find_kernel = cpu_find_kernel, .find_symbol = backend_find_no_symbol,
               .best_block = cpu_best_block, .upload = cpu_upload, .download = cpu_download,
               .fill = cpu_fill, .copy = cpu_copy, .launch = cpu_launch, .wait_for = cpu_wait_for,
               .begin_span = cpu_begin_span, .end_span = cpu_end_span, .finish = cpu_finish,
               .imaging = NULL, .counting = NULL, .graphing = NULL, .expect_burst = NULL);
