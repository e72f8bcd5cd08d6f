#include <stdlib.h>
#include <string.h>

#include "search/auto/covariance.h"

enum { GROUPS = BATCH / LANES };

struct process process_make(struct arena *arena, struct layout layout)
{
    struct process process = {.layout = layout};
    process.weights = arena_alloc(arena, layout_weights(&layout), sizeof(float));
    process.inputs = arena_alloc(arena, PROCESS_CAPACITY * layout_width(&layout), sizeof(float));
    process.factor = arena_alloc(arena, PROCESS_CAPACITY, sizeof *process.factor);
    process_fit(&process, NULL, NULL, 0);
    return process;
}

void process_solve(const struct process *process, float *vector, size_t first, size_t count)
{
    for (size_t k = first; k < count; k++) {
        const float *row = process->factor[k];
        vector[k] = (vector[k] - lanes_dot(row + first, vector + first, k - first)) / row[k];
    }
}

void process_factor_row(struct process *process)
{
    size_t last = process->count++;
    float *row = process->factor[last];
    process_solve(process, row, 0, last);
    /* The difference is negative only through rounding. */
    row[last] = sqrtf(fmaxf(row[last] - lanes_dot(row, row, last), 0) + process->noise);
}

static float covariance_between(const struct process *process, float reach, const float *a,
                                const float *b)
{
    const struct layout *layout = &process->layout;
    float distance = 0;
    for (size_t k = 0; k < layout_weights(layout); k++)
        distance += process->weights[k] * layout_difference(layout, a, b, k);
    return covariance_at(process, reach, (lanes){distance})[0] + layout_trend(layout, a, b);
}

void process_add(struct process *process, const float *input)
{
    size_t width = layout_width(&process->layout), last = process->count;
    float reach = process_reach(process);
    memcpy(process->inputs + last * width, input, width * sizeof *input);
    for (size_t k = 0; k <= last; k++)
        process->factor[last][k] =
            covariance_between(process, reach, input, process_input(process, k));
    process_factor_row(process);
}

float process_predict(const struct process *process, const float *coefficients, const float *input)
{
    float reach = process_reach(process), value = input[layout_width(&process->layout) - 1];
    for (size_t k = 0; k < process->count; k++)
        value +=
            coefficients[k] * covariance_between(process, reach, input, process_input(process, k));
    return value;
}

/*
 * Each missing residual leaves the evidence free to move along one direction. Those directions are
 * projected out, because the shortest evidence is the likeliest: it predicts as the known residuals
 * would alone.
 */
void process_weigh(const struct process *process, float *residuals, float *evidence)
{
    size_t count = process->count, missing = 0;
    for (size_t k = 0; k < count; k++) {
        missing += isnan(residuals[k]) != 0;
        evidence[k] = isnan(residuals[k]) ? 0 : residuals[k];
    }
    process_solve(process, evidence, 0, count);
    if (!missing)
        return;
    float *directions = xcalloc(missing * count, sizeof *directions), *direction = directions;
    for (size_t k = count; k-- > 0;) {
        if (!isnan(residuals[k]))
            continue;
        direction[k] = 1;
        process_solve(process, direction, k, count);
        float *tail = direction + k;
        size_t length = count - k;
        for (const float *earlier = directions + k; earlier < direction; earlier += count)
            lanes_add_scaled(tail, -lanes_dot(tail, earlier, length), earlier, length);
        float norm = sqrtf(lanes_dot(tail, tail, length));
        for (size_t item = 0; item < length; item++)
            tail[item] /= norm;
        lanes_add_scaled(evidence + k, -lanes_dot(evidence + k, tail, length), tail, length);
        direction += count;
    }
    free(directions);
    for (size_t k = 0; k < count; k++)
        if (isnan(residuals[k]))
            residuals[k] = lanes_dot(process->factor[k], evidence, k + 1);
}

