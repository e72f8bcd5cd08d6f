#include "search/auto/hints.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/stats.h"
#include "base/table.h"
#include "search/auto/ranks.h"

enum { MODEL_SAMPLES = 1024, SOURCE_POINTS = 128, FAVOURITES = 16, LEAST_ROWS = 2 };

static const double HINT_FOCUS = 0.03;
static const double MODEL_TRUST = 0.6;
static const double PRIOR_TRUST = 1.0; /* times the likeness */
static const double HINT_DOUBT = 0.3;

/* A prior: its own ranks where it has them, and a process fitted to them elsewhere. */
struct source {
    const struct search_prior *prior;
    bool *lacks; /* for each axis */
    struct table by_key;
    float *values; /* for each row of the prior */
    struct process process;
    float coefficients[SOURCE_POINTS];
};

struct guessers {
    struct arena arena;
    const struct space *space;
    struct stretch stretch;
    struct search_model model;
    double estimates[MODEL_SAMPLES]; /* the model's, ascending */
    size_t estimate_count;
    struct source sources[HINT_LIMIT - 1];
    size_t source_count;
    struct features *features;
    uint32_t *config; /* these two are scratch */
    float *point;
};

static void sample_model(struct guessers *self, struct rng *rng)
{
    size_t samples = space_size(self->space).exact ? MODEL_SAMPLES : MODEL_SAMPLES / 8;
    for (size_t k = 0; k < samples; k++) {
        space_sample(self->space, rng, self->config);
        double estimate = self->model.call(self->model.context, self->config);
        if (isfinite(estimate))
            self->estimates[self->estimate_count++] = estimate;
    }
    stats_sort(self->estimates, self->estimate_count);
}

static size_t count_below(const struct guessers *self, double estimate)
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

static float guess_from_model(const struct guessers *self, const uint32_t *config)
{
    double estimate = self->model.call(self->model.context, config);
    if (isnan(estimate))
        return 0;
    size_t twice = count_below(self, estimate) + count_below(self, nextafter(estimate, INFINITY));
    float guess = stretch_apply(&self->stretch, (double)twice / 2 / (double)self->estimate_count);
    /* In a large space the best lie far below any sample, and must still be told apart. */
    double beyond = self->estimates[0] - estimate;
    double spread = self->estimates[self->estimate_count / 8] - self->estimates[0];
    return beyond > 0 ? guess - (float)(2 / (1 + spread / beyond)) : guess;
}

/* Puts the configuration in the scratch, as the source sees it. False if it has a foreign value. */
static bool project(const struct guessers *self, const struct source *source,
                    const uint32_t *config)
{
    const struct axis *axes = space_axes(self->space);
    for (size_t axis = 0; axis < space_axis_count(self->space); axis++) {
        self->config[axis] =
            source->lacks[axis] ? (uint32_t)axes[axis].default_index : config[axis];
        if (self->config[axis] >= axes[axis].count)
            return false;
    }
    return true;
}

static bool project_row(const struct guessers *self, const struct source *source, size_t row)
{
    return project(self, source, source->prior->configs + row * space_axis_count(self->space));
}

static struct hash scratch_key(const struct guessers *self)
{
    return space_key(self->space, self->config);
}

static float guess_from_source(const struct guessers *self, const struct source *source,
                               const uint32_t *config)
{
    size_t row;
    project(self, source, config);
    if (table_get(&source->by_key, scratch_key(self), &row))
        return source->values[row];
    features_describe(self->features, self->config, NULL, self->point);
    return process_predict(&source->process, source->coefficients, self->point);
}

/* The rows that fit the axes, best first; of those that coincide, the best. */
static size_t rank_rows(struct guessers *self, struct source *source, struct ranked *rows)
{
    const struct search_prior *prior = source->prior;
    size_t axis_count = space_axis_count(self->space), count = 0, distinct = 0;
    for (size_t axis = 0; axis < axis_count; axis++) {
        source->lacks[axis] = true;
        for (size_t row = 0; row < prior->count && source->lacks[axis]; row++)
            source->lacks[axis] = prior->configs[row * axis_count + axis] == SEARCH_NO_INDEX;
    }
    for (size_t row = 0; row < prior->count; row++)
        if (project_row(self, source, row))
            rows[count++] = (struct ranked){prior->costs[row], .item = row};
    ranks_sort(rows, count);
    for (size_t k = 0; k < count; k++) {
        project_row(self, source, rows[k].item);
        if (table_add(&source->by_key, scratch_key(self), rows[k].item))
            rows[distinct++] = rows[k];
    }
    ranks_sort(rows, distinct);
    return distinct;
}

