#include "tune/limits/device.h"

#include <stdlib.h>
#include <sys/param.h>

#include "device/descriptor.h"
#include "measure/worker/disk_cache.h"
#include "store/ties.h"

/* These are as device/limits.kernel has them. */
enum kernel_task { DO_NOTHING, DO_COPY, DO_FLOAT, DO_DOUBLE };
enum { ITEM_BYTES = 16, VECTOR_BYTES = 64, FLOP_IN_PASS = 2 * 192 };

/* Beside a run of this length, its launch does not count. */
static const double LONG_ENOUGH_MS = 2;

/* A cache that is no faster than this, beside memory, is not told apart from it. */
static const double CLEARLY_FASTER = 1.1;

/* If most samples are this much slower than the fastest, something else is using the device. */
static const double UNSTEADY = 1.15;

/* The values of the spec's parameters. */
struct probe {
    uint64_t task, threads, passes, items, span, to, mask;
};

static const char SPEC[] = "parameters:\n"
                           "  task: {values: 0, define: false}\n"
                           "  threads: &one {values: 1, define: false}\n"
                           "  passes: *one\n"
                           "  items: *one\n"
                           "  span: *one\n"
                           "  to: *one\n"
                           "  mask: *one\n"
                           "arguments:\n"
                           "  data: {type: float, size: 4 * items, access: write}\n"
                           "  task: &uint {type: uint}\n"
                           "  threads: *uint\n"
                           "  passes: *uint\n"
                           "  span: *uint\n"
                           "  to: *uint\n"
                           "  mask: *uint\n"
                           "  addend: {type: float, value: 0.05}\n"
                           "validators: []\n"
                           "timing: {cache: warm}\n"
                           "kernels:\n"
                           "  ktune_limits:\n";

/* The spec's baseline, which an executor would run first in any case. */
static const struct probe EMPTY_LAUNCH = {DO_NOTHING, 1, 1, 1, 1, 1, 1};

/* A CPU gives each core one thread, unless its language has no vectors as wide as a core's. */
static uint64_t block_of(const struct device_info *device)
{
    bool is_shader = backend_describe(device->backend)->languages[0]->is_shader;
    return device->is_cpu && !is_shader ? 1 : device->max_block < 256 ? 64 : 256;
}

static void write_spec(struct strbuf *spec, const struct device_info *device)
{
    const struct backend_descriptor *backend = backend_describe(device->backend);
    unsigned block = (unsigned)block_of(device);
    strbuf_printf(spec, "%s    language: %s\n    defines: {BLOCK: %u, WITH_DOUBLE: %d}\n", SPEC,
                  backend->languages[0]->name, block, !!(device->features & FEATURE_DOUBLE));
    if (backend->calls == CALLS_ONLY)
        strbuf_puts(spec, "    call: ktune_limits\n"
                          "    options: -march=native -ffp-contract=fast -fopenmp\n");
    else
        strbuf_printf(spec, "    block: %u\n    threads: threads\n", block);
    strbuf_puts(spec, "    code: |\n      ");
    for (const char *const *part = backend->limits_source; *part; part++)
        for (const char *at = *part; *at; at++) {
            strbuf_putc(spec, *at);
            strbuf_puts(spec, *at == '\n' ? "      " : "");
        }
}

/* Once it has failed or been stopped, it runs nothing more, and all its times are NAN. */
struct prober {
    struct tuning tuning;
    const struct device_info *device;
    uint64_t block;
    bool has_failed;
    double spread; /* the last probe's median time over its least */
    bool was_busy; /* during a probe that a limit rests on */
    struct error *error;
};

/* NULL unless it has passed. The caller frees it. */
static struct job *run_probe(struct prober *prober, struct probe probe, unsigned samples)
{
    if (prober->has_failed || *prober->tuning.observer->stop)
        return NULL;
#define VALUE(name)                                                                                \
    {                                                                                              \
#name, value_int((int64_t)probe.name)                                                      \
    }
    const struct config_item values[] = {VALUE(task), VALUE(threads), VALUE(passes), VALUE(items),
                                         VALUE(span), VALUE(to),      VALUE(mask)};
    struct config *config = config_create(values, COUNT_OF(values));
    struct job *job = job_create(JOB_SEARCH, prober->tuning.task->problems, &config, 1);
    config_release(config);
    job->samples = samples;
    job->trying = TRY_CHOSEN;
    job->settles_ties = probe.task == DO_NOTHING;
    prober->has_failed = !scheduler_run(&prober->tuning.scheduler, &job, prober->error);
    if (!job || job_first_pass(job))
        return job;
    const char *message = job->measurements->message;
    prober->has_failed = true;
    error_format(prober->error, ERROR_MACHINE, "%s: %s", status_name(job->measurements->status),
                 message ? message : "");
    job_free(job);
    return NULL;
}

