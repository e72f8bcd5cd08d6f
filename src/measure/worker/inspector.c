#include "measure/worker/inspector.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum task {
    TASK_SAME_BYTES,
    TASK_PATTERN,
    TASK_CHECKSUM,
    TASK_EXACT,
    TASK_UNSIGNED,
    TASK_SIGNED,
    TASK_REAL,
};

enum {
    /* A pass covers this much at most, which 32 bits can index and every Vulkan device can bind. */
    PASS_BYTES = 64 << 20,
    BLOCK = 128,
    NORM_THREADS = 16384,
    CPU_SHARE = 4096,
};

/* The kernel's scalar arguments, in order. */
struct scalars {
    uint32_t task, count;
    uint32_t spread, pace, share; /* thread t takes `share` items from t * spread, `pace` apart */
    uint32_t verdict;             /* the word at which this pass's record starts */
    uint32_t offset, stride, size, mantissa_bits;
    uint32_t largest_finite; /* the magnitude bits of a number's top word */
    uint32_t pattern;        /* in a comparison: 256 times the field's run, plus its step */
    uint32_t norm;
    uint32_t sums; /* the word at which each thread leaves its part of a norm */
};

struct record {
    uint32_t first_inverted, wrong; /* a checksum is left in `wrong` */
    float largest_error, needed_atol;
    union {
        float narrow;
        double wide;
    } rtol, atol, scale, bias_rtol, bias_atol;
    uint32_t near_limit;
    float needed_factor;
};

/* One launch. */
struct pass {
    size_t first, unit; /* the pass's item k is the finding's first + k * unit */
    struct view got, want;
    struct scalars scalars;
    struct tolerance tolerance;
    uint32_t threads;
    size_t finding;
};

void inspector_begin(struct inspector *inspector)
{
    inspector->pass_count = inspector->finding_count = 0;
}

static struct view part(struct view view, size_t begin, size_t end)
{
    return (struct view){view.buffer, view.offset + begin, whole_words(end - begin), 0};
}

/* A GPU's threads interleave, so that their loads coalesce; a CPU's each take one stretch. */
static void add_pass(struct inspector *inspector, struct pass pass)
{
    const struct device_info *device = inspector->device;
    struct scalars *scalars = &pass.scalars;
    size_t wanted = device->is_cpu ? scalars->count / CPU_SHARE + 1 : scalars->count;
    size_t most =
        scalars->norm ? NORM_THREADS : 2048 * (size_t)device->compute_units + NORM_THREADS;
    pass.threads = (uint32_t)((MIN(wanted, most) + BLOCK - 1) / BLOCK * BLOCK);
    scalars->share = (scalars->count + pass.threads - 1) / pass.threads;
    scalars->spread = device->is_cpu ? scalars->share : 1;
    scalars->pace = device->is_cpu ? 1 : pass.threads;
    pass.finding = inspector->finding_count - 1;
    ARRAY_PUSH(inspector->passes, inspector->pass_count, pass);
}

static void add_word_passes(struct inspector *inspector, enum task task, struct view got,
                            struct view want, size_t begin, size_t end, uint32_t word)
{
    ARRAY_PUSH(inspector->findings, inspector->finding_count, (struct finding){0});
    for (size_t stop; begin < end; begin = stop) {
        size_t base = begin / VIEW_ALIGNMENT * VIEW_ALIGNMENT;
        stop = MIN(end, base + PASS_BYTES);
        struct pass pass = {begin / 4 * 4, 4, part(got, base, stop),
                            .want = part(want, base, stop)};
        pass.scalars = (struct scalars){
            .task = task,
            .count = (uint32_t)(whole_words(stop) / 4 - begin / 4),
            .size = (uint32_t)((begin - base) / 4),
            .offset = UINT32_MAX << 8 * (begin % 4),
            .stride = UINT32_MAX >> 8 * (-stop % 4),
            .pattern = word,
        };
        add_pass(inspector, pass);
    }
}

void inspector_same_bytes(struct inspector *inspector, struct view got, struct view want)
{
    add_word_passes(inspector, TASK_SAME_BYTES, got, want, 0, got.size, 0);
}

void inspector_pattern(struct inspector *inspector, struct view view, size_t begin, size_t end,
                       uint32_t word)
{
    add_word_passes(inspector, TASK_PATTERN, view, view, begin, end, word);
}

