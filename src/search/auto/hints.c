#include "search/auto/hints.h"

#include <math.h>
#include <stdlib.h>

#include "base/stats.h"

enum { BESTS_PER_PRIOR = 16, LEAST_ROWS = 2 };

static const double HINT_FOCUS = 0.03;
static const double MODEL_TRUST = 0.6;
static const double PRIOR_TRUST = 1.0; /* times the likeness */
static const double HINT_DOUBT = 0.3;

static void sample_model(struct hints *self)
{
    size_t samples = space_size(self->space).exact ? MODEL_SAMPLES : MODEL_SAMPLES / 8;
    for (size_t k = 0; k < samples; k++) {
        space_sample(self->space, &self->search->rng, self->point);
        double estimate = self->model.call(self->model.context, self->point);
        if (isfinite(estimate))
            self->estimates[self->estimate_count++] = estimate;
    }
    stats_sort(self->estimates, self->estimate_count);
}

static size_t count_below(const struct hints *self, double estimate)
{
    size_t low = 0, high = self->estimate_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (self->estimates[middle] < estimate)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static float guess_from_model(const struct hints *self, const uint32_t *point)
{
    double estimate = self->model.call(self->model.context, point);
    if (isnan(estimate))
        return 0;
    size_t twice = count_below(self, estimate) + count_below(self, nextafter(estimate, INFINITY));
    float guess = stretch_apply(&self->stretch, (double)twice / 2 / (double)self->estimate_count);
    /* Estimates below all samples would tie, so they are ranked by how far below they lie. */
    double beyond = self->estimates[0] - estimate;
    double spread = self->estimates[self->estimate_count / 8] - self->estimates[0];
    return beyond > 0 ? guess - (float)(2 / (1 + spread / beyond)) : guess;
}

/*
 * Copies `point` to the scratch point, with defaults on the axes that the prior lacks. Returns
 * false if it has a value that the present axes lack.
 */
static bool project(const struct hints *self, const struct fitted_prior *fitted,
                    const uint32_t *point)
{
    const struct axis *axes = space_axes(self->space);
    for (size_t axis = 0; axis < space_axis_count(self->space); axis++) {
        self->point[axis] = fitted->lacks[axis] ? (uint32_t)axes[axis].default_index : point[axis];
        if (self->point[axis] >= axes[axis].count)
            return false;
    }
    return true;
}

static bool project_row(const struct hints *self, const struct fitted_prior *fitted, size_t row)
{
    return project(self, fitted, fitted->prior->points + row * space_axis_count(self->space));
}

static float guess_from_prior(const struct hints *self, const struct fitted_prior *fitted,
                              const uint32_t *point)
{
    size_t row;
    project(self, fitted, point);
    if (table_get(&fitted->by_key, space_key(self->space, self->point), &row))
        return fitted->values[row];
    features_describe(self->features, self->point, NULL, self->input);
    return process_predict(&fitted->process, fitted->coefficients, self->input);
}

/* Ranks the prior's rows that fit the axes, keeping the best of repeats. Returns their number. */
static size_t rank_rows(struct hints *self, struct fitted_prior *fitted, struct ranked *rows)
{
    const struct search_prior *prior = fitted->prior;
    size_t axis_count = space_axis_count(self->space), count = 0, distinct = 0;
    for (size_t axis = 0; axis < axis_count; axis++) {
        fitted->lacks[axis] = true;
        for (size_t row = 0; row < prior->count && fitted->lacks[axis]; row++)
            fitted->lacks[axis] = prior->points[row * axis_count + axis] == SEARCH_NO_INDEX;
    }
    for (size_t row = 0; row < prior->count; row++)
        if (project_row(self, fitted, row))
            rows[count++] = (struct ranked){prior->costs[row], .item = row};
    ranks_sort(rows, count);
    for (size_t k = 0; k < count; k++) {
        project_row(self, fitted, rows[k].item);
        if (table_add(&fitted->by_key, space_key(self->space, self->point), rows[k].item))
            rows[distinct++] = rows[k];
    }
    ranks_sort(rows, distinct);
    return distinct;
}

static void fit_prior(struct hints *self, struct fitted_prior *fitted, const struct ranked *rows,
                      size_t count)
{
    const struct layout *layout = features_layout(self->features);
    size_t width = layout_width(layout);
    float *inputs = xcalloc(count * width, sizeof *inputs), residuals[PRIOR_INPUTS];
    for (size_t k = 0; k < count; k++) {
        project_row(self, fitted, rows[k].item);
        features_describe(self->features, self->point, NULL, inputs + k * width);
        residuals[k] = fitted->values[rows[k].item] - inputs[(k + 1) * width - 1];
    }
    fitted->process = process_make(&self->search->arena, *layout);
    process_fit(&fitted->process, inputs, residuals, count);
    for (size_t k = 0; k < count; k++)
        process_add(&fitted->process, inputs + k * width);
    process_weigh(&fitted->process, residuals, fitted->coefficients);
    process_coefficients(&fitted->process, fitted->coefficients);
    free(inputs);
}

static void add_prior_bests(struct hints *self, const struct fitted_prior *fitted,
                            const struct ranked *rows, size_t count)
{
    size_t axis_count = space_axis_count(self->space);
    for (size_t k = 0; k < count && k < BESTS_PER_PRIOR && !isnan(rows[k].cost); k++) {
        project_row(self, fitted, rows[k].item);
        space_repair(self->space, &self->search->rng, self->point);
        space_copy_point(self->space, self->prior_bests + self->prior_best_count++ * axis_count,
                         self->point);
    }
}

static void add_prior(struct hints *self, const struct search_prior *prior)
{
    struct fitted_prior fitted = {.prior = prior};
    fitted.lacks =
        arena_alloc(&self->search->arena, space_axis_count(self->space), sizeof *fitted.lacks);
    struct ranked *rows = xcalloc(prior->count, sizeof *rows);
    size_t count = rank_rows(self, &fitted, rows);
    if (count >= LEAST_ROWS && !isnan(rows[0].cost)) {
        fitted.values = arena_alloc(&self->search->arena, prior->count, sizeof *fitted.values);
        for (size_t k = 0; k < count; k++)
            fitted.values[rows[k].item] = stretch_apply(&self->stretch, rows[k].share);
        add_prior_bests(self, &fitted, rows, count);
        fit_prior(self, &fitted, rows, ranks_thin(rows, count, PRIOR_INPUTS));
        self->priors[self->prior_count++] = fitted;
        self->items[self->count++].trust = PRIOR_TRUST * fmin(prior->likeness, 1);
    } else {
        table_release(&fitted.by_key);
    }
    free(rows);
}

static void add_priors(struct hints *self, const struct search_options *options)
{
    self->features = features_make(self->search, NULL, 0);
    self->input = arena_alloc(&self->search->arena, layout_width(features_layout(self->features)),
                              sizeof(float));
    self->prior_bests = arena_alloc(&self->search->arena, COUNT_OF(self->priors) * BESTS_PER_PRIOR,
                                    space_axis_count(self->space) * sizeof *self->prior_bests);
    struct ranked *order = arena_alloc(&self->search->arena, options->prior_count, sizeof *order);
    for (size_t k = 0; k < options->prior_count; k++)
        order[k] = (struct ranked){-options->priors[k].likeness, .item = k};
    ranks_sort(order, options->prior_count);
    for (size_t k = 0; k < options->prior_count && order[k].cost < 0; k++)
        if (self->prior_count < COUNT_OF(self->priors))
            add_prior(self, &options->priors[order[k].item]);
}

void hints_open(struct hints *self, struct search *search)
{
    self->search = search;
    self->space = search->space;
    self->stretch = stretch_make(HINT_FOCUS);
    self->model = search->options.model;
    self->point = arena_alloc(&self->search->arena, 1, space_point_size(self->space));
    if (search->options.prior_count)
        add_priors(self, &search->options);
    if (self->model.call)
        sample_model(self);
    if (self->estimate_count)
        self->items[self->count++].trust = MODEL_TRUST;
    /* Hints mostly repeat each other, so they share the trust. */
    for (size_t k = 0; k < self->count; k++) {
        self->items[k].trust /= (double)self->count;
        self->items[k].doubt = HINT_DOUBT / sqrt((double)self->count);
    }
}

void hints_close(struct hints *self)
{
    for (size_t k = 0; k < self->prior_count; k++)
        table_release(&self->priors[k].by_key);
}

void hints_guess(const struct hints *self, const uint32_t *point, float guesses[HINT_LIMIT])
{
    for (size_t k = 0; k < self->prior_count; k++)
        guesses[k] = guess_from_prior(self, &self->priors[k], point);
    if (self->estimate_count)
        guesses[self->prior_count] = guess_from_model(self, point);
}
