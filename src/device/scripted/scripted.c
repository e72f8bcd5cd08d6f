/* A back end for tests. Buffers are host memory, and a command runs as soon as it is given. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/clock.h"
#include "device/scripted/sanitizer.h"
#include "device/scripted/script.h"

enum { MEMORY = 1 << 30, MAX_BLOCK = 1024 };

struct device {
    unsigned index;
    bool has_faulted;
    int64_t launches, launches_before_span;
    bool is_in_span;
    double clocks[QUEUE_COUNT], span_starts[QUEUE_COUNT]; /* ms since the last finish() */
    double rate;                                          /* of the clock; 1 for a true one */
    double idle_since; /* when a download waited between two spans, in the host's seconds; or 0 */
    struct span *spans;
    size_t span_count;
    struct counters *collecting; /* or NULL */
};

struct counters {
    struct device *device;
    const char **names;
    size_t count;
    double *values;
};

struct module {
    struct arena arena;
    const char *text;
    struct scripted_kernel {
        struct kernel kernel;
        const char *text;
        struct scripted_kernel *next;
    } * kernels;
};

static bool list_devices(struct device_info **devices, size_t *count, struct error *error)
{
    const char *asked = getenv("KTUNE_SCRIPTED_DEVICES");
    char *names = xstrdup(asked ? asked : "gpu"), *rest = names;
    *devices = NULL;
    *count = 0;
    for (const char *name; (name = strtok_r(rest, " ", &rest));) {
        unsigned long units = strtoul(name + strcspn(name, "0123456789"), NULL, 10);
        struct device_info info = {
            .backend = BACKEND_SCRIPTED,
            .index = (unsigned)*count,
            .vendor = "ktune",
            .arch = "scripted",
            .driver = "1",
            .compiler = "1",
            .is_cpu = strncmp(name, "cpu", 3) == 0,
            .is_gpu = strncmp(name, "cpu", 3) != 0,
            .features = getenv("KTUNE_SCRIPTED_COUNTERS") ? FEATURE_COUNTERS : 0,
            .compute_units = units ? (unsigned)units : 1,
            .subgroup_size = 32,
            .max_block = MAX_BLOCK,
            .max_block_extents = {MAX_BLOCK, MAX_BLOCK, MAX_BLOCK},
            .max_grid = {INT32_MAX, INT32_MAX, INT32_MAX},
            .memory = MEMORY,
            .max_buffer = MEMORY,
            .unit = {.threads = 2048, .blocks = 32, .registers = 65536, .shared_memory = 102400},
        };
        snprintf(info.name, sizeof info.name, "Scripted %s", name);
        device_info_derive_uuid(&info, "scripted");
        ARRAY_PUSH(*devices, *count, info);
    }
    free(names);
    return *count || error_set(error, ERROR_MACHINE, "KTUNE_SCRIPTED_DEVICES names no device");
}

/* A compiler has no state, but NULL would mean a failure. */
static struct compiler *open_compiler(const struct device_info *target, struct error *error)
{
    (void)target, (void)error;
    return xmalloc(1);
}

static void close_compiler(struct compiler *compiler)
{
    free(compiler);
}

static bool is_inspector(const char *entry)
{
    return strcmp(entry, INSPECTOR_ENTRY) == 0;
}

/* The binary is the script, after its headers. The inspector is part of this program already. */
static bool compile(struct compiler *compiler, const struct program *program, struct strbuf *binary,
                    struct strbuf *log, struct error *error)
{
    (void)compiler;
    strbuf_puts(binary, program->defines);
    for (size_t k = program->file_count; k-- > 0;) {
        strbuf_puts(binary, "#line 1 \"");
        program_put_labels(binary, program->files[k].name);
        strbuf_printf(binary, "\"\n%s", program->files[k].text);
    }
    bool ok = is_inspector(program->entries[0]) || script_run(strbuf_text(binary), NULL, error);
    if (!ok)
        strbuf_puts(log, error->message);
    return ok;
}

static bool is_lost(unsigned index)
{
    char name[32];
    snprintf(name, sizeof name, "lost-%u", index);
    return script_has_file(name);
}