static struct scalars describe_number(enum number number, struct tolerance tolerance)
{
    const struct number_info *info = number_info(number);
    struct scalars scalars = {
        .task = info->is_signed ? TASK_SIGNED : TASK_UNSIGNED,
        .size = info->size,
        .mantissa_bits = info->mantissa_bits,
        .largest_finite = UINT32_MAX,
        .norm = tolerance.norm,
    };
    if (number_is_real(number)) {
        scalars.task = TASK_REAL;
        scalars.largest_finite = (uint32_t)(number_largest_finite(number) >> (info->size / 8 * 32));
    }
    if (tolerance.exact)
        scalars.task = TASK_EXACT;
    return scalars;
}

void inspector_compare(struct inspector *inspector, struct view got, struct view want,
                       struct field field, struct tolerance tolerance)
{
    ARRAY_PUSH(inspector->findings, inspector->finding_count, (struct finding){0});
    size_t size = number_info(field.number)->size;
    size_t most = field.run ? (PASS_BYTES - VIEW_ALIGNMENT) / field.stride * field.run
                            : (PASS_BYTES - VIEW_ALIGNMENT) / field.stride + 1;
    for (size_t first = 0; first < field.count; first += most) {
        size_t count = MIN(most, field.count - first);
        size_t begin = field_offset(field, first);
        size_t base = begin / VIEW_ALIGNMENT * VIEW_ALIGNMENT;
        size_t end = field_offset(field, first + count - 1) + size;
        struct pass pass = {first, 1, part(got, base, end), part(want, base, end),
                            .tolerance = tolerance};
        pass.scalars = describe_number(field.number, tolerance);
        pass.scalars.count = (uint32_t)count;
        pass.scalars.offset = (uint32_t)(begin - base);
        pass.scalars.stride = (uint32_t)field.stride;
        pass.scalars.pattern = (uint32_t)(field.run << 8 | field.step);
        add_pass(inspector, pass);
    }
}

static bool launch_pass(struct inspector *inspector, const struct pass *pass, struct view verdicts,
                        struct error *error)
{
    enum { BUFFERS = 3, SCALARS = sizeof(struct scalars) / sizeof(uint32_t) };
    struct launch_argument arguments[BUFFERS + SCALARS] = {
        {.kind = LAUNCH_BUFFER, .name = "got", .view = pass->got},
        {.kind = LAUNCH_BUFFER, .name = "want", .view = pass->want},
        {.kind = LAUNCH_BUFFER, .name = "verdicts", .view = verdicts},
    };
    for (size_t k = 0; k < SCALARS; k++)
        arguments[BUFFERS + k] = (struct launch_argument){
            .kind = LAUNCH_SCALAR,
            .name = "scalar",
            .bytes = (const char *)&pass->scalars + k * sizeof(uint32_t),
            .size = sizeof(uint32_t),
        };
    uint64_t block = BLOCK;
    while (block > 1 && block > inspector->kernel->max_block)
        block /= 2;
    struct launch launch = {
        .kernel = inspector->kernel,
        .dimensions = 1,
        .block = {block, 1, 1},
        .grid = {pass->threads / block, 1, 1},
        .cluster = {1, 1, 1},
        .arguments = arguments,
        .argument_count = COUNT_OF(arguments),
    };
    return inspector->cache->backend->launch(inspector->cache->device, 0, &launch, error);
}

static struct cached_buffer *own_buffer(struct inspector *inspector, const char *purpose,
                                        size_t size, struct error *error)
{
    struct hash key = hash_of_text(purpose);
    hash_add_number(&key, size);
    return device_cache_buffer(inspector->cache, key, size, MEMORY_DEVICE, error);
}

/* Places each pass's record and sums, and gives the words that they take together. */
static size_t lay_out(struct inspector *inspector)
{
    size_t record_words = sizeof(struct record) / 4, words = inspector->pass_count * record_words;
    for (size_t k = 0; k < inspector->pass_count; k++) {
        struct pass *pass = &inspector->passes[k];
        pass->scalars.verdict = (uint32_t)(k * record_words);
        pass->scalars.sums = (uint32_t)words;
        words += pass->scalars.norm ? pass->threads : 0;
    }
    return words;
}

static struct record blank_record(const struct inspector *inspector, struct tolerance tolerance)
{
    if (inspector->with_double)
        return (struct record){.rtol.wide = tolerance.rtol,
                               .atol.wide = tolerance.atol,
                               .scale.wide = tolerance.scale,
                               .bias_rtol.wide = tolerance.bias_rtol,
                               .bias_atol.wide = tolerance.bias_atol};
    return (struct record){.rtol.narrow = (float)tolerance.rtol,
                           .atol.narrow = (float)tolerance.atol,
                           .scale.narrow = (float)tolerance.scale,
                           .bias_rtol.narrow = (float)tolerance.bias_rtol,
                           .bias_atol.narrow = (float)tolerance.bias_atol};
}

