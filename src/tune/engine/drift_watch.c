#include "tune/engine/drift_watch.h"

#include <stdlib.h>
#include <string.h>

#include "store/drift_factor.h"
#include "tune/task.h"

/* A steady device is read about so often in a search, but with this many rows in between. */
enum { USUAL_READINGS = 12, SHORTEST_GAP = 3, LONGEST_GAP = 32 };

/* Rows that have many samples make a reading due sooner: once they have this many. */
enum { SAMPLES_BETWEEN_READINGS = 100 };

/* Once a device has drifted, the gaps are at most this part of that. */
enum { DRIFTING_GAP_DIVISOR = 4 };

/*
 * Readings may take this long, and this share of the time of the search's kernels. The last one
 * judges all rows since the one before, so it is worth more.
 */
static const double FREE_MS = 250, STEADY_SHARE = 0.02, LAST_SHARE = 0.06, DRIFTING_SHARE = 0.4;

/*
 * Two jobs of one configuration differ by this much on a steady device, however many samples they
 * have: by a share, and by a time. Once drift is known, half of the share counts as a change.
 */
static const struct {
    double share, ms;
} GPU_JITTER = {0.04, 0.0005}, CPU_JITTER = {0.08, 0.05};

/* In standard errors: how far off a reading raises an alarm, and shows a change. */
static const double ALARM_ERRORS = 2.5, CHANGE_ERRORS = 3.5;

/* However noisy the samples, a reading that is off by more than this share is not ignored. */
static const double MOST_NOISE = 0.25;

/* With `mode: sustained`, a reading first keeps the device busy for about this long. */
static const double LEAD_IN_MS = 100;

/* A gauge that takes longer gives way to a configuration that takes half its time. */
static const double SLOW_GAUGE_MS = 10;

/* A size that takes less is mostly the overhead of a launch, and cannot stand for larger ones. */
static const double SHORTEST_GAUGE_MS = 0.05;

struct watched_device {
    const char *uuid; /* the scheduler's own pointer, which tells devices apart */
    double factor;
    struct drift_span span; /* since its last reading */
    size_t samples;         /* of those rows */
    size_t gap;             /* at most so many rows make a reading due; 1 just after a change */
    int direction;          /* of its last change: 1 for slower, -1 for faster; or 0 */
    bool is_being_read, is_alarmed;
    bool has_held_round;  /* since its last reading */
    bool may_swap_gauges; /* it has just been read, and was steady */
};

void drift_span_release(struct drift_span *span)
{
    for (size_t k = 0; k < span->count; k++)
        config_release(span->rows[k].config);
    free(span->rows);
    *span = (struct drift_span){0};
}

static struct watched_device *device_of(struct drift_watch *watch, const struct job *job)
{
    for (size_t k = 0; k < watch->device_count; k++)
        if (watch->devices[k].uuid == job->device_uuid)
            return &watch->devices[k];
    struct watched_device device = {
        job->device_uuid, 1, {.least = 1, .most = 1}, .gap = LONGEST_GAP};
    ARRAY_PUSH(watch->devices, watch->device_count, device);
    return &watch->devices[watch->device_count - 1];
}

/*
 * From the latest differences between neighbouring samples, which drift hardly moves. A busy
 * machine stalls so many samples that only the lower quartile is safe: it is 0.45 standard
 * deviations.
 */
static void learn_noise(struct drift_watch *watch, const struct measurement *row)
{
    enum { MOST_OF_ONE_ROW = 16 };
    for (size_t k = 1; row->time_ms > 0 && k < row->sample_count && k <= MOST_OF_ONE_ROW; k++)
        watch->differences[watch->difference_count++ % NOISE_DIFFERENCES] =
            fabs(row->samples[k].time_ms - row->samples[k - 1].time_ms) / row->time_ms;
    double sorted[NOISE_DIFFERENCES];
    size_t count = (size_t)fmin((double)watch->difference_count, NOISE_DIFFERENCES);
    memcpy(sorted, watch->differences, sizeof sorted);
    stats_sort(sorted, count);
    /* Little evidence widens it. */
    watch->noise = count ? sorted[count / 4] / 0.45 * (1 + 4 / (double)count) : 0;
}