/* Whatever disturbs a run can only slow it, so the least time is the truest. */
static double least_time_ms(struct prober *prober, struct probe probe)
{
    enum { SAMPLES_ON_CPU = 3, SAMPLES_ON_GPU = 10 };
    struct job *job =
        run_probe(prober, probe, prober->device->is_cpu ? SAMPLES_ON_CPU : SAMPLES_ON_GPU);
    double least = NAN;
    for (size_t k = 0; job && k < job->measurements->sample_count; k++)
        least = fmin(least, job->measurements->samples[k].time_ms);
    prober->spread = job ? job->measurements->time_ms / least : NAN;
    job_free(job);
    return least;
}

static void measure_launch(struct prober *prober, struct device_limits *limits)
{
    enum { SAMPLES = 25 };
    struct job *job = run_probe(prober, EMPTY_LAUNCH, SAMPLES);
    const json_t *sustained =
        job ? json_object_get(job->measurements->observed, OBSERVED_SUSTAINED) : NULL;
    limits->launch_ms = job ? job->measurements->time_ms : NAN;
    limits->sustained_launch_ms = sustained ? json_number_value(sustained) : NAN;
    job_free(job);
}

static double arithmetic_speed(struct prober *prober, enum kernel_task task, size_t number_size)
{
    const struct device_info *device = prober->device;
    /* With many blocks for each compute unit, all units end at nearly the same time. */
    uint64_t blocks = prober->block == 1 ? 1 : device->is_cpu ? 8 : 64;
    double lanes = prober->block == 1 ? VECTOR_BYTES / (double)number_size : 1;
    struct probe probe = {task, MAX(1, device->compute_units) * blocks * prober->block, .items = 1};
    /* A core's run is 5 ms or more from the start, as waking its thread can take milliseconds. */
    probe.passes = prober->block == 1 ? 1 << 17 : 1;
    double time_ms;
    while ((time_ms = least_time_ms(prober, probe)) < LONG_ENOUGH_MS && probe.passes < 1 << 22)
        probe.passes *= (uint64_t)fmin(256, 1 + 1.5 * LONG_ENOUGH_MS / time_ms);
    prober->was_busy |= task == DO_FLOAT && prober->spread > UNSTEADY;
    return 1000 * FLOP_IN_PASS * lanes * (double)(probe.threads * probe.passes) / time_ms;
}

static uint64_t power_of_two_within(uint64_t most)
{
    uint64_t power = 1;
    while (power <= most / 2)
        power *= 2;
    return power;
}

/*
 * Of a copy within a buffer of `size` bytes, a power of two, that is made about `repeats` times. It
 * writes each item where it was, or else from the first half to the second.
 */
static double copy_speed(struct prober *prober, uint64_t size, uint64_t repeats, bool in_place)
{
    uint64_t items = size / ITEM_BYTES, copied = in_place ? items : items / 2;
    struct probe probe = {DO_COPY, .passes = 1, items, .to = items - copied};
    if (prober->block == 1) {
        enum { STEP = 2 * VECTOR_BYTES / ITEM_BYTES };
        probe.threads = MAX(1, prober->device->compute_units);
        probe.span = copied / probe.threads / STEP * STEP;
        probe.passes = repeats;
        probe.mask = UINT32_MAX;
    } else {
        /* A CPU's driver spends much on each thread, so there each gets more to do. */
        uint64_t wanted = MAX(prober->block, copied / (prober->device->is_cpu ? 256 : 2));
        uint64_t most = MIN(prober->device->max_grid[0] * prober->block, INT32_MAX);
        uint64_t threads = power_of_two_within(MIN(wanted, most));
        probe.span = copied / threads;
        /* Other blocks repeat it, since a loop would find its data in the first-level cache. */
        probe.threads = threads * MIN(repeats, most / threads);
        probe.mask = copied - 1;
    }
    return 1000.0 * 2 * ITEM_BYTES * (double)(probe.threads * probe.span * probe.passes) /
           least_time_ms(prober, probe);
}

