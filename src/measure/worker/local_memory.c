/* Leaves loud values in the device's local memory, for a kernel that reads it unwritten to find. */
#include "measure/worker/candidate.h"

/* Enough that blocks come to lie on all the local memory of every compute unit. */
enum { BLOCKS_FOR_A_COMPUTE_UNIT = 8, FEWEST_BLOCKS = 64 };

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

bool local_memory_fill(void *context, const struct launch *next, struct error *error)
{
    struct candidate *candidate = context;
    const struct worker_context *worker = candidate->worker;
    const struct buffers *buffers = &candidate->buffers;
    size_t any = 0, count = buffers->binding->spec->argument_count;
    while (any < count && !buffers->live[any])
        any++;
    if (any == count || !may_use_local_memory(next) ||
        candidate->local_fills++ >= MOST_FILLS_IN_A_RUN)
        return true;
    uint32_t word = surroundings_word(candidate->surroundings, 0);
    const struct launch_argument arguments[] = {
        {LAUNCH_BUFFER, "unused", .view = {buffers->live[any]->buffer, .size = sizeof word}},
        {LAUNCH_SCALAR, "word", .bytes = &word, .size = sizeof word},
    };
    bool is_dynamic = worker->info.features & FEATURE_DYNAMIC_SHARED;
    struct launch launch = {
        .kernel = candidate->local_filler,
        .dimensions = 1,
        .block = {LOCAL_FILLER_BLOCK, 1, 1},
        .grid = {FEWEST_BLOCKS + (uint64_t)BLOCKS_FOR_A_COMPUTE_UNIT * worker->info.compute_units,
                 1, 1},
        .cluster = {1, 1, 1},
        .shared_memory = is_dynamic ? local_filler_size(&worker->info) : 0,
        .arguments = arguments,
        .argument_count = COUNT_OF(arguments),
    };
    return (launch_check(&worker->info, &launch, error) &&
            worker->cache.backend->launch(worker->cache.device, 0, &launch, error)) ||
           error->kind == ERROR_REFUSED;
}
