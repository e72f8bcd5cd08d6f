/* A bottleneck in words. */
#include <math.h>

#include "output/explain/text.h"

static const double TELLING_STALL = 0.25; /* of a warp's cycles */

static const char *const COUNTER_WORDS[COUNTER_COUNT] = {
    [COUNTER_TENSOR_USE] = "the tensor cores",
    [COUNTER_FMA_USE] = "the float pipe",
    [COUNTER_DOUBLE_USE] = "the double pipe",
    [COUNTER_INTEGER_USE] = "the integer pipe",
    [COUNTER_SPECIAL_USE] = "the special-function pipe",
    [COUNTER_ISSUE_USE] = "instruction issue",
    [COUNTER_MEMORY_USE] = "device memory",
    [COUNTER_CACHE_USE] = "the L2 cache",
    [COUNTER_L1_USE] = "L1 and shared memory",
    [COUNTER_STALL_MEMORY] = "data from global or local memory",
    [COUNTER_STALL_SHARED] = "data from shared memory, or a special function",
    [COUNTER_STALL_BARRIER] = "a barrier",
    [COUNTER_STALL_PIPE] = "a busy arithmetic pipe",
    [COUNTER_STALL_MEMORY_QUEUE] = "room in the queue to global or local memory",
    [COUNTER_STALL_SHARED_QUEUE] = "room in the queue to shared memory and special functions",
    [COUNTER_STALL_DEPENDENCY] = "the result of the instruction before",
};

static const struct {
    const char *name, *advice;
} KINDS[BOTTLENECK_COUNT] = {
    [BOTTLENECK_UNKNOWN] = {"unknown", NULL},
    [BOTTLENECK_NONE] = {"none of these",
                         "Look for scattered accesses, chains of dependent instructions, barriers "
                         "and atomics."},
    [BOTTLENECK_MEMORY] =
        {"memory", "To gain, move fewer bytes: reuse data, and keep a warp's accesses adjacent."},
    [BOTTLENECK_LATENCY] =
        {"memory latency",
         "To gain, have more loads in flight in each thread: wider ones, or an unrolled loop."},
    [BOTTLENECK_ARITHMETIC] = {"arithmetic", "To gain, use fewer instructions, or cheaper ones."},
    [BOTTLENECK_LAUNCH] = {"launch time", "To gain, do more in each launch: fuse kernels, or batch "
                                          "problems."},
    [BOTTLENECK_BLOCKS] = {"too few blocks", "To gain, split the work among more blocks."},
    [BOTTLENECK_SPILLS] = {"spills", "To gain, keep fewer values in a thread, and index its arrays "
                                     "with constants."},
    [BOTTLENECK_OCCUPANCY] = {"occupancy", "To gain, let a unit hold more threads, or give each "
                                           "more independent work."},
};

const char *bottleneck_name(enum bottleneck_kind kind)
{
    return KINDS[kind].name;
}

const char *shown_advice(const struct explanation *explanation)
{
    const struct bottleneck *found = &explanation->bottleneck;
    const struct load *memory = &found->memory;
    if (found->kind != BOTTLENECK_MEMORY || memory->share != memory->usage.share)
        return KINDS[found->kind].advice;
    if (found->certainty == CERTAINTY_LIKELY)
        return "Short of the limit, more loads in flight may gain: wider ones, or an unrolled "
               "loop.";
    return memory->basis == BASIS_WORK
               ? "Little is left to gain, except by less work: fused kernels, or narrower types."
               : KINDS[found->kind].advice;
}

const char *scarce_name(enum scarce scarce)
{
    static const char *const NAMES[] = {"threads", "blocks", "registers", "shared memory"};
    return NAMES[scarce];
}

static const char *load_verdict(struct arena *arena, const struct load *load)
{
    const char *share = shown_percent(arena, load->share);
    if (load->share != load->usage.share)
        return arena_printf(arena, "%s use of %s", share, COUNTER_WORDS[load->busiest.counter]);
    return arena_printf(arena, "%s%s of the %s", load->basis == BASIS_BUFFERS ? "at least " : "",
                        share,
                        load->limit == LIMIT_ARITHMETIC ? "peak"
                        : load->limit == LIMIT_CACHE    ? "cache's speed"
                                                        : "speed of a copy");
}