static void fit_source(struct guessers *self, struct source *source, const struct ranked *rows,
                       size_t count)
{
    const struct layout *layout = features_layout(self->features);
    size_t width = layout_width(layout);
    float *points = xcalloc(count * width, sizeof *points), residuals[SOURCE_POINTS];
    for (size_t k = 0; k < count; k++) {
        project_row(self, source, rows[k].item);
        features_describe(self->features, self->config, NULL, points + k * width);
        residuals[k] = source->values[rows[k].item] - points[(k + 1) * width - 1];
    }
    source->process = process_make(&self->arena, *layout);
    process_fit(&source->process, points, residuals, count);
    for (size_t k = 0; k < count; k++)
        process_add(&source->process, points + k * width);
    process_weigh(&source->process, residuals, source->coefficients);
    process_coefficients(&source->process, source->coefficients);
    free(points);
}

static void add_favourites(struct hints *hints, const struct source *source,
                           const struct ranked *rows, size_t count, struct rng *rng)
{
    const struct guessers *self = hints->guessers;
    size_t axis_count = space_axis_count(self->space);
    for (size_t k = 0; k < count && k < FAVOURITES && !isnan(rows[k].cost); k++) {
        project_row(self, source, rows[k].item);
        space_repair(self->space, rng, self->config);
        memcpy(hints->favourites + hints->favourite_count++ * axis_count, self->config,
               axis_count * sizeof *self->config);
    }
}

static void add_source(struct hints *hints, const struct search_prior *prior, struct rng *rng)
{
    struct guessers *self = hints->guessers;
    struct source source = {.prior = prior};
    source.lacks = arena_alloc(&self->arena, space_axis_count(self->space), sizeof *source.lacks);
    struct ranked *rows = xcalloc(prior->count, sizeof *rows);
    size_t count = rank_rows(self, &source, rows);
    if (count >= LEAST_ROWS && !isnan(rows[0].cost)) {
        source.values = arena_alloc(&self->arena, prior->count, sizeof *source.values);
        for (size_t k = 0; k < count; k++)
            source.values[rows[k].item] = stretch_apply(&self->stretch, rows[k].share);
        add_favourites(hints, &source, rows, count, rng);
        fit_source(self, &source, rows, ranks_thin(rows, count, SOURCE_POINTS));
        self->sources[self->source_count++] = source;
        hints->items[hints->count++].trust = PRIOR_TRUST * fmin(prior->likeness, 1);
    } else {
        table_release(&source.by_key);
    }
    free(rows);
}

static void add_sources(struct hints *hints, const struct search_options *options, struct rng *rng)
{
    struct guessers *self = hints->guessers;
    self->features = features_make(&self->arena, self->space, options, NULL, 0);
    self->point =
        arena_alloc(&self->arena, layout_width(features_layout(self->features)), sizeof(float));
    hints->favourites = arena_alloc(&self->arena, COUNT_OF(self->sources) * FAVOURITES,
                                    space_axis_count(self->space) * sizeof *hints->favourites);
    struct ranked *order = arena_alloc(&self->arena, options->prior_count, sizeof *order);
    for (size_t k = 0; k < options->prior_count; k++)
        order[k] = (struct ranked){-options->priors[k].likeness, .item = k};
    ranks_sort(order, options->prior_count);
    for (size_t k = 0; k < options->prior_count && order[k].cost < 0; k++)
        if (self->source_count < COUNT_OF(self->sources))
            add_source(hints, &options->priors[order[k].item], rng);
}

struct hints hints_open(const struct space *space, const struct search_options *options,
                        struct rng *rng)
{
    struct guessers *self = xcalloc(1, sizeof *self);
    struct hints hints = {.guessers = self};
    self->space = space;
    self->stretch = stretch_make(HINT_FOCUS);
    self->model = options->model;
    self->config = arena_alloc(&self->arena, space_axis_count(space), sizeof *self->config);
    if (options->prior_count)
        add_sources(&hints, options, rng);
    if (self->model.call)
        sample_model(self, rng);
    if (self->estimate_count)
        hints.items[hints.count++].trust = MODEL_TRUST;
    /* Hints mostly repeat each other, so they share the trust. */
    for (size_t k = 0; k < hints.count; k++) {
        hints.items[k].trust /= (double)hints.count;
        hints.items[k].doubt = HINT_DOUBT / sqrt((double)hints.count);
    }
    return hints;
}

void hints_close(struct hints *hints)
{
    for (size_t k = 0; k < hints->guessers->source_count; k++)
        table_release(&hints->guessers->sources[k].by_key);
    arena_release(&hints->guessers->arena);
    free(hints->guessers);
}

void hints_guess(const struct hints *hints, const uint32_t *config, float guesses[HINT_LIMIT])
{
    const struct guessers *self = hints->guessers;
    for (size_t k = 0; k < self->source_count; k++)
        guesses[k] = guess_from_source(self, &self->sources[k], config);
    if (self->estimate_count)
        guesses[self->source_count] = guess_from_model(self, config);
}
