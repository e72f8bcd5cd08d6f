#include "output/diff/noise.h"

#include <math.h>
#include <stdlib.h>

#include "store/drift_factor.h"

/*
 * What two runs of the same kernel are allowed to differ by, at the least. ktune-performance(7) has
 * the spread on one GPU. A CPU is shared with other programs.
 */
static const double GPU_SHIFT = 0.02, OTHER_DEVICE_SHIFT = 0.05, CPU_SHIFT = 0.25;

/* Two copies of a kernel differ even in one process. On a GPU, a short one does so by a time. */
static const double COPY_SHIFT = 0.01, GPU_BLUR_MS = 0.25e-3;

/* The standard deviation of a sample, if nothing tells it. */
static const double UNKNOWN_DEVIATION = 0.05;

bool noise_add(struct noise *noise, struct amounts *amounts, double earlier, double later)
{
    bool is_positive = earlier > 0 && later > 0;
    if (is_positive)
        ARENA_PUSH(&noise->arena, amounts->items, amounts->count, log(later) - log(earlier));
    return is_positive;
}

void noise_add_row(struct noise *noise, const struct measurement *row)
{
    noise_add(noise, &noise->drifts, measurement_corrected_ms(row), row->time_ms);
    for (size_t k = 1; k < row->sample_count; k++)
        noise_add(noise, &noise->steps, row->samples[k - 1].time_ms, row->samples[k].time_ms);
}

/* Only as much counts as the repeats' own noise cannot account for. */
void noise_end_sitting(struct noise *noise)
{
    const struct amounts *repeats = &noise->time_repeats;
    if (repeats->count == noise->sitting_start)
        return;
    struct estimate shift = stats_estimate(repeats->items + noise->sitting_start,
                                           repeats->count - noise->sitting_start);
    ARENA_PUSH(&noise->arena, noise->shifts.items, noise->shifts.count,
               fmax(0, fmax(shift.low, -shift.high)));
    noise->sitting_start = repeats->count;
}

/* How large one more such amount may be. The factor is roughly that of Student's t. */
static double bound_of(const struct amounts *amounts)
{
    double squares = 0, count = (double)amounts->count;
    for (size_t k = 0; k < amounts->count; k++)
        squares += amounts->items[k] * amounts->items[k];
    return amounts->count ? (2 + 2 / count) * sqrt(squares / count) : 0;
}

/* Of each of two values, from their differences. It goes by a median, and so ignores stalls. */
static double deviation_of(const struct amounts *differences)
{
    static const double MEDIAN_DIFFERENCE = 0.954; /* of two normal values, in deviations */
    double centre = stats_estimate(differences->items, differences->count).median;
    double *distances = xcalloc(differences->count, sizeof *distances);
    for (size_t k = 0; k < differences->count; k++)
        distances[k] = fabs(differences->items[k] - centre);
    double median = stats_estimate(distances, differences->count).median;
    free(distances);
    return median / MEDIAN_DIFFERENCE;
}

static double sample_deviation(const struct noise *noise)
{
    if (noise->steps.count >= NOISE_FEWEST_VALUES)
        return deviation_of(&noise->steps);
    if (noise->time_repeats.count >= NOISE_FEWEST_VALUES / 2)
        return 0; /* as the repeats stand in for it */
    return noise->changes.count >= NOISE_FEWEST_VALUES ? deviation_of(&noise->changes)
                                                       : UNKNOWN_DEVIATION;
}

/* Half of a row's 95% interval. A few samples may agree by luck, so the others' spread counts too.
 */
static double row_error(const struct measurement *row, double deviation)
{
    static const double MEDIAN_ERROR = 2.46; /* of n normal values, in deviations over sqrt(n) */
    struct estimate own;
    double error = MEDIAN_ERROR * deviation / sqrt(fmax(1, (double)row->sample_count));
    return row_interval(row, &own) && own.low > 0 ? fmax(error, log(own.high / own.low) / 2)
                                                  : error;
}

/*
 * The two errors are added, though chance alone would seldom do so. A winner is the least of many
 * noisy times, so its error is likely to be all in one direction.
 */
static double rows_error(const struct noise *noise, const struct measurement rows[2])
{
    double deviation = sample_deviation(noise);
    return fmax(row_error(&rows[OLD], deviation) + row_error(&rows[NEW], deviation),
                bound_of(&noise->time_repeats));
}

