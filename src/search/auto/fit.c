/*
 * Fits the settings of a Gaussian process (weights, amplitude and noise) to the data. Each has a
 * log-normal prior around its usual value, which prevents overfitting to a few inputs. The
 * optimiser is resilient propagation (Rprop), which adapts each step size from the gradient's sign.
 */
#include "search/auto/covariance.h"

enum { FIT_STEPS = 8 };

static const double USUAL_AMPLITUDE = 1.3;
static const double USUAL_NOISE = 0.06;
static const double LEAST_NOISE = 0.002;
static const double WEIGHT_SPREAD = 1.15; /* standard deviations of the logarithms */
static const double AMPLITUDE_SPREAD = 0.5;
static const double NOISE_SPREAD = 1.0;
static const double FIRST_STEP = 0.4;

struct setting {
    float *value;
    float usual, spread;
    float step, last_slope;
};

struct fit {
    struct process *process;
    const float *residuals;
    size_t count, weights;
    float *differences, *trends, *distances; /* for each pair of inputs, in the factor's order */
    float (*inverse)[PROCESS_CAPACITY];      /* of the factor, transposed */
    struct setting *settings;                /* the weights, the amplitude and the noise */
    float *slopes;
};

static void compare_inputs(struct fit *fit, const float *inputs)
{
    const struct layout *layout = &fit->process->layout;
    size_t width = layout_width(layout), pair = 0;
    for (size_t row = 0; row < fit->count; row++) {
        for (size_t column = 0; column <= row; column++, pair++) {
            const float *a = inputs + row * width, *b = inputs + column * width;
            for (size_t k = 0; k < fit->weights; k++)
                fit->differences[pair * fit->weights + k] = layout_difference(layout, a, b, k);
            fit->trends[pair] = layout_trend(layout, a, b);
        }
    }
}

static void factor_and_invert(struct fit *fit)
{
    struct process *process = fit->process;
    float reach = process_reach(process);
    process->count = 0;
    for (size_t row = 0, pair = 0; row < fit->count; row++) {
        for (size_t column = 0; column <= row; column++, pair++) {
            fit->distances[pair] =
                lanes_dot(process->weights, fit->differences + pair * fit->weights, fit->weights);
            process->factor[row][column] =
                covariance_at(process, reach, (lanes){fit->distances[pair]})[0] + fit->trends[pair];
        }
        process_factor_row(process);
    }
    for (size_t row = 0; row < fit->count; row++) {
        for (size_t k = row; k < fit->count; k++)
            fit->inverse[row][k] = (float)(k == row);
        process_solve(process, fit->inverse[row], row, fit->count);
    }
}

/* Computes the derivative of the log likelihood with respect to each setting. */
static void find_slopes(struct fit *fit)
{
    const struct process *process = fit->process;
    float coefficients[PROCESS_CAPACITY], by_reach = 0, by_amplitude = 0, by_noise = 0;
    for (size_t k = 0; k < fit->count; k++)
        coefficients[k] = fit->residuals[k];
    process_solve(process, coefficients, 0, fit->count);
    process_coefficients(process, coefficients);
    for (size_t k = 0; k < fit->weights; k++)
        fit->slopes[k] = 0;
    for (size_t row = 0, pair = 0; row < fit->count; row++) {
        for (size_t column = 0; column <= row; column++, pair++) {
            float by_covariance =
                coefficients[row] * coefficients[column] -
                lanes_dot(fit->inverse[row] + row, fit->inverse[column] + row, fit->count - row);
            if (column == row) {
                by_covariance /= 2;
                by_noise += by_covariance;
            }
            float distance = fit->distances[pair];
            float correlation = correlation_at((lanes){distance})[0];
            float slope =
                process->amplitude * correlation_slope(distance, correlation) - (float)ADDITIVE;
            lanes_add_scaled(fit->slopes, by_covariance * slope,
                             fit->differences + pair * fit->weights, fit->weights);
            by_reach += by_covariance * (float)ADDITIVE;
            by_amplitude += by_covariance * correlation;
        }
    }
    for (size_t k = 0; k < fit->weights; k++)
        fit->slopes[k] += by_reach;
    fit->slopes[fit->weights] = by_amplitude;
    fit->slopes[fit->weights + 1] = by_noise;
}

static void climb(struct setting *setting, float likelihood_slope)
{
    float slope = likelihood_slope * *setting->value -
                  logf(*setting->value / setting->usual) / (setting->spread * setting->spread);
    if (setting->last_slope != 0)
        setting->step *= slope * setting->last_slope > 0 ? 1.2F : 0.5F;
    setting->last_slope = slope;
    *setting->value *= expf(fmaxf(-setting->step, fminf(setting->step, slope)));
}

static struct setting start_setting(float *value, double usual, double spread)
{
    *value = (float)usual;
    return (struct setting){value, (float)usual, (float)spread, .step = (float)FIRST_STEP};
}

void process_fit(struct process *process, const float *inputs, const float *residuals, size_t count)
{
    struct arena arena = {0};
    size_t weights = layout_weights(&process->layout), pairs = count * (count + 1) / 2;
    struct fit fit = {process, residuals, count, .weights = weights};
    fit.differences = arena_alloc(&arena, pairs * weights, sizeof(float));
    fit.trends = arena_alloc(&arena, pairs, sizeof(float));
    fit.distances = arena_alloc(&arena, pairs, sizeof(float));
    fit.inverse = arena_alloc(&arena, count, sizeof *fit.inverse);
    fit.settings = arena_alloc(&arena, weights + 2, sizeof *fit.settings);
    fit.slopes = arena_alloc(&arena, weights + 2, sizeof(float));
    for (size_t k = 0; k < weights; k++)
        fit.settings[k] =
            start_setting(&process->weights[k], process->layout.usual_weights[k], WEIGHT_SPREAD);
    fit.settings[weights] = start_setting(&process->amplitude, USUAL_AMPLITUDE, AMPLITUDE_SPREAD);
    fit.settings[weights + 1] = start_setting(&process->noise, USUAL_NOISE, NOISE_SPREAD);

    compare_inputs(&fit, inputs);
    for (int step = 0; count > 2 && step < FIT_STEPS; step++) {
        factor_and_invert(&fit);
        find_slopes(&fit);
        for (size_t k = 0; k < weights + 2; k++)
            climb(&fit.settings[k], fit.slopes[k]);
        process->noise = fmaxf(process->noise, (float)LEAST_NOISE);
    }
    process->count = 0;
    arena_release(&arena);
}
