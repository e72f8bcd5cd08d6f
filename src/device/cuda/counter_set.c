#include "device/cuda/counter_set.h"

#include <string.h>

#include "base/memory.h"
#include "base/suggest.h"

static const char DURATION[] = "gpu__time_duration.sum";

/* A name is a base, such as dram__bytes_read, and a suffix that starts with a dot. */
static const char *nearest_base(struct counter_set *set, const char *typed, CUpti_MetricType *type)
{
    struct suggestion suggestion = {.typed = typed};
    for (int kind = 0; kind < CUPTI_METRIC_TYPE__COUNT; kind++) {
        CUPTI_PARAMETERS(Profiler_Host_GetBaseMetrics, bases, .pHostObject = set->host,
                         .metricType = (CUpti_MetricType)kind);
        if (set->profiler->cuptiProfilerHostGetBaseMetrics(&bases))
            continue;
        const char *before = suggestion.nearest;
        for (size_t k = 0; k < bases.numMetrics; k++)
            suggestion_offer(&suggestion, bases.ppMetricNames[k]);
        if (suggestion.nearest != before) {
            suggestion.nearest = arena_strdup(&set->arena, suggestion.nearest);
            *type = bases.metricType;
        }
    }
    return suggestion.nearest;
}

static const char *nearest_name(struct counter_set *set, const char *typed)
{
    static const char *const USUAL_SUFFIXES[CUPTI_METRIC_TYPE__COUNT] = {
        [CUPTI_METRIC_TYPE_COUNTER] = ".sum",
        [CUPTI_METRIC_TYPE_RATIO] = ".ratio",
        [CUPTI_METRIC_TYPE_THROUGHPUT] = ".avg.pct_of_peak_sustained_elapsed",
    };
    size_t length = strcspn(typed, ".");
    CUpti_MetricType type = CUPTI_METRIC_TYPE_COUNTER;
    const char *base = nearest_base(set, arena_strndup(&set->arena, typed, length), &type);
    if (!base)
        return NULL;
    CUPTI_PARAMETERS(Profiler_Host_GetSubMetrics, suffixes, .pHostObject = set->host,
                     .metricType = type, .pMetricName = base);
    struct suggestion suffix = {.typed = typed + length};
    if (!set->profiler->cuptiProfilerHostGetSubMetrics(&suffixes))
        for (size_t k = 0; k < suffixes.numOfSubmetrics; k++)
            suggestion_offer(&suffix, suffixes.ppSubMetrics[k]);
    return arena_printf(&set->arena, "%s%s", base,
                        suffix.nearest ? suffix.nearest : USUAL_SUFFIXES[type]);
}

static bool add_counter(struct counter_set *set, const char *chip, size_t index,
                        struct error *error)
{
    const char *name = set->names[index];
    CUPTI_PARAMETERS(Profiler_Host_ConfigAddMetrics, added, .pHostObject = set->host,
                     .ppMetricNames = &set->names[index], .numMetrics = 1);
    /* CUPTI schedules a bare base, but can give no value for it. */
    if (strchr(name, '.') && !set->profiler->cuptiProfilerHostConfigAddMetrics(&added))
        return true;
    struct suggestion suggestion = {.nearest = nearest_name(set, name)};
    if (suggestion.nearest && strcmp(suggestion.nearest, name) == 0)
        return error_set(error, ERROR_INPUT, "this %s cannot collect the counter '%s'", chip, name);
    return error_set(error, ERROR_INPUT, "the %s has no counter '%.200s'%s", chip, name,
                     suggestion_hint(&suggestion));
}

static bool make_schedule(struct counter_set *set, struct error *error)
{
    const struct cuda_profiler *profiler = set->profiler;
    CUPTI_PARAMETERS(Profiler_Host_GetConfigImageSize, size, .pHostObject = set->host);
    CUptiResult result = profiler->cuptiProfilerHostGetConfigImageSize(&size);
    set->schedule_size = size.configImageSize;
    set->schedule = arena_alloc(&set->arena, set->schedule_size, 1);
    CUPTI_PARAMETERS(Profiler_Host_GetConfigImage, image, .pHostObject = set->host,
                     .configImageSize = set->schedule_size, .pConfigImage = set->schedule);
    if (!result)
        result = profiler->cuptiProfilerHostGetConfigImage(&image);
    return cuda_profiler_check(profiler, result, "schedule the counters", error);
}

bool counter_set_create(struct counter_set *set, const char *chip, const uint8_t *availability,
                        const char **names, size_t count, size_t *culprit, struct error *error)
{
    set->count = count + 1;
    set->names = arena_alloc(&set->arena, set->count, sizeof *set->names);
    memcpy(set->names, names, count * sizeof *names);
    set->names[count] = DURATION;
    CUPTI_PARAMETERS(Profiler_Host_Initialize, start,
                     .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER, .pChipName = chip,
                     .pCounterAvailabilityImage = availability);
    if (!cuda_profiler_check(set->profiler, set->profiler->cuptiProfilerHostInitialize(&start),
                             "list the device's counters", error))
        return false;
    set->host = start.pHostObject;
    for (size_t k = 0; k < set->count; k++)
        if (!add_counter(set, chip, k, error)) {
            *culprit = k < count ? k : 0;
            return false;
        }
    return make_schedule(set, error);
}

void counter_set_release(struct counter_set *set)
{
    CUPTI_PARAMETERS(Profiler_Host_Deinitialize, end, .pHostObject = set->host);
    if (set->host)
        set->profiler->cuptiProfilerHostDeinitialize(&end);
    arena_release(&set->arena);
}

static bool is_plain_count(const char *name)
{
    static const char *const ROLL_UPS[] = {".sum", ".avg", ".min", ".max"};
    for (size_t k = 0; k < COUNT_OF(ROLL_UPS); k++)
        if (strcmp(name + strcspn(name, "."), ROLL_UPS[k]) == 0)
            return true;
    return false;
}

double counter_set_combine(const struct counter_set *set, size_t index, const double *rows,
                           size_t row_count)
{
    double sum = 0, weighted = 0, duration = 0;
    for (size_t k = 0; k < row_count; k++) {
        const double *row = rows + k * set->count;
        sum += row[index];
        weighted += row[index] * row[set->count - 1];
        duration += row[set->count - 1];
    }
    return is_plain_count(set->names[index]) ? sum : weighted / duration;
}
