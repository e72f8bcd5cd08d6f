/*
 * CUPTI's types are declared here, as far as they are needed. Those parts are the same in all of
 * its releases, so a build needs none of its headers.
 */
#include "device/cuda/activity.h"

#include <stdlib.h>

#include "device/cuda/toolkit.h"

enum { KIND_MEMCPY = 1, KIND_MEMSET = 2, KIND_CONCURRENT_KERNEL = 10, FLUSH_FORCED = 1 };
enum { RECORD_BYTES = 1 << 20 };

static const int KINDS[] = {KIND_MEMCPY, KIND_MEMSET, KIND_CONCURRENT_KERNEL};

/* The start of a record of each of those kinds. Times are in nanoseconds. */
struct record {
    int kind;
    char unused[12];
    uint64_t start, end;
};

typedef void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                         size_t used);

struct cupti {
    int (*cuptiActivityRegisterCallbacks)(give_buffer *give, take_buffer *take);
    int (*cuptiActivityEnable)(int kind);
    int (*cuptiActivityDisable)(int kind);
    int (*cuptiActivityFlushAll)(uint32_t flags);
    int (*cuptiActivityGetNextRecord)(uint8_t *buffer, size_t used, struct record **record);
    int (*cuptiGetResultString)(int result, const char **text);
};

/* CUPTI's callbacks take no context. It calls them one at a time, and is done after a flush. */
static struct cupti cupti;
static struct record *records;
static size_t record_count;

static void give(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = xmalloc(*size = RECORD_BYTES);
    *most_records = 0;
}

static void take(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t used)
{
    (void)context, (void)stream, (void)size;
    for (struct record *record = NULL;
         cupti.cuptiActivityGetNextRecord(buffer, used, &record) == 0;)
        for (size_t k = 0; k < COUNT_OF(KINDS); k++)
            if (record->kind == KINDS[k])
                ARRAY_PUSH(records, record_count, *record);
    free(buffer);
}

static bool check(int result, struct error *error)
{
    const char *text = NULL;
    if (result)
        cupti.cuptiGetResultString(result, &text);
    return !result || error_set(error, ERROR_MACHINE, "cannot time a host function's work: %s",
                                text ? text : "CUPTI failed");
}

#define REQUIRED(function) LIBRARY_REQUIRED(struct cupti, function)

static bool load(const struct cuda_driver *driver, struct error *error)
{
    static const struct library_symbol SYMBOLS[] = {
        REQUIRED(cuptiActivityRegisterCallbacks) REQUIRED(cuptiActivityEnable)
            REQUIRED(cuptiActivityDisable) REQUIRED(cuptiActivityFlushAll)
                REQUIRED(cuptiActivityGetNextRecord) REQUIRED(cuptiGetResultString)};
    int version = 0;
    driver->cuDriverGetVersion(&version);
    struct cupti loaded = {0};
    if (!cuda_toolkit_load_cupti(version / 1000, SYMBOLS, COUNT_OF(SYMBOLS), &loaded, error))
        return error_prefix(error, "timing a host function needs the toolkit's CUPTI: ");
    cupti = loaded;
    return check(cupti.cuptiActivityRegisterCallbacks(give, take), error);
}

bool cuda_activity_begin(const struct cuda_driver *driver, struct error *error)
{
    bool ok = cupti.cuptiActivityEnable || load(driver, error);
    for (size_t k = 0; ok && k < COUNT_OF(KINDS); k++)
        ok = check(cupti.cuptiActivityEnable(KINDS[k]), error);
    return ok;
}

static int by_start(const void *left, const void *right)
{
    const struct record *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

bool cuda_activity_end(double *busy_ms, struct error *error)
{
    bool ok = check(cupti.cuptiActivityFlushAll(FLUSH_FORCED), error);
    for (size_t k = 0; k < COUNT_OF(KINDS); k++)
        cupti.cuptiActivityDisable(KINDS[k]);
    if (record_count)
        qsort(records, record_count, sizeof *records, by_start);
    uint64_t busy = 0, reached = 0;
    for (const struct record *record = records; record < records + record_count; record++) {
        /* A time that is left out would make the function seem faster than it is. */
        ok = ok && (record->start || error_set(error, ERROR_REFUSED,
                                               "CUPTI has lost the times of some of its work"));
        uint64_t start = record->start > reached ? record->start : reached;
        reached = record->end > start ? record->end : start;
        busy += reached - start;
    }
    *busy_ms = (double)busy / 1e6;
    free(records);
    records = NULL;
    record_count = 0;
    return ok;
}
