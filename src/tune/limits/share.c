#include "tune/limits/share.h"

#include "measure/plan/binding.h"

/* How far a kernel may pass a measured limit with no further cause: by its reads, or by clocks. */
static const double READING_MARGIN = 1.15, CLOCK_MARGIN = 1.05;

/* A launch that takes less of the time than this binds nothing, however low the other shares are.
 */
static const double LEAST_BINDING_LAUNCH = 0.25;

static const char IN_DOUBT[] =
    "the device seemed busy when its limits were measured, so the shares "
    "may be too high; tune again when it is idle";

#define OR_BUSY ", or the device was busy when its limits were measured (--fresh does that again)"

const char *limit_name(enum limit limit)
{
    static const char *const NAMES[LIMIT_COUNT] = {"memory", "cache", "arithmetic", "tensor",
                                                   "launch"};
    return NAMES[limit];
}

static bool evaluate_amount(const struct problem *problem, const struct formula *formula,
                            const char *key, double *amount, struct error *error)
{
    struct arena scratch = {0};
    struct value value;
    *amount = NAN;
    bool ok = !formula->expr ||
              (formula_eval(formula, problem->slots, &scratch, &value, error) &&
               ((value.kind != VALUE_BOOL && value_as_real(value, amount)) ||
                place_error(formula->place, error, "'%s' must be a number, but is %s", key,
                            value_kind_name(value))) &&
               ((isfinite(*amount) && *amount >= 0) ||
                place_error(formula->place, error,
                            "'%s' must be finite and not negative, but is %g", key, *amount)));
    arena_release(&scratch);
    return ok;
}

bool work_evaluate(const struct problem *problem, double *flop, double *bytes, struct error *error)
{
    const struct spec_work *work = &problem->spec->work;
    return evaluate_amount(problem, &work->flop, "flop", flop, error) &&
           evaluate_amount(problem, &work->bytes, "bytes", bytes, error);
}

/* What a configuration's arguments hold, in bytes. */
struct data {
    double total; /* of its buffers */
    double by_number[NUMBER_COUNT];
};

static struct data weigh_arguments(const struct problem *problem, enum backend_kind backend,
                                   const struct config *config)
{
    const struct spec *spec = problem->spec;
    struct arena arena = {0};
    struct binding binding;
    struct error ignored;
    bool is_bound = binding_create_without_plan(
        &arena, problem, backend, plan_parameters(&arena, spec, config), &binding, &ignored);
    struct data data = {.total = is_bound ? 0 : INFINITY};
    for (size_t k = 0; is_bound && k < spec->argument_count; k++) {
        const struct bound_argument *bound = &binding.arguments[k];
        bool is_buffer = spec->arguments[k].kind == ARGUMENT_BUFFER;
        data.total += is_buffer ? (double)bound->size : 0;
        for (size_t lane = 0; lane < bound->type.lane_count; lane++) {
            enum number number = bound->type.lanes[lane].number;
            data.by_number[number] +=
                (is_buffer ? (double)bound->elements : 1) * number_info(number)->size;
        }
    }
    arena_release(&arena);
    return data;
}

static bool has_narrow_reals(const struct data *data)
{
    for (int number = NUMBER_FP8_E4M3; number < NUMBER_FLOAT; number++)
        if (data->by_number[number])
            return true;
    return false;
}

/* The speed for data of this size that is in the cache already; NAN if it does not fit. */
static double cache_speed_for(const struct device_limits *limits, double bytes)
{
    for (size_t k = 0; k < limits->cache_count; k++)
        if (bytes < 2 * limits->caches[k].bytes)
            return limits->caches[k].bytes_per_s;
    return NAN;
}

static void apply(struct share *share, enum limit limit, double work, double peak)
{
    if (work >= 0 && peak > 0)
        share->of[limit] = (struct usage_of_limit){work, peak, 1000 * work / peak / share->time_ms};
}

static void apply_arithmetic(struct share *share, double flop, bool is_double)
{
    share->is_double = is_double;
    apply(share, LIMIT_ARITHMETIC, flop,
          is_double ? share->limits.double_flop_per_s : share->limits.float_flop_per_s);
}

static void apply_counts(struct share *share)
{
    const struct device_limits *limits = &share->limits;
    const double *of = share->counts.values;
    /* Any instruction takes the place of a multiply-add. */
    double floats = 2 * of[COUNTER_FLOAT_INSTRUCTIONS],
           doubles = 2 * of[COUNTER_DOUBLE_INSTRUCTIONS];
    bool is_double = doubles / limits->double_flop_per_s > floats / limits->float_flop_per_s;
    apply(share, LIMIT_MEMORY, of[COUNTER_MEMORY_BYTES], limits->memory_bytes_per_s);
    apply(share, LIMIT_CACHE, SECTOR_BYTES * of[COUNTER_CACHE_SECTORS], cache_speed_for(limits, 0));
    apply_arithmetic(share, is_double ? doubles : floats, is_double);
    if (of[COUNTER_TENSOR_USE] >= 1) /* a trace of it shows in plain kernels too */
        share->of[LIMIT_TENSOR].share = of[COUNTER_TENSOR_USE] / 100;
}

