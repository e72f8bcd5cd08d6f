/*
 * A Gaussian process. Its inputs are arrays of floats, which hold, in this order: coordinates,
 * which are compared by their distance; labels, which are equal or not; trends, which are linear
 * terms whose coefficients have a standard normal prior; and the prior mean of the value at that
 * input. A residual is a value less that mean. Evidence is the residuals, multiplied by the inverse
 * of the Cholesky factor.
 */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

enum { PROCESS_CAPACITY = 240, BATCH = 16 };

struct layout {
    size_t coordinates, labels, trends;
    const float *usual_weights; /* of the coordinates and labels in the distance between inputs */
};

static inline size_t layout_weights(const struct layout *layout)
{
    return layout->coordinates + layout->labels;
}

static inline size_t layout_width(const struct layout *layout)
{
    return layout_weights(layout) + layout->trends + 1;
}

struct process {
    struct layout layout;
    float *weights;
    float amplitude, noise; /* variances */
    size_t count;
    float *inputs;
    float (*factor)[PROCESS_CAPACITY]; /* the Cholesky factor of the inputs' covariance */
};

/* Inputs that are predicted together. Set `solved` to 0 after changing them or refitting. */
struct batch {
    float (*inputs)[BATCH];   /* a row for each float of an input */
    float (*solution)[BATCH]; /* a row for each input of the process */
    size_t solved;
    float variance[BATCH];
};

struct process process_make(struct arena *arena, struct layout layout);
void process_add(struct process *process, const float *input); /* up to the capacity */

static inline const float *process_input(const struct process *process, size_t index)
{
    return process->inputs + index * layout_width(&process->layout);
}

/* Fits the weights, amplitude and noise to these inputs' residuals, and empties the process. */
void process_fit(struct process *process, const float *inputs, const float *residuals,
                 size_t count);

/*
 * Turns a residual for each input into evidence. A residual of NAN is not known yet, and is
 * replaced by what the others predict for it.
 */
void process_weigh(const struct process *process, float *residuals, float *evidence);

struct batch batch_make(struct arena *arena, const struct layout *layout);
void batch_put(struct batch *batch, const struct layout *layout, size_t place, const float *input);

/* Brings the variances up to date with the process, and predicts the residuals. */
void batch_predict(struct batch *batch, const struct process *process, const float *evidence,
                   float residuals[BATCH]);

/* Turns evidence, in place, into the coefficients that predict a value without its variance. */
void process_coefficients(const struct process *process, float *evidence);
float process_predict(const struct process *process, const float *coefficients, const float *input);
