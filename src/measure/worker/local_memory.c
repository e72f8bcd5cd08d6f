/* Leaves loud values in the device's local memory, for a kernel that reads it unwritten to find. */
#include "measure/worker/candidate.h"

/* Enough that blocks come to lie on all the local memory of every compute unit. */
enum { BLOCKS_FOR_A_COMPUTE_UNIT = 8, FEWEST_BLOCKS = 64 };

/*
 * These take some tenths of a second, far longer than a thread waits for a core. A CPU's driver
 * that has not used a thread for each compute unit by then has fewer threads.
 */
enum { MOST_BLOCKS_FOR_A_THREAD = 4096 };

/* A long loop of launches shows little more than its first turns do. */
enum { MOST_FILLS_IN_A_RUN = 32 };

void local_memory_load(struct candidate *candidate)
{
    struct device_cache *cache = &candidate->worker->cache;
    size_t build = candidate->recipe.local_filler;
    struct blob binary = build == SPEC_NONE ? (struct blob){0} : candidate->asked->binaries[build];
    struct error does_without;
    struct module *module =
        binary.size ? device_cache_module(cache, candidate->recipe.builds.items[build].key,
                                          binary.bytes, binary.size, &does_without)
                    : NULL;
    candidate->local_filler =
        module ? cache->backend->find_kernel(cache->device, module, LOCAL_FILLER_ENTRY,
                                             &(struct kernel_variant){0}, &does_without)
               : NULL;
}

static bool may_use_local_memory(const struct launch *launch)
{
    bool may = launch->kernel->shared_memory || launch->shared_memory;
    for (size_t k = 0; k < launch->argument_count; k++)
        may |= launch->arguments[k].kind == LAUNCH_LOCAL;
    return may;
}

static bool launch_filler(const struct candidate *candidate, struct view counts, uint64_t blocks,
                          struct error *error)
{
    const struct worker_context *worker = candidate->worker;
    uint32_t word = surroundings_word(candidate->surroundings, 0);
    const struct launch_argument arguments[] = {
        {LAUNCH_BUFFER, "counts", .view = counts},
        {LAUNCH_SCALAR, "word", .bytes = &word, .size = sizeof word},
    };
    bool is_dynamic = worker->info.features & FEATURE_DYNAMIC_SHARED;
    struct launch launch = {
        .kernel = candidate->local_filler,
        .dimensions = 1,
        .block = {LOCAL_FILLER_BLOCK, 1, 1},
        .grid = {blocks, 1, 1},
        .cluster = {1, 1, 1},
        .shared_memory = is_dynamic ? local_filler_size(&worker->info) : 0,
        .arguments = arguments,
        .argument_count = COUNT_OF(arguments),
    };
    return launch_check(&worker->info, &launch, error) &&
           worker->cache.backend->launch(worker->cache.device, 0, &launch, error);
}

/* Runs the filler on an idle CPU, and gives the most blocks that were running at once. */
static bool count_threads(const struct candidate *candidate, uint64_t blocks, unsigned *threads,
                          struct error *error)
{
    struct device_cache *cache = &candidate->worker->cache;
    uint32_t counts[2] = {0};
    struct cached_buffer *buffer = device_cache_buffer(cache, hash_of_text("running blocks"),
                                                       sizeof counts, MEMORY_DEVICE, error);
    bool ok = buffer && cache->backend->upload(cache->device, cached_view(buffer), counts, error) &&
              launch_filler(candidate, cached_view(buffer), blocks, error) &&
              cache->backend->download(cache->device, cached_view(buffer), counts, error);
    *threads = counts[1];
    return ok;
}

/*
 * Each thread of a CPU's driver has its own local memory, and takes blocks when it gets a core. On
 * a busy machine, one thread may take all the filler's blocks, and another the kernel's. So the
 * filler gets more blocks until it is seen to run on every thread at once.
 */
static bool fill_on_every_thread(const struct candidate *candidate, uint64_t blocks,
                                 struct error *error)
{
    struct worker_context *worker = candidate->worker;
    unsigned wanted = worker->driver_threads ? worker->driver_threads : worker->info.compute_units;
    for (;; blocks *= 2) {
        unsigned threads;
        if (!count_threads(candidate, blocks, &threads, error))
            return false;
        if (threads >= wanted)
            return true;
        if (blocks >= (uint64_t)MOST_BLOCKS_FOR_A_THREAD * threads ||
            2 * blocks > worker->info.max_grid[0]) {
            worker->driver_threads = threads;
            return true;
        }
    }
}

/* The wait for the driver's threads does not count against the kernel's timeout. */
static bool fill_on_cpu(const struct candidate *candidate, uint64_t blocks, struct error *error)
{
    struct worker_context *worker = candidate->worker;
    struct activity before = worker->activity;
    if (!device_cache_wait_idle(&worker->cache, error))
        return false;
    worker_announce(worker, before.kind, candidate->timing.compile_timeout);
    bool ok = fill_on_every_thread(candidate, blocks, error);
    worker_announce(worker, before.kind, before.seconds);
    return ok;
}

bool local_memory_fill(void *context, const struct launch *next, struct error *error)
{
    struct candidate *candidate = context;
    const struct device_info *device = &candidate->worker->info;
    const struct buffers *buffers = &candidate->buffers;
    size_t any = 0, count = buffers->binding->spec->argument_count;
    while (any < count && !buffers->live[any])
        any++;
    if (any == count || !may_use_local_memory(next) ||
        candidate->local_fills++ >= MOST_FILLS_IN_A_RUN)
        return true;
    uint64_t blocks = FEWEST_BLOCKS + (uint64_t)BLOCKS_FOR_A_COMPUTE_UNIT * device->compute_units;
    struct view untouched = {buffers->live[any]->buffer, .size = sizeof(uint32_t)};
    return (device->is_cpu ? fill_on_cpu(candidate, blocks, error)
                           : launch_filler(candidate, untouched, blocks, error)) ||
           error->kind == ERROR_REFUSED;
}