/* The standard error of the median of so many samples, as a share. */
static double standard_error(const struct drift_watch *watch, size_t samples)
{
    return 1.25 * watch->noise / sqrt(fmax(1, (double)samples));
}

static unsigned samples_for(const struct drift_watch *watch, double error, double fewest,
                            double most)
{
    return (unsigned)fmin(most, fmax(fewest, pow(standard_error(watch, 1) / error, 2)));
}

unsigned drift_watch_samples(const struct drift_watch *watch)
{
    return samples_for(watch, 0.015, watch->difference_count < 4 ? 5 : 3, 15);
}

/* The greatest ratio between a reading and the gauge's row that may be chance. */
static double tolerance(const struct drift_watch *watch, const struct gauge *gauge, size_t samples,
                        double errors)
{
    double share = watch->is_on_cpu ? CPU_JITTER.share : GPU_JITTER.share,
           ms = watch->is_on_cpu ? CPU_JITTER.ms : GPU_JITTER.ms;
    double jitter = (drift_watch_has_seen(watch) ? share / 2 : share) + ms / gauge->corrected_ms,
           error = hypot(standard_error(watch, samples), standard_error(watch, gauge->samples));
    return 1 + fmax(jitter, fmin(MOST_NOISE, errors * error));
}

double drift_watch_resolution(const struct drift_watch *watch)
{
    return tolerance(watch, &watch->gauge, drift_watch_samples(watch), ALARM_ERRORS);
}

static bool differ(double a, double b, double ratio)
{
    return a > b * ratio || b > a * ratio;
}

/* A factor that jitter alone could explain is 1. */
static double rounded(const struct drift_watch *watch, double factor)
{
    return differ(factor, 1, tolerance(watch, &watch->gauge, 1, 0)) ? factor : 1;
}

/* The time that shows the speed. A busy CPU may stall most samples, so there it is a quartile. */
static double gauge_ms(const struct drift_watch *watch, const struct measurement *row)
{
    if (!watch->is_on_cpu || !row->sample_count)
        return row->time_ms;
    double *times = xcalloc(row->sample_count, sizeof *times);
    for (size_t k = 0; k < row->sample_count; k++)
        times[k] = row->samples[k].time_ms;
    stats_sort(times, row->sample_count);
    double quartile = times[row->sample_count / 4];
    free(times);
    return quartile;
}

static void drop_gauge(struct gauge *gauge)
{
    config_release(gauge->config);
    *gauge = (struct gauge){0};
}

static void set_gauge(const struct drift_watch *watch, struct gauge *gauge,
                      const struct task_problem *problem, const struct measurement *row)
{
    double corrected_ms = gauge_ms(watch, row) / measurement_drift(row);
    drop_gauge(gauge);
    if (corrected_ms > 0)
        *gauge = (struct gauge){problem, config_keep(row->config), corrected_ms, row->sample_count};
}

bool drift_samples_rule_out(const struct measurement *row, double time_ms)
{
    static const double MARGIN = 1.01;
    struct estimate interval = measurement_estimate(row);
    return interval.low > time_ms * MARGIN || interval.high < time_ms / MARGIN;
}

void drift_watch_resume(struct drift_watch *watch, const struct task_problem *problem,
                        const struct measurement *row)
{
    set_gauge(watch, &watch->gauge, problem, row);
    learn_noise(watch, row);
    watch->is_resumed = true;
}

/* A configuration is run to validate it, to warm it up, and for its samples. */
static double job_ms(const struct task_problem *problem, double time_ms, size_t samples)
{
    return time_ms * (double)(1 + problem->problem->spec->timing.warmup + samples);
}

void drift_watch_take_row(struct drift_watch *watch, struct job *job)
{
    struct measurement *row = job->measurements;
    if (row->status != STATUS_OK)
        return;
    struct watched_device *device = device_of(watch, job);
    measurement_set_drift(row, device->factor);
    learn_noise(watch, row);
    watch->rows++;
    watch->search_ms += job_ms(job->problem, row->time_ms, row->sample_count);
    if (!watch->gauge.config) {
        set_gauge(watch, &watch->gauge, job->problem, row);
        return;
    }
    ARRAY_PUSH(device->span.rows, device->span.count,
               ((struct drift_row){config_keep(row->config), job->owner}));
    device->samples += row->sample_count;
    double to_beat =
        watch->fastest.config ? watch->fastest.corrected_ms : watch->gauge.corrected_ms / 2;
    if (watch->gauge.corrected_ms > SLOW_GAUGE_MS &&
        (job->problem == watch->gauge.problem || row->time_ms > SHORTEST_GAUGE_MS) &&
        measurement_corrected_ms(row) < to_beat && !device->may_swap_gauges)
        set_gauge(watch, &watch->fastest, job->problem, row);
}