static void collect(struct inspector *inspector, const struct pass *pass,
                    const struct record *record, const float *words)
{
    struct finding *finding = &inspector->findings[pass->finding];
    if (pass->scalars.task == TASK_CHECKSUM) {
        finding->checksum = 31 * finding->checksum + record->wrong;
        return;
    }
    if (record->wrong && !finding->wrong)
        finding->first = pass->first + (size_t)~record->first_inverted * pass->unit;
    finding->wrong += record->wrong;
    finding->near_limit += record->near_limit;
    finding->excess.absolute = fmax(finding->excess.absolute, record->needed_atol);
    finding->excess.relative = fmax(finding->excess.relative, record->needed_factor);
    if (record->largest_error > finding->largest_error)
        finding->largest_error = record->largest_error;
    for (size_t k = 0; pass->scalars.norm && k < pass->threads; k++)
        finding->error_sum += words[pass->scalars.sums + k];
}

bool inspector_run(struct inspector *inspector, struct error *error)
{
    const struct backend *backend = inspector->cache->backend;
    struct device *device = inspector->cache->device;
    size_t size = 4 * lay_out(inspector), capacity = VIEW_ALIGNMENT;
    if (!size)
        return true;
    while (capacity < size)
        capacity *= 2;
    struct cached_buffer *verdicts = own_buffer(inspector, "verdicts", capacity, error);
    if (!verdicts)
        return false;
    struct record *records = xcalloc(size, 1);
    for (size_t k = 0; k < inspector->pass_count; k++)
        records[k] = blank_record(inspector, inspector->passes[k].tolerance);
    struct view used = part(cached_view(verdicts), 0, size);
    bool ok = backend->upload(device, used, records, error);
    for (size_t k = 0; ok && k < inspector->pass_count; k++)
        ok = launch_pass(inspector, &inspector->passes[k], cached_view(verdicts), error);
    ok = ok && backend->download(device, used, records, error);
    for (size_t k = 0; ok && k < inspector->pass_count; k++)
        collect(inspector, &inspector->passes[k], &records[k], (const float *)records);
    free(records);
    return ok;
}

bool inspector_checksum(struct inspector *inspector, struct view view, uint32_t *checksum,
                        struct error *error)
{
    inspector_begin(inspector);
    add_word_passes(inspector, TASK_CHECKSUM, view, view, 0, view.size, 0);
    bool ok = inspector_run(inspector, error);
    *checksum = inspector->findings->checksum;
    return ok;
}

bool inspector_upload(struct inspector *inspector, struct cached_buffer *cached, const void *bytes,
                      struct error *error)
{
    const struct device_cache *cache = inspector->cache;
    cached->ready = cache->backend->upload(cache->device, cached_view(cached), bytes, error) &&
                    inspector_checksum(inspector, cached_view(cached), &cached->checksum, error);
    return cached->ready;
}

/* Not zeros, which some devices keep compressed. */
static const uint32_t FLUSH_WORD = 0x9e3779b9;

bool inspector_prepare_flush(struct inspector *inspector, struct error *error)
{
    const struct device_info *device = inspector->device;
    const struct device_cache *cache = inspector->cache;
    size_t size = MIN(2 * device->cache_size + VIEW_ALIGNMENT, device->max_buffer / 2);
    if (!(inspector->flush_verdicts = own_buffer(inspector, "verdicts", VIEW_ALIGNMENT, error)) ||
        !(inspector->flush_buffer =
              own_buffer(inspector, "flush_buffer", whole_words(size), error)))
        return false;
    struct cached_buffer *flush_buffer = inspector->flush_buffer;
    if (!flush_buffer->ready)
        flush_buffer->ready =
            cache->backend->fill(cache->device, 0, cached_view(flush_buffer), FLUSH_WORD, error);
    return flush_buffer->ready;
}

bool inspector_flush_cache(struct inspector *inspector, struct error *error)
{
    struct view flush_buffer = cached_view(inspector->flush_buffer);
    inspector_begin(inspector);
    inspector_pattern(inspector, flush_buffer, 0, flush_buffer.size, FLUSH_WORD);
    for (size_t k = 0; k < inspector->pass_count; k++)
        if (!launch_pass(inspector, &inspector->passes[k], cached_view(inspector->flush_verdicts),
                         error))
            return false;
    return true;
}