void process_coefficients(const struct process *process, float *evidence)
{
    for (size_t k = process->count; k-- > 0;) {
        evidence[k] /= process->factor[k][k];
        lanes_add_scaled(evidence, -evidence[k], process->factor[k], k);
    }
}

struct batch batch_make(struct arena *arena, const struct layout *layout)
{
    struct batch batch = {0};
    batch.inputs = arena_alloc(arena, layout_width(layout), sizeof *batch.inputs);
    batch.solution = arena_alloc(arena, PROCESS_CAPACITY, sizeof *batch.solution);
    return batch;
}

void batch_put(struct batch *batch, const struct layout *layout, size_t place, const float *input)
{
    for (size_t k = 0; k < layout_width(layout); k++)
        batch->inputs[k][place] = input[k];
    batch->solved = 0;
}

/* The sum of the rows, each times its scale. */
static void combine_rows(float (*rows)[BATCH], const float *scales, size_t count, float sum[BATCH])
{
    lanes sums[GROUPS] = {0};
    for (size_t k = 0; k < count; k++) {
#pragma GCC unroll 4
        for (size_t group = 0; group < GROUPS; group++)
            sums[group] += scales[k] * ((const lanes *)rows[k])[group];
    }
    memcpy(sum, sums, sizeof sums);
}

static void batch_covariance(const struct batch *batch, const struct process *process, float reach,
                             const float *input, float covariance[BATCH])
{
    const struct layout *layout = &process->layout;
    size_t weights = layout_weights(layout);
    lanes distances[GROUPS] = {0};
    for (size_t k = 0; k < layout->coordinates; k++) {
#pragma GCC unroll 4
        for (size_t group = 0; group < GROUPS; group++) {
            lanes difference = ((const lanes *)batch->inputs[k])[group] - input[k];
            distances[group] += process->weights[k] * (lanes)((lane_bits)difference & INT32_MAX);
        }
    }
    for (size_t k = layout->coordinates; k < weights; k++) {
        lane_bits weight = (lane_bits)(process->weights[k] - (lanes){0});
#pragma GCC unroll 4
        for (size_t group = 0; group < GROUPS; group++)
            distances[group] +=
                (lanes)((((const lanes *)batch->inputs[k])[group] != input[k]) & weight);
    }
    combine_rows(batch->inputs + weights, input + weights, layout->trends, covariance);
#pragma GCC unroll 4
    for (size_t group = 0; group < GROUPS; group++)
        ((lanes *)covariance)[group] += covariance_at(process, reach, distances[group]);
}

static void start_variances(struct batch *batch, const struct process *process, float reach)
{
    const struct layout *layout = &process->layout;
    for (size_t group = 0; group < GROUPS; group++) {
        lanes variance = covariance_at(process, reach, (lanes){0});
        for (size_t k = 0; k < layout->trends; k++) {
            lanes trend = ((const lanes *)batch->inputs[layout_weights(layout) + k])[group];
            variance += trend * trend;
        }
        ((lanes *)batch->variance)[group] = variance;
    }
}

void batch_predict(struct batch *batch, const struct process *process, const float *evidence,
                   float residuals[BATCH])
{
    float reach = process_reach(process);
    if (!batch->solved)
        start_variances(batch, process, reach);
    for (; batch->solved < process->count; batch->solved++) {
        size_t k = batch->solved;
        float covariance[BATCH], explained[BATCH], scale = 1 / process->factor[k][k];
        batch_covariance(batch, process, reach, process_input(process, k), covariance);
        combine_rows(batch->solution, process->factor[k], k, explained);
        for (size_t place = 0; place < BATCH; place += LANES) {
            lanes solution = (*(lanes *)&covariance[place] - *(lanes *)&explained[place]) * scale;
            *(lanes *)&batch->solution[k][place] = solution;
            *(lanes *)&batch->variance[place] -= solution * solution;
        }
    }
    combine_rows(batch->solution, evidence, process->count, residuals);
}