static bool check_device(struct device *device, struct error *error)
{
    device->has_faulted |= is_lost(device->index);
    return !device->has_faulted || error_set(error, ERROR_FAULT, "the device is lost");
}

static struct device *open_device(const struct device_info *info, struct error *error)
{
    const char *rate = getenv("KTUNE_SCRIPTED_CLOCK");
    struct device device = {.index = info->index, .rate = rate ? strtod(rate, NULL) : 1};
    if (!is_lost(info->index))
        return xmemdup(&device, sizeof device);
    error_format(error, ERROR_MACHINE, "the device is lost");
    return NULL;
}

static void close_device(struct device *device)
{
    if (device)
        free(device->spans);
    free(device);
}

static struct buffer *allocate(struct device *device, size_t size, enum memory memory,
                               struct error *error)
{
    (void)device, (void)memory;
    unsigned char *bytes = size <= MEMORY ? calloc(size, 1) : NULL;
    if (bytes)
        return xmemdup(&(struct buffer){size, bytes}, sizeof(struct buffer));
    error_format(error, ERROR_REFUSED, "cannot allocate %zu bytes", size);
    return NULL;
}

static void free_buffer(struct device *device, struct buffer *buffer)
{
    (void)device;
    if (buffer)
        free(buffer->bytes);
    free(buffer);
}

static struct module *load(struct device *device, const void *binary, size_t size,
                           struct error *error)
{
    (void)device, (void)error;
    struct module *module = xcalloc(1, sizeof *module);
    module->text = arena_strndup(&module->arena, binary, size);
    return module;
}

static void unload(struct device *device, struct module *module)
{
    (void)device;
    if (module)
        arena_release(&module->arena);
    free(module);
}

/* A script serves every entry. */
static struct kernel *find_kernel(struct device *device, struct module *module, const char *entry,
                                  const struct kernel_variant *variant, struct error *error)
{
    (void)device, (void)variant, (void)error;
    for (struct scripted_kernel *known = module->kernels; known; known = known->next)
        if (strcmp(known->kernel.name, entry) == 0)
            return &known->kernel;
    struct scripted_kernel added = {
        {arena_strdup(&module->arena, entry), .registers = -1, .shared_memory = -1, .spills = -1,
         .max_block = MAX_BLOCK},
        module->text,
        module->kernels,
    };
    module->kernels = arena_copy(&module->arena, &added, sizeof added);
    return &module->kernels->kernel;
}

static uint64_t best_block(struct device *device, struct kernel *kernel, uint64_t shared_memory)
{
    (void)device, (void)shared_memory;
    return kernel->max_block / 4;
}

static bool upload(struct device *device, struct view to, const void *bytes, struct error *error)
{
    memcpy(view_bytes(to), bytes, to.size);
    return check_device(device, error);
}

static bool download(struct device *device, struct view from, void *bytes, struct error *error)
{
    memcpy(bytes, view_bytes(from), from.size);
    device->idle_since = device->span_count ? clock_seconds() : 0;
    return check_device(device, error);
}

static bool fill(struct device *device, unsigned queue, struct view to, uint32_t word,
                 struct error *error)
{
    (void)queue;
    for (size_t at = 0; at < to.size; at += sizeof word)
        memcpy(view_bytes(to) + at, &word, sizeof word);
    return check_device(device, error);
}

static bool copy(struct device *device, unsigned queue, struct view from, struct view to,
                 struct error *error)
{
    memmove(view_bytes(to), view_bytes(from), from.size);
    device->clocks[queue] += (double)(from.size >> 20) / 1000;
    return check_device(device, error);
}

static bool launch_kernel(struct device *device, unsigned queue, const struct launch *launch,
                          struct error *error)
{
    if (is_inspector(launch->kernel->name)) {
        script_inspect(launch);
        return true;
    }
    struct script_launch run = {launch, device->index, device->launches++, device->collecting,
                                .time_ms = 1};
    run.is_back_to_back = device->is_in_span && run.earlier_launches > device->launches_before_span;
    bool ok = check_device(device, error) &&
              script_run(((const struct scripted_kernel *)launch->kernel)->text, &run, error);
    if (!ok)
        scripted_sanitizer_log(error);
    device->has_faulted |= !ok && error->kind == ERROR_FAULT;
    device->clocks[queue] += run.time_ms;
    return ok;
}