static bool is_moving(const struct watched_device *device)
{
    return device->gap == 1;
}

static unsigned quick_samples(const struct drift_watch *watch)
{
    return samples_for(watch, 0.04, 1, 5);
}

static bool is_due(const struct drift_watch *watch, const struct watched_device *device,
                   bool is_last)
{
    uint64_t expected = watch->planned ? watch->planned : 2 * watch->rows;
    double gap = fmin(LONGEST_GAP, fmax(SHORTEST_GAP, (double)expected / USUAL_READINGS));
    if (drift_watch_has_seen(watch))
        gap /= DRIFTING_GAP_DIVISOR;
    /* A final round compares the few rows of a tiny search side by side anyway. */
    if (is_last && (watch->rows > SHORTEST_GAP || watch->is_resumed))
        return device->span.count || device->has_held_round;
    return (double)device->span.count >= fmin(gap, (double)device->gap) ||
           device->samples >= (size_t)SAMPLES_BETWEEN_READINGS * quick_samples(watch);
}

static struct job *read_device(struct drift_watch *watch, struct watched_device *device,
                               bool is_last, double seconds)
{
    bool swaps = device->may_swap_gauges && watch->fastest.config && !is_last;
    if (!(device->may_swap_gauges = swaps) && !device->is_alarmed &&
        !is_due(watch, device, is_last))
        return NULL;
    const struct gauge *gauge = swaps ? &watch->fastest : &watch->gauge;
    unsigned samples = device->is_alarmed  ? drift_watch_samples(watch)
                       : is_moving(device) ? samples_for(watch, 0.015, 1, 15)
                                           : quick_samples(watch);
    double ms = job_ms(gauge->problem, gauge->corrected_ms * device->factor, samples),
           share = drift_watch_has_seen(watch) ? DRIFTING_SHARE
                   : is_last                   ? LAST_SHARE
                                               : STEADY_SHARE;
    if (gauge->problem->problem->spec->timing.mode == TIMING_SUSTAINED)
        ms += LEAD_IN_MS;
    bool is_affordable = watch->reading_ms + ms <= FREE_MS + share * watch->search_ms;
    if (ms / 1000 > seconds || !(is_affordable || device->is_alarmed || swaps))
        return NULL;
    struct job *reading = job_create(JOB_PROBE, gauge->problem, &gauge->config, 1);
    reading->samples = samples;
    reading->is_reading = true;
    reading->device_uuid = device->uuid;
    watch->reading_ms += ms;
    device->is_being_read = true;
    return reading;
}

struct job *drift_watch_next(struct drift_watch *watch, bool is_last, double seconds)
{
    struct job *reading = NULL;
    for (size_t k = 0; !reading && watch->gauge.config && k < watch->device_count; k++)
        if (!watch->devices[k].is_being_read)
            reading = read_device(watch, &watch->devices[k], is_last, seconds);
    return reading;
}

void drift_watch_forget_readings(struct drift_watch *watch)
{
    for (size_t k = 0; k < watch->device_count; k++)
        watch->devices[k].is_being_read = false;
}

static void note_factor(struct drift_watch *watch, double factor)
{
    watch->least = fmin(watch->least ? watch->least : 1, factor);
    watch->most = fmax(fmax(watch->most, 1), factor);
}

static bool is_gauge(const struct gauge *gauge, const struct job *job,
                     const struct measurement *row)
{
    return gauge->config && job->problem == gauge->problem &&
           config_equal(row->config, gauge->config);
}

/* The fastest row may owe its time to drift, so it must show the factor that the gauge just has. */
static void swap_gauges(struct drift_watch *watch, const struct watched_device *device,
                        const struct measurement *row)
{
    if (row->status == STATUS_OK &&
        !differ(gauge_ms(watch, row) / watch->fastest.corrected_ms, device->factor,
                tolerance(watch, &watch->fastest, row->sample_count, ALARM_ERRORS))) {
        struct gauge slower = watch->gauge;
        watch->gauge = watch->fastest;
        watch->fastest = slower;
    }
    drop_gauge(&watch->fastest);
}