static const char *cause_of_speed(const struct share *share, const struct device_info *device,
                                  const struct data *data)
{
    const struct usage_of_limit *usage = &share->of[share->binding];
    bool is_cached = share->binding == LIMIT_CACHE;
    if (!share->is_counted && usage->work > 2 * data->total)
        return "work.bytes is more than it takes to read and write every buffer once; either it "
               "counts too much, or a cache serves the repeats";
    if (usage->share <= (is_cached ? 2 : READING_MARGIN))
        return "the limit is a copy's, and a kernel that mostly reads, or leaves some of its "
               "writes in the cache, can be faster";
    if (share->is_counted ||
        (!is_cached && usage->work - (double)device->cache_size <= usage->work / usage->share))
        return "much of the data stays in the cache";
    return "work.bytes counts more than the kernel moves" OR_BUSY;
}

static const char *remark_on(const struct share *share, const struct device_info *device,
                             const struct data *data)
{
    double value = share->of[share->binding].share;
    bool is_stated_flop = share->binding == LIMIT_ARITHMETIC && !share->is_counted;
    if (is_stated_flop && has_narrow_reals(data))
        return "the types are narrower than float; their own peak is higher, and is not measured";
    if (value < 1.005) /* it is shown as 100% or less */
        return NULL;
    if (share->binding <= LIMIT_CACHE)
        return cause_of_speed(share, device, data);
    if (value <= CLOCK_MARGIN || share->binding != LIMIT_ARITHMETIC)
        return "the limit is a measurement too, and moves with the device's clocks";
    if (!is_stated_flop)
        return "the device was slower when its limits were measured";
    return device->is_gpu ? "the kernel uses tensor cores or narrower types, or work.flop counts "
                            "more than it does"
                          : "work.flop counts more than the kernel does" OR_BUSY;
}

static bool starts_warm(const struct spec_timing *timing, const struct device_info *device)
{
    return timing->mode == TIMING_SUSTAINED || timing->cache == CACHE_WARM ||
           (timing->cache == CACHE_DEFAULT && !device->is_gpu);
}

void share_apply_bytes(struct share *share, const struct device_info *device, double bytes,
                       double held)
{
    double cached = starts_warm(&share->problem->spec->timing, device)
                        ? cache_speed_for(&share->limits, fmin(bytes, held))
                        : NAN;
    if (isnan(cached))
        apply(share, LIMIT_MEMORY, bytes, share->limits.memory_bytes_per_s);
    apply(share, LIMIT_CACHE, bytes, cached);
}

static void apply_work(struct share *share, const struct device_info *device,
                       const struct data *data)
{
    double flop, bytes;
    struct error reported_by_tuning;
    if (!work_evaluate(share->problem, &flop, &bytes, &reported_by_tuning))
        return;
    share_apply_bytes(share, device, bytes, data->total);
    apply_arithmetic(share, flop, data->by_number[NUMBER_DOUBLE] > data->by_number[NUMBER_FLOAT]);
}

bool share_read(struct store *store, int64_t revision, const struct device_info *device,
                const struct problem *problem, const struct measurement *row, struct share *share,
                struct error *error)
{
    *share = (struct share){.problem = problem, .binding = LIMIT_LAUNCH};
    for (int k = 0; k < COUNTER_COUNT; k++)
        share->counts.values[k] = NAN;
    for (int k = 0; k < LIMIT_COUNT; k++)
        share->of[k] = (struct usage_of_limit){NAN, NAN, NAN};
    bool has_row = row && row->config;
    if (!store_read_limits(store, revision, &share->limits, error) ||
        (has_row && !store_read_counts(store, revision, row->config, &share->counts, error)))
        return false;
    if (!device || !share->limits.is_known || !problem || !has_row || !(row->time_ms > 0))
        return true;

    struct data data = weigh_arguments(problem, device->backend, row->config);
    share->time_ms = row->time_ms;
    share->is_counted = !spec_states_work(problem->spec);
    if (share->is_counted)
        apply_counts(share);
    else
        apply_work(share, device, &data);
    for (int k = 0; k < LIMIT_LAUNCH; k++)
        share->exists |= !isnan(share->of[k].share);
    double launch_ms = problem->spec->timing.mode == TIMING_SUSTAINED
                           ? share->limits.sustained_launch_ms
                           : share->limits.launch_ms;
    share->of[LIMIT_LAUNCH] = (struct usage_of_limit){NAN, launch_ms, launch_ms / row->time_ms};
    double greatest =
        share->of[LIMIT_LAUNCH].share >= LEAST_BINDING_LAUNCH ? share->of[LIMIT_LAUNCH].share : -1;
    for (int k = 0; k < LIMIT_LAUNCH; k++)
        if (share->of[k].share > greatest) {
            greatest = share->of[k].share;
            share->binding = (enum limit)k;
        }
    share->remark = share->limits.was_busy ? IN_DOUBT
                    : share->exists        ? remark_on(share, device, &data)
                                           : NULL;
    return true;
}
