/*
 * Collects counters. CUPTI makes a range of each kernel that is launched during a pass, so those
 * that are not timed are left out afterwards. Between collections the profiler is disabled.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "device/cuda/counter_set.h"
#include "device/cuda/device.h"

enum { FIRST_CAPACITY = 8, MOST_LAUNCHES = 4096, MOST_PASSES = 1000 };

struct counters {
    struct device *device;
    struct cuda_profiler profiler;
    struct counter_set set;
    size_t capacity; /* in launches; it grows to what a run has needed */

    /*
     * Counters that patch the kernel all get one value if they are collected together. Where there
     * are several, each is collected again by itself: this then has an item for each name.
     */
    struct counters **alone;

    /* These last for one collection. */
    CUpti_RangeProfiler_Object *session;
    uint8_t *data;
    size_t data_size;
    struct cuda_launch_log launch_log;
};

static bool check(const struct counters *counters, CUptiResult result, const char *action,
                  struct error *error)
{
    return cuda_profiler_check(&counters->profiler, result, action, error);
}

static bool prepare_data(struct counters *counters, struct error *error)
{
    const struct cuda_profiler *profiler = &counters->profiler;
    CUPTI_PARAMETERS(RangeProfiler_GetCounterDataSize, size,
                     .pRangeProfilerObject = counters->session, .pMetricNames = counters->set.names,
                     .numMetrics = counters->set.count, .maxNumOfRanges = counters->capacity,
                     .maxNumRangeTreeNodes = (uint32_t)counters->capacity);
    if (!check(counters, profiler->cuptiRangeProfilerGetCounterDataSize(&size),
               "size the counters' data", error))
        return false;
    counters->data_size = size.counterDataSize;
    counters->data = xcalloc(counters->data_size, 1);
    CUPTI_PARAMETERS(RangeProfiler_CounterDataImage_Initialize, image,
                     .pRangeProfilerObject = counters->session,
                     .counterDataSize = counters->data_size, .pCounterData = counters->data);
    return check(counters, profiler->cuptiRangeProfilerCounterDataImageInitialize(&image),
                 "prepare the counters' data", error);
}

/* End it even if this fails. */
static bool begin_session(struct counters *counters, struct error *error)
{
    const struct cuda_profiler *profiler = &counters->profiler;
    CUPTI_PARAMETERS(RangeProfiler_Enable, enable, .ctx = counters->device->context);
    if (!cuda_queues_drain(counters->device, error) ||
        !check(counters, profiler->cuptiRangeProfilerEnable(&enable), "enable the counters", error))
        return false;
    counters->session = enable.pRangeProfilerObject;
    if (!prepare_data(counters, error))
        return false;
    CUPTI_PARAMETERS(RangeProfiler_SetConfig, config, .pRangeProfilerObject = counters->session,
                     .configSize = counters->set.schedule_size, .pConfig = counters->set.schedule,
                     .counterDataImageSize = counters->data_size,
                     .pCounterDataImage = counters->data, .range = CUPTI_AutoRange,
                     .replayMode = CUPTI_UserReplay, .maxRangesPerPass = counters->capacity,
                     .numNestingLevels = 1, .minNestingLevel = 1, .targetNestingLevel = 1);
    return check(counters, profiler->cuptiRangeProfilerSetConfig(&config), "set up the counters",
                 error);
}

static void end_session(struct counters *counters)
{
    CUPTI_PARAMETERS(RangeProfiler_Disable, disable, .pRangeProfilerObject = counters->session);
    if (counters->session)
        counters->profiler.cuptiRangeProfilerDisable(&disable);
    free(counters->data);
    free(counters->launch_log.timed);
    counters->session = NULL;
    counters->data = NULL;
    counters->launch_log = (struct cuda_launch_log){0};
}

static bool run_pass(struct counters *counters, const struct counted_work *work, bool *is_last,
                     struct error *error)
{
    const struct cuda_profiler *profiler = &counters->profiler;
    struct device *device = counters->device;
    CUPTI_PARAMETERS(RangeProfiler_Start, start, .pRangeProfilerObject = counters->session);
    CUPTI_PARAMETERS(RangeProfiler_Stop, stop, .pRangeProfilerObject = counters->session);
    if (!work->reset(work->context, error) || !cuda_queues_drain(device, error) ||
        !check(counters, profiler->cuptiRangeProfilerStart(&start), "start the counters", error))
        return false;
    free(counters->launch_log.timed);
    counters->launch_log = (struct cuda_launch_log){0};
    device->launch_log = &counters->launch_log;
    bool ran = work->run(work->context, error);
    device->launch_log = NULL;
    CUptiResult stopped = profiler->cuptiRangeProfilerStop(&stop);
    *is_last = stop.isAllPassSubmitted;
    return ran && check(counters, stopped, "stop the counters", error);
}

