/*
 * A Gaussian process over points of floats. A point holds, in this order: coordinates, which differ
 * by their distance; labels, which differ by 0 or 1; trends, each of which adds to the value with a
 * coefficient that starts as a standard normal; and the value that is expected before any evidence.
 */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "search/auto/lanes.h"

enum { PROCESS_CAPACITY = 240, BATCH = 16 };

struct layout {
    size_t coordinates, labels, trends;
    const float *usual_weights; /* of the coordinates and labels in the distance between points */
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
    float *points;
    float (*factor)[PROCESS_CAPACITY]; /* Cholesky's, of the covariance between the points */
};

/* Points to be predicted, side by side. Set `solved` to 0 after changing them or the process. */
struct batch {
    float (*points)[BATCH];   /* a row for each float of a point */
    float (*solution)[BATCH]; /* a row for each point of the process */
    size_t solved;
    float variance[BATCH];
};

struct process process_make(struct arena *arena, struct layout layout);
void process_add(struct process *process, const float *point); /* up to the capacity */

static inline const float *process_point(const struct process *process, size_t index)
{
    return process->points + index * layout_width(&process->layout);
}

static inline float process_expected(const struct process *process, size_t index)
{
    return process_point(process, index)[layout_width(&process->layout) - 1];
}

/*
 * Empties the process, with the weights, amplitude and noise that best explain these points'
 * residuals: their values, less what was expected.
 */
void process_fit(struct process *process, const float *points, const float *residuals,
                 size_t count);

/*
 * Turns a residual for each point into the evidence that predictions take. A NAN stands for one
 * that is still to come: it is filled in with what the others predict.
 */
void process_weigh(const struct process *process, float *residuals, float *evidence);

struct batch batch_make(struct arena *arena, const struct layout *layout);
void batch_put(struct batch *batch, const struct layout *layout, size_t place, const float *point);

/* Brings the variances up to date with the process, and predicts the residuals. */
void batch_predict(struct batch *batch, const struct process *process, const float *evidence,
                   float residuals[BATCH]);

/* Turns evidence, in place, into the coefficients that predict a value without its variance. */
void process_coefficients(const struct process *process, float *evidence);
float process_predict(const struct process *process, const float *coefficients, const float *point);