static double blur(const struct noise *noise, double time_ms)
{
    return noise->device && noise->device->is_gpu && time_ms > 0 ? log1p(GPU_BLUR_MS / time_ms) : 0;
}

static double run_shift(const struct noise *noise, double time_ms)
{
    double least = noise->device && !noise->device->is_gpu     ? CPU_SHIFT
                   : !noise->device || noise->has_other_device ? OTHER_DEVICE_SHIFT
                                                               : GPU_SHIFT;
    return fmax(fmax(log1p(least), blur(noise, time_ms)),
                fmax(bound_of(&noise->shifts), bound_of(&noise->drifts)));
}

static struct ratio judge(struct estimate amount, double margin, double old, double new)
{
    double low = amount.low - margin, high = amount.high + margin;
    return (struct ratio){low > 0    ? RATIO_WORSE
                          : high < 0 ? RATIO_BETTER
                                     : RATIO_NOISE,
                          .value = exp(amount.median), exp(low), exp(high), .values = {old, new}};
}

static struct ratio judge_values(double old, double new, double margin)
{
    if (!(old > 0 && new > 0))
        return (struct ratio){0};
    double amount = log(new) - log(old);
    return judge((struct estimate){amount, amount, amount}, margin, old, new);
}

struct ratio noise_compare_times(const struct noise *noise, const struct measurement rows[2])
{
    return judge_values(rows[OLD].time_ms, rows[NEW].time_ms,
                        rows_error(noise, rows) + run_shift(noise, rows[OLD].time_ms));
}

/* It has no samples. It is as noisy as its repeats show and, unless exact, at least as the time. */
struct ratio noise_compare_objectives(const struct noise *noise, const struct measurement rows[2],
                                      bool maximize, bool is_exact)
{
    double old = rows[OLD].objective, new = rows[NEW].objective,
           margin = bound_of(&noise->objective_repeats);
    if (!is_exact)
        margin = fmax(margin, rows_error(noise, rows)) + run_shift(noise, rows[OLD].time_ms);
    struct ratio ratio = judge_values(old, new, margin);
    ratio.is_exact = margin == 0;
    if (ratio.is_exact && !ratio.verdict)
        ratio = (struct ratio){new > old   ? RATIO_WORSE
                               : new < old ? RATIO_BETTER
                                           : RATIO_NOISE,
                               .is_exact = true,
                               NAN,
                               NAN,
                               NAN,
                               {old, new}};
    if (maximize && ratio.verdict >= RATIO_BETTER)
        ratio.verdict = ratio.verdict == RATIO_BETTER ? RATIO_WORSE : RATIO_BETTER;
    return ratio;
}

struct ratio noise_compare_all(const struct noise *noise, const struct ratio *each,
                               const double times[2])
{
    size_t count = noise->changes.count;
    struct estimate amount = stats_estimate(noise->changes.items, count);
    if (count >= NOISE_FEWEST_VALUES)
        return judge(amount, run_shift(noise, times[OLD]), times[OLD], times[NEW]);
    double lows[NOISE_FEWEST_VALUES], highs[NOISE_FEWEST_VALUES];
    for (size_t k = 0; k < count; k++) {
        lows[k] = log(each[k].low);
        highs[k] = log(each[k].high);
    }
    amount.low = stats_estimate(lows, count).median;
    amount.high = stats_estimate(highs, count).median;
    return judge(amount, 0, times[OLD], times[NEW]);
}

struct ratio noise_compare_pairs(struct noise *noise, const struct amounts samples[2])
{
    struct amounts ratios = {0};
    for (size_t k = 0; k < samples[OLD].count; k++)
        noise_add(noise, &ratios, samples[OLD].items[k], samples[NEW].items[k]);
    if (ratios.count < NOISE_FEWEST_VALUES)
        return (struct ratio){0};
    double old = stats_estimate(samples[OLD].items, samples[OLD].count).median;
    struct ratio ratio =
        judge(stats_estimate(ratios.items, ratios.count), fmax(log1p(COPY_SHIFT), blur(noise, old)),
              old, stats_estimate(samples[NEW].items, samples[NEW].count).median);
    ratio.pairs = ratios.count;
    return ratio;
}