static const char *verdict_figure(struct arena *arena, const struct explanation *explanation)
{
    const struct bottleneck *found = &explanation->bottleneck;
    const struct footprint *footprint = &explanation->compared[ROLE_WINNER].footprint;
    switch (found->kind) {
    case BOTTLENECK_MEMORY:
        return load_verdict(arena, &found->memory);
    case BOTTLENECK_ARITHMETIC:
        return load_verdict(arena, &found->arithmetic);
    case BOTTLENECK_LAUNCH:
        return arena_printf(arena, "%s of the time", shown_percent(arena, found->launch_share));
    case BOTTLENECK_BLOCKS:
        return bottleneck_lacks_threads(found)
                   ? arena_printf(arena, "%s of the device's threads",
                                  shown_percent(arena, found->thread_share))
                   : arena_printf(arena, "%s of the units are busy",
                                  shown_percent(arena, found->busy_units));
    case BOTTLENECK_LATENCY:
        return arena_printf(arena, "warps wait for loads in %s of their cycles",
                            shown_percent(arena, found->stall.share));
    case BOTTLENECK_SPILLS:
        return isnan(found->local_share)
                   ? arena_printf(arena, "%s for each thread",
                                  shown_counted(arena, footprint->spills, "byte"))
                   : arena_printf(arena, "%s of all loads and stores",
                                  shown_percent(arena, found->local_share));
    case BOTTLENECK_OCCUPANCY:
        return arena_printf(arena, "%s of a unit's threads",
                            shown_percent(arena, found->occupancy));
    case BOTTLENECK_NONE:
        return "no figure accounts for the time";
    default:
        if (!isnan(found->impossible_share))
            return arena_printf(arena, "a share of %s shows that %s is wrong here",
                                shown_percent(arena, found->impossible_share),
                                found->impossible_share == found->launch_share
                                    ? "the launch time"
                                    : "the limit or the work");
        return !explanation->result.device    ? "a recording has no spec, and no device to measure"
               : explanation->result.outdated ? "the spec has changed since"
                                              : "no known figure accounts for the time";
    }
}

const char *shown_verdict(struct arena *arena, const struct explanation *explanation)
{
    static const char *const DOUBTS[] = {"", "probably ", "perhaps "};
    const struct bottleneck *found = &explanation->bottleneck;
    return arena_printf(arena, "%s%s: %s", DOUBTS[found->certainty], bottleneck_name(found->kind),
                        verdict_figure(arena, explanation));
}

static const char *usage_text(struct arena *arena, const struct load *load,
                              const struct share *share)
{
    bool is_flop = load->limit == LIMIT_ARITHMETIC;
    const char *work = shown_with_prefix(arena, load->usage.work, is_flop ? "FLOP" : "B"),
               *unit = is_flop ? "FLOP/s" : "B/s";
    if (load->basis == BASIS_BUFFERS && isnan(load->share))
        return arena_printf(arena,
                            "unknown: no work.bytes, and the buffers' %s cannot all be used "
                            "in this time",
                            work);
    const char *rates =
        arena_printf(arena, "%s of %s%s",
                     shown_with_prefix(arena, 1000 * load->usage.work / share->time_ms, unit),
                     shown_with_prefix(arena, load->usage.peak, unit),
                     is_flop ? (share->is_double ? " in double" : " in float")
                             : (load->limit == LIMIT_CACHE ? " in the cache" : ""));
    if (load->basis == BASIS_BUFFERS)
        return arena_printf(arena, "the buffers' %s or more, at %s; no work.bytes", work, rates);
    return arena_printf(arena, "%s%s at %s", work, load->basis == BASIS_COUNTERS ? " counted," : "",
                        rates);
}

static struct finding load_finding(struct arena *arena, const char *topic, const char *key,
                                   const struct load *load, const struct share *share)
{
    const char *text = load->basis ? usage_text(arena, load, share) : NULL;
    if (text && load->usage.work == 0)
        text = "none";
    bool is_by_counter = !isnan(load->busiest.share) && load->share != load->usage.share;
    if (is_by_counter) {
        const char *part = arena_printf(arena, "use of %s", COUNTER_WORDS[load->busiest.counter]);
        text = text && load->usage.work > 0 ? arena_printf(arena, "%s; %s", part, text) : part;
    }
    if (!text && share->limits.is_known)
        text = arena_printf(arena, "unknown: the spec has no work.%s", key);
    return (struct finding){topic, load->share, text};
}

static const char *launch_text(struct arena *arena, const struct bottleneck *found,
                               const struct compared *winner)
{
    if (isnan(found->launch_ms))
        return NULL;
    const char *time = shown_time(arena, found->launch_ms);
    if (found->launch_ms > winner->share.of[LIMIT_LAUNCH].peak)
        return arena_printf(arena, "%s take %s",
                            shown_counted(arena, winner->footprint.launches, "empty kernel"), time);
    const char *text = arena_printf(arena, "an empty launch takes %s", time);
    return winner->footprint.launches > 1
               ? arena_printf(arena, "%s; there are %s, but later ones may cost less", text,
                              shown_count(arena, winner->footprint.launches))
               : text;
}