static struct drift_span judge(struct drift_watch *watch, struct watched_device *device,
                               const struct measurement *row)
{
    learn_noise(watch, row);
    bool decides = device->is_alarmed || is_moving(device);
    double factor = gauge_ms(watch, row) / watch->gauge.corrected_ms,
           ratio = tolerance(watch, &watch->gauge, row->sample_count,
                             decides ? CHANGE_ERRORS : ALARM_ERRORS);
    bool is_off =
        differ(factor, device->factor, ratio) &&
        (!decides || drift_samples_rule_out(row, device->factor * watch->gauge.corrected_ms));
    struct drift_span span = device->span;
    if (is_off) {
        span.least = fmin(span.least, factor);
        span.most = fmax(span.most, factor);
    }
    if ((device->is_alarmed = is_off && !decides)) {
        device->span = span;
        return (struct drift_span){0};
    }
    if (is_off) {
        int direction = factor > device->factor ? 1 : -1;
        watch->reversals += direction == -device->direction;
        device->direction = direction;
        device->factor = rounded(watch, factor);
        note_factor(watch, factor);
    }
    device->gap = is_off ? 1 : device->gap + (device->gap < LONGEST_GAP) * (1 + device->gap / 2);
    device->span = (struct drift_span){.least = device->factor, .most = device->factor};
    device->samples = 0;
    device->has_held_round = false;
    device->may_swap_gauges = !is_off && watch->reversals < REVERSALS_OF_SWING;
    if (!is_off)
        drift_span_release(&span);
    return span;
}

struct drift_span drift_watch_report(struct drift_watch *watch, const struct job *reading)
{
    struct watched_device *device = device_of(watch, reading);
    const struct measurement *row = reading->measurements;
    device->is_being_read = device->may_swap_gauges = false;
    if (is_gauge(&watch->fastest, reading, row))
        swap_gauges(watch, device, row);
    else if (is_gauge(&watch->gauge, reading, row) && row->status != STATUS_OK)
        drop_gauge(&watch->gauge);
    else if (is_gauge(&watch->gauge, reading, row) && gauge_ms(watch, row) > 0)
        return judge(watch, device, row);
    return (struct drift_span){0};
}

void drift_watch_take_round(struct drift_watch *watch, struct job *round)
{
    struct watched_device *device = device_of(watch, round);
    struct measurement *rows = round->measurements;
    double factor = device->factor;
    for (const struct measurement *row = rows; row < rows + round->count; row++) {
        if (!is_gauge(&watch->gauge, round, row))
            continue;
        /* A launch may only have found the device's memory taken by the others. */
        if (row->status != STATUS_OK && row->status != STATUS_LAUNCH_FAILED)
            drop_gauge(&watch->gauge);
        if (!(gauge_ms(watch, row) > 0))
            continue;
        if (drift_watch_has_seen(watch))
            note_factor(watch,
                        factor = rounded(watch, gauge_ms(watch, row) / watch->gauge.corrected_ms));
    }
    for (size_t k = 0; k < round->count; k++)
        measurement_set_drift(&rows[k], factor);
    device->has_held_round = true;
}

double drift_watch_slowest(const struct drift_watch *watch)
{
    double factor = watch->device_count ? 0 : 1;
    for (size_t k = 0; k < watch->device_count; k++)
        factor = fmax(factor, watch->devices[k].factor);
    return factor;
}

void drift_watch_close(struct drift_watch *watch, struct observer *observer)
{
    if (drift_watch_has_seen(watch)) {
        char *note =
            xasprintf("the device's speed drifted: a configuration took %.2f to %.2f times "
                      "its first time; times are as measured, and are compared after "
                      "dividing by " OBSERVED_DRIFT,
                      watch->least, watch->most);
        observer->note(observer, note);
        free(note);
    }
    for (size_t k = 0; k < watch->device_count; k++)
        drift_span_release(&watch->devices[k].span);
    free(watch->devices);
    config_release(watch->gauge.config);
    config_release(watch->fastest.config);
}