static bool wait_for(struct device *device, unsigned queue, unsigned other, struct error *error)
{
    device->clocks[queue] = fmax(device->clocks[queue], device->clocks[other]);
    return check_device(device, error);
}

static bool begin_span(struct device *device, unsigned queue, struct error *error)
{
    if (device->idle_since)
        device->clocks[queue] += 1000 * (clock_seconds() - device->idle_since);
    device->idle_since = 0;
    device->span_starts[queue] = device->clocks[queue];
    device->launches_before_span = device->launches;
    device->is_in_span = true;
    return check_device(device, error);
}

static bool end_span(struct device *device, unsigned queue, struct error *error)
{
    struct span span = {device->rate * device->span_starts[queue],
                        device->rate * device->clocks[queue]};
    ARRAY_PUSH(device->spans, device->span_count, span);
    device->is_in_span = false;
    return check_device(device, error);
}

static bool finish(struct device *device, const struct span **spans, size_t *count,
                   struct error *error)
{
    *spans = device->spans;
    *count = device->span_count;
    device->span_count = 0;
    device->idle_since = 0;
    memset(device->clocks, 0, sizeof device->clocks);
    return check_device(device, error);
}

void script_report(struct script_launch *launch, const char *name, double value)
{
    struct kernel *kernel = launch->launch->kernel;
    if (strcmp(name, "registers") == 0)
        kernel->registers = (int64_t)value;
    else if (strcmp(name, "shared_memory") == 0)
        kernel->shared_memory = (int64_t)value;
    else if (strcmp(name, "spills") == 0)
        kernel->spills = (int64_t)value;
    for (size_t k = 0; launch->counters && k < launch->counters->count; k++)
        if (strcmp(launch->counters->names[k], name) == 0)
            launch->counters->values[k] += value;
}

static struct counters *open_counters(struct device *device, const char **names, size_t count,
                                      size_t *culprit, struct error *error)
{
    const char *lacking = getenv("KTUNE_SCRIPTED_COUNTERS");
    if (!lacking || strcmp(lacking, "refused") == 0) {
        error_format(error, ERROR_MACHINE, "the device refuses its counters");
        return NULL;
    }
    for (size_t k = 0; k < count; k++)
        if (strstr(lacking, names[k])) {
            *culprit = k;
            error_format(error, ERROR_INPUT, "the device has no counter '%s'", names[k]);
            return NULL;
        }
    return xmemdup(&(struct counters){device, names, .count = count}, sizeof(struct counters));
}

static void close_counters(struct counters *counters)
{
    free(counters);
}

static bool collect(struct counters *counters, const struct counted_work *work, double *values,
                    struct error *error)
{
    if (!work->reset(work->context, error))
        return false;
    counters->values = memset(values, 0, counters->count * sizeof *values);
    counters->device->collecting = counters;
    bool ok = work->run(work->context, error);
    counters->device->collecting = NULL;
    return ok;
}

static const struct counting COUNTING = {open_counters, close_counters, collect};

DEFINE_BACKEND(scripted, .list_devices = list_devices, .describe_compiler = NULL,
               .open_compiler = open_compiler, .close_compiler = close_compiler, .compile = compile,
               .open_device = open_device, .close_device = close_device, .allocate = allocate,
               .free_buffer = free_buffer, .load = load, .unload = unload,
               .find_kernel = find_kernel, .find_symbol = backend_find_no_symbol,
               .best_block = best_block, .upload = upload, .download = download, .fill = fill,
               .copy = copy, .launch = launch_kernel, .wait_for = wait_for,
               .begin_span = begin_span, .end_span = end_span, .finish = finish, .imaging = NULL,
               .counting = &COUNTING, .graphing = NULL, .expect_burst = NULL);