static bool evaluate(struct counters *counters, double *values, struct error *error)
{
    const struct cuda_profiler *profiler = &counters->profiler;
    const struct counter_set *set = &counters->set;
    const struct cuda_launch_log *launch_log = &counters->launch_log;
    CUPTI_PARAMETERS(RangeProfiler_DecodeData, decode, .pRangeProfilerObject = counters->session);
    CUPTI_PARAMETERS(RangeProfiler_GetCounterDataInfo, info, .pCounterDataImage = counters->data,
                     .counterDataImageSize = counters->data_size);
    CUptiResult result = profiler->cuptiRangeProfilerDecodeData(&decode);
    if (!result)
        result = profiler->cuptiRangeProfilerGetCounterDataInfo(&info);
    if (!result && info.numTotalRanges != launch_log->count)
        return error_set(error, ERROR_MACHINE, "CUPTI counted %zu launches of %zu",
                         info.numTotalRanges, launch_log->count);
    double *rows = xcalloc(launch_log->count + 1, set->count * sizeof *rows);
    size_t row_count = 0;
    for (size_t k = 0; !result && k < launch_log->count; k++) {
        if (!launch_log->timed[k])
            continue;
        CUPTI_PARAMETERS(Profiler_Host_EvaluateToGpuValues, range, .pHostObject = set->host,
                         .pCounterDataImage = counters->data,
                         .counterDataImageSize = counters->data_size, .rangeIndex = k,
                         .ppMetricNames = set->names, .numMetrics = set->count,
                         .pMetricValues = rows + row_count++ * set->count);
        result = profiler->cuptiProfilerHostEvaluateToGpuValues(&range);
    }
    for (size_t k = 0; k + 1 < set->count; k++)
        values[k] = counter_set_combine(set, k, rows, row_count);
    free(rows);
    return check(counters, result, "read the counters", error);
}

/* Leaves `values` alone if the launches do not fit, or differ in number from pass to pass. */
static bool run_passes(struct counters *counters, const struct counted_work *work, double *values,
                       struct error *error)
{
    size_t launches = 0;
    bool is_last = false;
    for (int pass = 0; !is_last && pass < MOST_PASSES; pass++) {
        if (!run_pass(counters, work, &is_last, error))
            return false;
        if (counters->launch_log.count > counters->capacity ||
            (pass && counters->launch_log.count != launches))
            return true;
        launches = counters->launch_log.count;
        if (!launches)
            break;
    }
    return !is_last || !launches || evaluate(counters, values, error);
}

static bool collect_together(struct counters *counters, const struct counted_work *work,
                             double *values, struct error *error)
{
    for (size_t k = 0; k + 1 < counters->set.count; k++)
        values[k] = NAN;
    for (;;) {
        bool ok = begin_session(counters, error) && run_passes(counters, work, values, error);
        size_t launches = counters->launch_log.count;
        end_session(counters);
        if (!ok || launches <= counters->capacity || launches > MOST_LAUNCHES)
            return ok;
        counters->capacity = launches;
    }
}

static bool collect(struct counters *counters, const struct counted_work *work, double *values,
                    struct error *error)
{
    bool ok = collect_together(counters, work, values, error);
    for (size_t k = 0; ok && counters->alone && k + 1 < counters->set.count; k++)
        ok = !counters->alone[k] || collect_together(counters->alone[k], work, &values[k], error);
    return ok;
}

static bool create_set(struct counters *counters, const char **names, size_t count, size_t *culprit,
                       struct error *error)
{
    const struct cuda_profiler *profiler = &counters->profiler;
    CUPTI_PARAMETERS(Profiler_Initialize, start, .pPriv = NULL);
    CUPTI_PARAMETERS(Device_GetChipName, chip, .deviceIndex = (size_t)counters->device->handle);
    CUPTI_PARAMETERS(Profiler_GetCounterAvailability, available, .ctx = counters->device->context);
    if (!check(counters, profiler->cuptiProfilerInitialize(&start), "start CUPTI", error) ||
        !check(counters, profiler->cuptiDeviceGetChipName(&chip), "name the device's chip", error))
        return false;
    CUptiResult result = profiler->cuptiProfilerGetCounterAvailability(&available);
    available.pCounterAvailabilityImage =
        arena_alloc(&counters->set.arena, available.counterAvailabilityImageSize, 1);
    if (!result)
        result = profiler->cuptiProfilerGetCounterAvailability(&available);
    return check(counters, result, "use the device's counters", error) &&
           counter_set_create(&counters->set, chip.pChipName, available.pCounterAvailabilityImage,
                              names, count, culprit, error);
}

static void close_counters(struct counters *counters)
{
    for (size_t k = 0; counters->alone && k + 1 < counters->set.count; k++)
        if (counters->alone[k])
            close_counters(counters->alone[k]);
    counter_set_release(&counters->set);
    free(counters);
}

static bool patches_kernel(const char *name)
{
    return strstr(name, "sass_") != NULL;
}

/* A first session shows whether counters are permitted. */
static struct counters *open_counters(struct device *device, const char **names, size_t count,
                                      size_t *culprit, struct error *error)
{
    struct counters *counters = xcalloc(1, sizeof *counters);
    counters->device = device;
    counters->set.profiler = &counters->profiler;
    counters->capacity = FIRST_CAPACITY;
    int version = 0;
    counters->device->driver.cuDriverGetVersion(&version);
    bool ok = cuda_profiler_load(&counters->profiler, version / 1000, error) &&
              create_set(counters, names, count, culprit, error) && begin_session(counters, error);
    end_session(counters);
    size_t patching = 0;
    for (size_t k = 0; k < count; k++)
        patching += patches_kernel(names[k]);
    if (patching > 1)
        counters->alone = arena_alloc(&counters->set.arena, count, sizeof(struct counters *));
    for (size_t k = 0; ok && counters->alone && k < count; k++)
        ok = !patches_kernel(names[k]) ||
             (counters->alone[k] = open_counters(device, &names[k], 1, culprit, error));
    if (ok)
        return counters;
    close_counters(counters);
    return NULL;
}

const struct counting cuda_counting = {open_counters, close_counters, collect};
