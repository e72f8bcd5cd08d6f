/*
 * Checks buffers on the device. Gather a batch of inspections, run it, and read their findings:
 * only those come back to the host. Every view starts at a multiple of VIEW_ALIGNMENT.
 */
#pragma once

#include "measure/steps/device_cache.h"

/* Numbers of one type at a fixed stride: one field of a buffer's structs, or a whole plain one. */
struct field {
    enum number number;
    size_t offset, stride, count;
    /* For an array in a struct: `run` numbers, `step` bytes apart, lie at each stride. Else 0. */
    size_t run, step;
};

static inline size_t field_run(struct field field)
{
    return field.run ? field.run : 1;
}

/* Where the number with this index lies. */
static inline size_t field_offset(struct field field, size_t index)
{
    return field.offset + (field.run
                               ? index / field.run * field.stride + index % field.run * field.step
                               : index * field.stride);
}

struct tolerance {
    bool exact;
    double rtol, atol;
    double bias_rtol, bias_atol; /* past these a number is near the limit; both 0 to count none */
    unsigned norm;     /* 1 or 2 to sum the errors and judge only whether each number is finite */
    double scale;      /* of each error in that sum, to keep it within a float's range */
    double norm_bound; /* the most that the norm of the error may be */
};

/* How far the worst numbers are off, in two measures. */
struct excess {
    double absolute; /* the least atol with which all would pass */
    double relative; /* the least factor on both tolerances with which all would */
};

struct finding {
    size_t wrong; /* how many numbers, or 4-byte words, are wrong */
    size_t first; /* the index of that number, or the offset of that word in the view */
    size_t near_limit;
    double largest_error, error_sum;
    struct excess excess; /* zero if all pass; infinite if no tolerance would do */
    uint32_t checksum;
};

struct inspector {
    struct device_cache *cache;
    const struct device_info *device;
    struct kernel *kernel;
    bool with_double; /* how the kernel was built */
    struct cached_buffer *flush_buffer, *flush_verdicts;
    struct pass *passes;
    size_t pass_count;
    struct finding *findings;
    size_t finding_count;
};

/* Starts a batch. Each of the next three calls adds one finding to it. */
void inspector_begin(struct inspector *inspector);
void inspector_same_bytes(struct inspector *inspector, struct view got, struct view want);
void inspector_pattern(struct inspector *inspector, struct view view, size_t begin, size_t end,
                       uint32_t word);
void inspector_compare(struct inspector *inspector, struct view got, struct view want,
                       struct field field, struct tolerance tolerance);
bool inspector_run(struct inspector *inspector, struct error *error);

/* A batch of its own. */
bool inspector_checksum(struct inspector *inspector, struct view view, uint32_t *checksum,
                        struct error *error);

/* Fills a buffer that kernels are never given, and keeps a checksum to detect stray writes. */
bool inspector_upload(struct inspector *inspector, struct cached_buffer *cached, const void *bytes,
                      struct error *error);

/*
 * Queues a read of more memory than the device's caches hold. A write would leave dirty lines, for
 * the timed kernel to pay for. Each flush follows a call that prepares it while the device is idle.
 */
bool inspector_prepare_flush(struct inspector *inspector, struct error *error);
bool inspector_flush_cache(struct inspector *inspector, struct error *error);
