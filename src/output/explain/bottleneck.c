#include "output/explain/bottleneck.h"

#include <math.h>

/* Shares of the time, for the launch and one load together. */
static const double BINDING = 0.75, PROBABLY_BINDING = 0.6, FAR_FROM_BINDING = 0.4;
static const double MOSTLY_WAITING = 0.5;
static const double SATURATED = 0.8;     /* more blocks could then gain little */
static const double LAUNCH_ALONE = 0.5;  /* a first access to memory takes about as long again */
static const double IMPOSSIBLE = 1.25;   /* above this, the limit or the work is wrong */
static const double FEW_UNITS = 2.0 / 3; /* busy */
static const double SAME_SHARE = 0.05;   /* within this, the summary's figure is kept */
static const double LOW_OCCUPANCY = 0.25;
static const double MOSTLY_LOCAL = 0.5, MUCH_LOCAL = 0.25;

/* A library function such as sinf() takes a smaller stack frame, and seldom touches it. */
enum { MANY_SPILLED_BYTES = 64, SECTORS_IN_A_WAVEFRONT = 4 };

static struct top_counter find_top(const struct counts *counts, enum counter first,
                                   enum counter last, double whole)
{
    struct top_counter top = {first, NAN};
    for (enum counter k = first; k <= last; k++) {
        double share = counts->values[k] / whole;
        if (isfinite(share) && !(share <= top.share))
            top = (struct top_counter){k, share};
    }
    return top;
}

static struct load find_load(const struct share *share, enum limit limit, enum counter first,
                             enum counter last)
{
    struct load load = {BASIS_NONE, limit, share->of[limit],
                        .busiest = find_top(&share->counts, first, last, 100)};
    if (!isnan(load.usage.share))
        load.basis = share->is_counted ? BASIS_COUNTERS : BASIS_WORK;
    bool keeps_usage =
        isnan(load.busiest.share) ||
        (load.usage.share <= IMPOSSIBLE && load.busiest.share <= load.usage.share + SAME_SHARE);
    load.share = keeps_usage ? load.usage.share : load.busiest.share;
    return load;
}

static struct load find_memory_load(const struct share *share)
{
    double memory = share->of[LIMIT_MEMORY].share, cache = share->of[LIMIT_CACHE].share;
    return find_load(share, fmax(memory, cache) == cache ? LIMIT_CACHE : LIMIT_MEMORY,
                     COUNTER_MEMORY_USE, COUNTER_L1_USE);
}

/* A kernel that uses all of its buffers moves at least their bytes. */
static struct load estimate_memory_load(const struct device_info *device, struct share share,
                                        double bytes)
{
    share_apply_bytes(&share, device, bytes, bytes);
    struct load load = find_memory_load(&share);
    load.basis = BASIS_BUFFERS;
    if (load.share > IMPOSSIBLE)
        load.share = NAN;
    return load;
}

double counted_local_bytes(const struct counts *counts)
{
    return SECTOR_BYTES * (counts->values[COUNTER_LOCAL_LOAD_SECTORS] +
                           counts->values[COUNTER_LOCAL_STORE_SECTORS]);
}

static void read_counters(const struct counts *counts, struct bottleneck *found)
{
    const double *of = counts->values;
    double others = SECTOR_BYTES * (of[COUNTER_LOAD_SECTORS] + of[COUNTER_STORE_SECTORS] +
                                    SECTORS_IN_A_WAVEFRONT * of[COUNTER_SHARED_WAVEFRONTS]);
    found->local_bytes = counted_local_bytes(counts);
    found->local_share =
        found->local_bytes == 0 ? 0 : found->local_bytes / (found->local_bytes + others);
    found->stall =
        find_top(counts, COUNTER_STALL_MEMORY, COUNTER_STALL_DEPENDENCY, of[COUNTER_WARP_CYCLES]);
    if (isnan(found->occupancy) && of[COUNTER_OCCUPANCY] > 0)
        found->occupancy = of[COUNTER_OCCUPANCY] / 100;
}

/* These are of the largest launch, and say nothing of a time that other work has a part in. */
static void read_geometry(const struct result *result, const struct footprint *footprint,
                          struct bottleneck *found)
{
    double units =
        footprint->has_call || footprint->has_transfer ? NAN : result_compute_units(result);
    double held =
        isnan(units) || !result->device->unit.threads ? NAN : units * result->device->unit.threads;
    found->busy_units = footprint->blocks / (ceil(footprint->blocks / units) * units);
    if (footprint->fewest_blocks < footprint->blocks && footprint->blocks > units)
        found->busy_units = NAN; /* a smaller launch may fill the units better, or worse */
    found->thread_share = footprint->threads / held;
    found->waves = footprint->blocks / (units * footprint->blocks_per_unit);
    found->occupancy = footprint->occupancy;
}

bool bottleneck_lacks_threads(const struct bottleneck *bottleneck)
{
    return !(bottleneck->busy_units <= FEW_UNITS) && bottleneck->thread_share <= LOW_OCCUPANCY;
}

static bool waits_for_memory(const struct bottleneck *found)
{
    return found->stall.counter == COUNTER_STALL_MEMORY && found->stall.share >= MOSTLY_WAITING;
}