static const char *blocks_text(struct arena *arena, const struct result *result,
                               const struct bottleneck *found, const struct footprint *footprint)
{
    if (footprint->has_call)
        return "unknown: a host function launches what it likes";
    if (isnan(footprint->blocks) && isnan(footprint->threads))
        return "unknown: only running the steps tells the grid";
    const char *text = isnan(footprint->blocks)
                           ? arena_printf(arena, "%s in automatic blocks",
                                          shown_counted(arena, footprint->threads, "thread"))
                           : shown_counted(arena, footprint->blocks, "block");
    if (footprint->fewest_blocks < footprint->blocks)
        text = arena_printf(arena, "launches of %s to %s",
                            shown_count(arena, footprint->fewest_blocks), text);
    double units = result_compute_units(result);
    if (!isnan(units))
        text = arena_printf(arena, "%s on %s", text, shown_counted(arena, units, "compute unit"));
    if (found->waves >= 1)
        text = arena_printf(arena, "%s, in %.1f waves", text, found->waves);
    if (bottleneck_lacks_threads(found))
        return arena_printf(arena, "of the device's threads: %s", text);
    return isnan(found->busy_units) ? text : arena_printf(arena, "of the units are busy: %s", text);
}

static const char *occupancy_text(struct arena *arena, const struct device_info *device,
                                  const struct bottleneck *found, const struct footprint *footprint)
{
    if (isnan(footprint->occupancy)) {
        if (!isnan(found->occupancy))
            return "counted, as a mean over the launches";
        if (device->is_cpu || footprint->has_call)
            return NULL;
        return !device->unit.threads
                   ? "unknown: the database does not say what a compute unit holds"
               : footprint->kernel_count > 1
                   ? "unknown: registers and shared memory are the most of several kernels"
                   : "unknown: the spec does not fix the block";
    }
    const char *text = arena_printf(arena, "a unit holds %s of %s",
                                    shown_counted(arena, footprint->blocks_per_unit, "block"),
                                    shown_counted(arena, footprint->block, "thread"));
    struct unit_capacity unit = device->unit;
    if (footprint->occupancy < footprint->possible_occupancy)
        return arena_printf(arena, "%s, but gets at most %.0f", text,
                            ceil(footprint->blocks / device->compute_units));
    if (footprint->scarce == SCARCE_REGISTERS)
        return arena_printf(arena, "%s, at %.0f registers each of its %s", text,
                            footprint->registers, shown_count(arena, unit.registers));
    if (footprint->scarce == SCARCE_SHARED_MEMORY)
        return arena_printf(arena, "%s, at %s each of its %s shared", text,
                            shown_bytes(arena, footprint->shared_memory),
                            shown_bytes(arena, unit.shared_memory));
    bool is_bound =
        isnan(footprint->registers) || (footprint->shared_memory > 0 && !unit.shared_memory);
    return is_bound ? arena_printf(arena, "%s, or fewer: not all limits are known", text) : text;
}

static const char *spills_text(struct arena *arena, const struct bottleneck *found,
                               const struct footprint *footprint)
{
    const char *text = footprint->spills > 0
                           ? arena_printf(arena, "%s of local memory for each thread%s",
                                          shown_counted(arena, footprint->spills, "byte"),
                                          footprint->kernel_count > 1 ? " of some kernel" : "")
                           : NULL;
    if (found->local_bytes > 0 || (text && found->local_bytes == 0))
        return arena_printf(arena, "%s; %s of traffic counted", text ? text : "local memory",
                            shown_bytes(arena, found->local_bytes));
    return text || isnan(footprint->spills) ? text : "none";
}

size_t findings_list(struct arena *arena, const struct explanation *explanation,
                     struct finding findings[MOST_FINDINGS])
{
    const struct result *result = &explanation->result;
    const struct bottleneck *found = &explanation->bottleneck;
    const struct compared *winner = &explanation->compared[ROLE_WINNER];
    const struct footprint *footprint = &winner->footprint;
    if (!result->device || !result->problem)
        return 0;
    const struct finding all[MOST_FINDINGS] = {
        load_finding(arena, "memory", "bytes", &found->memory, &winner->share),
        load_finding(arena, "arithmetic", "flop", &found->arithmetic, &winner->share),
        {"launch", found->launch_share, launch_text(arena, found, winner)},
        {"blocks", bottleneck_lacks_threads(found) ? found->thread_share : found->busy_units,
         blocks_text(arena, result, found, footprint)},
        {"occupancy", found->occupancy, occupancy_text(arena, result->device, found, footprint)},
        {"spills", found->local_bytes > 0 ? found->local_share : NAN,
         spills_text(arena, found, footprint)},
        {"waiting", found->stall.share,
         found->stall.share >= TELLING_STALL ? arena_printf(arena, "of a warp's cycles, for %s",
                                                            COUNTER_WORDS[found->stall.counter])
                                             : NULL},
    };
    size_t count = 0;
    for (size_t k = 0; k < MOST_FINDINGS; k++)
        if (all[k].text)
            findings[count++] = all[k];
    return count;
}