static void measure_copies(struct prober *prober, struct device_limits *limits)
{
    const struct device_info *device = prober->device;
    uint64_t units = MAX(1, device->compute_units), least = power_of_two_within(units << 14);
    /* A few cores of a large CPU may report all its caches, which they cannot use. */
    uint64_t cache = MAX(MIN(device->cache_size, units << 24), 2 * least);
    uint64_t room = MIN(MIN(device->memory / 8, device->max_buffer * 3 / 4), 1u << 30);
    uint64_t large = power_of_two_within(MIN((device->is_cpu ? 8 : 32) * cache, room));
    /* A CPU reads a line before it writes it, so there only a copy in place wastes nothing. */
    double memory = copy_speed(prober, large, 1, true);
    prober->was_busy |= prober->spread > UNSTEADY;
    if (!device->is_cpu)
        memory = fmax(memory, copy_speed(prober, large, 1, false));
    limits->memory_bytes_per_s = memory;

    size_t count = 0;
    for (uint64_t size = least; size <= MIN(cache, large / 2) && count < MOST_CACHE_SPEEDS;
         size *= 2) {
        double repeats = fmax(2, memory * LONG_ENOUGH_MS / 1000 / (double)size);
        limits->caches[count++] =
            (struct cache_speed){(double)size, copy_speed(prober, size, (uint64_t)repeats, true)};
    }
    /* Less data could be copied as fast as more. */
    double fastest = 0;
    while (count--) {
        fastest = limits->caches[count].bytes_per_s =
            fmax(fastest, limits->caches[count].bytes_per_s);
        if (!limits->cache_count && fastest > CLEARLY_FASTER * memory)
            limits->cache_count = count + 1;
    }
    /* A core's own cache is faster than any memory, unless the threads had to wait for cores. */
    prober->was_busy |= prober->block == 1 && !limits->cache_count;
}

static bool measure(struct tuning *beside, const struct strbuf *spec, struct device_limits *limits,
                    struct error *error)
{
    static const char PATH[] = "ktune_limits.yaml";
    const struct device_info *device = &beside->device;
    struct observer silent = observer_silent(beside->observer->stop);
    struct prober prober = {.device = device, .block = block_of(device), .error = error};
    struct task task = {0};
    snapshot_add(&task.snapshot, PATH, spec->data, spec->length);
    task.snapshot.sealed = true;
    bool ok = (task.spec = spec_load(&task.snapshot, PATH, &task.overrides, error)) &&
              task_build_spaces(&task, device, error) && task_plan(&task, device, error);
    if (ok) {
        tuning_open_beside(&prober.tuning, &task, beside, &silent);
        /* Arithmetic comes before the copies, and brings an idle device to its clocks. */
        measure_launch(&prober, limits);
        limits->double_flop_per_s = device->features & FEATURE_DOUBLE
                                        ? arithmetic_speed(&prober, DO_DOUBLE, sizeof(double))
                                        : NAN;
        limits->float_flop_per_s = arithmetic_speed(&prober, DO_FLOAT, sizeof(float));
        measure_copies(&prober, limits);
        tuning_close(&prober.tuning);
        ok = !prober.has_failed;
        limits->was_busy = prober.was_busy;
        limits->is_known = ok && !*silent.stop;
    }
    task_release(&task);
    return ok;
}

static bool recall(struct hash key, struct device_limits *limits)
{
    struct strbuf kept = {0};
    if (disk_cache_get(key, &kept) && kept.length == sizeof *limits)
        memcpy(limits, kept.data, sizeof *limits);
    strbuf_release(&kept);
    return limits->is_known;
}

static void keep(struct hash key, const struct device_limits *limits)
{
    struct strbuf bytes = {0};
    strbuf_add(&bytes, limits, sizeof *limits);
    disk_cache_put(key, &bytes);
    strbuf_release(&bytes);
}

bool limits_find(struct tuning *tuning, bool afresh, struct device_limits *limits,
                 struct error *error)
{
    const struct device_info *device = &tuning->device;
    struct strbuf spec = {0};
    write_spec(&spec, device);
    /* Machines may share a home folder, and differ in their memory or their power limits. */
    struct hash key = hash_of(spec.data, spec.length);
    plan_hash_device(&key, device);
    hash_add_text(&key, device_info_shape(device).text);
    hash_add_text(&key, device->uuid);

    *limits = (struct device_limits){0};
    bool ok = true;
    if (afresh || !recall(key, limits)) {
        ok = measure(tuning, &spec, limits, error);
        if (limits->is_known && !limits->was_busy)
            keep(key, limits);
    }
    strbuf_release(&spec);
    return ok;
}