static void conclude(struct bottleneck *found, enum bottleneck_kind kind, enum certainty certainty)
{
    found->kind = kind;
    found->certainty = certainty;
}

/* The launch, memory and arithmetic account for the time, so the greatest of them binds. */
static void name_greatest(const struct share *share, struct bottleneck *found)
{
    const struct load *memory = &found->memory, *arithmetic = &found->arithmetic;
    double most = fmax(memory->share, arithmetic->share);
    const struct load *load = most == memory->share ? memory : arithmetic;
    /* A remark on a share below 1 says that the peak is the wrong one, or in doubt. */
    bool is_doubtful =
        load->basis == BASIS_WORK && most == load->usage.share && share->remark && most <= 1;
    bool is_near = fmax(found->launch_share, 0) + most >= BINDING;
    if (found->launch_share >= most || isnan(most))
        conclude(found, BOTTLENECK_LAUNCH,
                 is_near || found->launch_share >= LAUNCH_ALONE ? CERTAINTY_MEASURED
                                                                : CERTAINTY_LIKELY);
    else if (load == memory && found->local_share >= MOSTLY_LOCAL &&
             !(load->basis == BASIS_WORK && load->usage.share >= PROBABLY_BINDING))
        conclude(found, BOTTLENECK_SPILLS, CERTAINTY_MEASURED);
    else if (!is_near && waits_for_memory(found))
        conclude(found, BOTTLENECK_LATENCY, CERTAINTY_MEASURED);
    else
        conclude(found, load == memory ? BOTTLENECK_MEMORY : BOTTLENECK_ARITHMETIC,
                 is_doubtful                                ? CERTAINTY_POSSIBLE
                 : !is_near || load->basis == BASIS_BUFFERS ? CERTAINTY_LIKELY
                                                            : CERTAINTY_MEASURED);
}

static void judge(const struct footprint *footprint, const struct share *share,
                  struct bottleneck *found)
{
    double load = fmax(fmax(found->memory.share, found->arithmetic.share), 0);
    double launch = fmax(found->launch_share, 0);
    bool knows_all = !isnan(found->memory.share + found->arithmetic.share + found->launch_share);
    enum certainty inferred = knows_all ? CERTAINTY_LIKELY : CERTAINTY_POSSIBLE;
    bool spills = isnan(found->local_share)
                      ? footprint->spills >= MANY_SPILLED_BYTES && footprint->kernel_count <= 1
                      : found->local_share >= MUCH_LOCAL;
    bool has_few_threads = found->thread_share <= LOW_OCCUPANCY &&
                           !(2 * found->thread_share > footprint->possible_occupancy);

    double reached = share->counts.values[COUNTER_OCCUPANCY] / 100;
    bool is_confirmed = reached > 0 && reached <= LOW_OCCUPANCY && launch + load < FAR_FROM_BINDING;

    found->impossible_share = fmax(load, launch) > IMPOSSIBLE ? fmax(load, launch) : NAN;
    if (!isnan(found->impossible_share))
        conclude(found, BOTTLENECK_UNKNOWN, CERTAINTY_MEASURED);
    else if (found->busy_units <= FEW_UNITS && launch < LAUNCH_ALONE && launch + load < SATURATED)
        conclude(found, BOTTLENECK_BLOCKS,
                 isnan(found->launch_share) ? CERTAINTY_POSSIBLE
                 : is_confirmed             ? CERTAINTY_MEASURED
                                            : CERTAINTY_LIKELY);
    else if (launch >= LAUNCH_ALONE || launch + load >= PROBABLY_BINDING)
        name_greatest(share, found);
    else if (spills)
        conclude(found, BOTTLENECK_SPILLS, inferred);
    else if (has_few_threads)
        conclude(found, BOTTLENECK_BLOCKS, is_confirmed ? CERTAINTY_MEASURED : inferred);
    else if (found->occupancy <= LOW_OCCUPANCY)
        conclude(found, BOTTLENECK_OCCUPANCY, is_confirmed ? CERTAINTY_MEASURED : inferred);
    else if (waits_for_memory(found))
        conclude(found, BOTTLENECK_LATENCY, CERTAINTY_MEASURED);
    else
        conclude(found, knows_all ? BOTTLENECK_NONE : BOTTLENECK_UNKNOWN, CERTAINTY_MEASURED);
}

struct bottleneck bottleneck_find(const struct result *result, const struct footprint *footprint,
                                  const struct share *share)
{
    struct bottleneck found = {
        .memory = find_memory_load(share),
        .arithmetic = find_load(share, LIMIT_ARITHMETIC, COUNTER_TENSOR_USE, COUNTER_ISSUE_USE),
    };
    if (isnan(found.memory.share) && share->time_ms > 0 && footprint->buffer_bytes >= 0)
        found.memory = estimate_memory_load(result->device, *share, footprint->buffer_bytes);
    /* Only the first launch starts on an idle device. */
    double further_ms = (footprint->launches - 1) * share->limits.sustained_launch_ms;
    found.launch_ms = share->of[LIMIT_LAUNCH].peak + fmax(further_ms, 0);
    found.launch_share = found.launch_ms / share->time_ms;
    read_geometry(result, footprint, &found);
    read_counters(&share->counts, &found);
    judge(footprint, share, &found);
    return found;
}
