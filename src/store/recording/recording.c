#include "store/recording/recording.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *copy_label(struct arena *arena, const char *label)
{
    return label && *label ? arena_strdup(arena, label) : NULL;
}

struct recording *recording_begin(struct recording_file *file, const char *name, const char *device,
                                  const char *const *parameters, size_t parameter_count,
                                  struct error *error)
{
    enum { MOST_PARAMETERS = 500, MOST_RECORDINGS = 1000 };
    if (parameter_count > MOST_PARAMETERS) {
        error_format(error, ERROR_INPUT, "there are %zu parameters, and the limit is %d",
                     parameter_count, MOST_PARAMETERS);
        return NULL;
    }
    if (file->count == MOST_RECORDINGS) {
        error_format(error, ERROR_INPUT, "there are more than %d kernels or devices",
                     MOST_RECORDINGS);
        return NULL;
    }
    return recording_append(file, name, device, parameters, parameter_count);
}

struct recording *recording_append(struct recording_file *file, const char *name,
                                   const char *device, const char *const *parameters,
                                   size_t parameter_count)
{
    struct arena *arena = &file->arena;
    struct recording *recording = arena_alloc(arena, 1, sizeof *recording);
    *recording = (struct recording){
        .arena = arena,
        .name = copy_label(arena, name),
        .device = copy_label(arena, device),
        .problem = json_object(),
        .axes = arena_alloc(arena, parameter_count, sizeof *recording->axes),
        .axis_count = parameter_count,
    };
    for (size_t k = 0; k < parameter_count; k++)
        recording->axes[k].name = arena_strdup(arena, parameters[k]);
    file->recordings = arena_grow(arena, file->recordings, file->count, sizeof(void *));
    return file->recordings[file->count++] = recording;
}

static uint32_t index_value(struct recording *recording, size_t position, struct value value)
{
    struct axis *axis = &recording->axes[position];
    int64_t whole;
    if (value.kind == VALUE_REAL && value_as_int(value, &whole))
        value = value_int(whole);
    /* In most files, most parameters are as in the row before. */
    if (recording->row_count && value.kind == VALUE_INT) {
        uint32_t before =
            recording->configs[(recording->row_count - 1) * recording->axis_count + position];
        if (axis->values[before].kind == VALUE_INT && axis->values[before].integer == value.integer)
            return before;
    }
    struct hash key = {0, position};
    value_hash(&key, value);
    size_t index;
    if (!table_get(&recording->value_indices, key, &index)) {
        struct value *values = (struct value *)axis->values;
        index = axis->count;
        ARENA_PUSH(recording->arena, values, axis->count, value_copy(recording->arena, value));
        axis->values = values;
        table_put(&recording->value_indices, key, index);
    }
    return (uint32_t)index;
}

static bool check_times(struct arena *arena, struct recorded *row, struct error *error)
{
    if (!(row->compile_ms >= 0 && isfinite(row->compile_ms)))
        row->compile_ms = NAN;
    if (!(row->bench_ms >= 0 && isfinite(row->bench_ms)))
        row->bench_ms = NAN;
    if (row->status != STATUS_OK) {
        row->time_ms = NAN;
        row->sample_count = 0;
    }
    for (size_t k = 0; k < row->sample_count; k++)
        if (!(row->samples[k] >= 0 && isfinite(row->samples[k])))
            return error_set(error, ERROR_INPUT, "sample %zu is not a time", k + 1);
    row->samples = row->sample_count
                       ? arena_copy(arena, row->samples, row->sample_count * sizeof *row->samples)
                       : NULL;
    if (row->sample_count)
        row->time_ms = stats_estimate(row->samples, row->sample_count).median;
    if (row->status != STATUS_OK || (row->time_ms > 0 && isfinite(row->time_ms)))
        return true;
    if (isnan(row->time_ms))
        return error_set(error, ERROR_INPUT, "the result passed, but has no time");
    return error_set(error, ERROR_INPUT, "the time is %g ms; it must be finite, and more than 0",
                     row->time_ms);
}

bool recording_add(struct recording *recording, const struct value *values, struct recorded row,
                   struct error *error)
{
    if (!check_times(recording->arena, &row, error)) {
        json_decref(row.metrics);
        return false;
    }
    row.message = copy_label(recording->arena, row.message);
    recording_append_row(recording, values, row);
    return true;
}

void recording_append_row(struct recording *recording, const struct value *values,
                          struct recorded row)
{
    size_t width = recording->axis_count;
    recording->configs = array_grow(recording->configs, recording->row_count,
                                    (width ? width : 1) * sizeof *recording->configs);
    for (size_t k = 0; k < width; k++)
        recording->configs[recording->row_count * width + k] = index_value(recording, k, values[k]);
    ARRAY_PUSH(recording->rows, recording->row_count, row);
}

bool recording_is_problem_name(const struct recording_file *file, const char *name)
{
    for (size_t k = 0; k < file->problem_names.count; k++)
        if (strcmp(file->problem_names.items[k], name) == 0)
            return true;
    return false;
}

/* Numbers come before texts. */
static int compare_indices(const void *left, const void *right, void *values)
{
    struct value a = ((const struct value *)values)[*(const uint32_t *)left];
    struct value b = ((const struct value *)values)[*(const uint32_t *)right];
    enum value_order order = value_compare(a, b);
    if (order == VALUE_INCOMPARABLE)
        return value_is_number(a) ? -1 : 1;
    return (order == VALUE_GREATER) - (order == VALUE_LESS);
}

static void sort_axis(struct recording *recording, size_t position)
{
    struct axis *axis = &recording->axes[position];
    uint32_t *order = xcalloc(axis->count, sizeof *order);
    uint32_t *ranks = xcalloc(axis->count, sizeof *ranks);
    struct value *sorted = arena_alloc(recording->arena, axis->count, sizeof *sorted);
    for (uint32_t k = 0; k < axis->count; k++)
        order[k] = k;
    qsort_r(order, axis->count, sizeof *order, compare_indices, (void *)axis->values);
    for (uint32_t k = 0; k < axis->count; k++) {
        sorted[k] = axis->values[order[k]];
        ranks[order[k]] = k;
    }
    axis->values = sorted;
    for (size_t row = 0; row < recording->row_count; row++) {
        uint32_t *index = &recording->configs[row * recording->axis_count + position];
        *index = ranks[*index];
    }
    free(ranks);
    free(order);
}

void recording_finish(struct recording *recording)
{
    for (size_t k = 0; k < recording->axis_count; k++)
        sort_axis(recording, k);
    table_release(&recording->value_indices);
}

struct config *recording_config(const struct recording *recording, size_t row)
{
    return axes_config(recording->axes, recording->axis_count,
                       recording->configs + row * recording->axis_count);
}

void recording_measure(const struct recording *recording, size_t row,
                       struct measurement *measurement)
{
    const struct recorded *recorded = &recording->rows[row];
    measurement->status = recorded->status;
    measurement->time_ms = recorded->time_ms;
    measurement->compile_ms = recorded->compile_ms;
    measurement->observed = json_incref(recorded->metrics);
    if (recorded->status != STATUS_OK) {
        measurement->message =
            xstrdup(recorded->message ? recorded->message : "the recording gives no detail");
        return;
    }
    measurement->sample_count = recorded->sample_count ? recorded->sample_count : 1;
    measurement->samples = xcalloc(measurement->sample_count, sizeof *measurement->samples);
    for (size_t k = 0; k < measurement->sample_count; k++)
        measurement->samples[k].time_ms =
            recorded->sample_count ? recorded->samples[k] : recorded->time_ms;
}

void recording_free(struct recording *recording)
{
    for (size_t k = 0; k < recording->row_count; k++)
        json_decref(recording->rows[k].metrics);
    json_decref(recording->problem);
    table_release(&recording->value_indices);
    free(recording->rows);
    free(recording->configs);
}

void recording_file_release(struct recording_file *file)
{
    for (size_t k = 0; k < file->count; k++)
        recording_free(file->recordings[k]);
    arena_release(&file->arena);
    *file = (struct recording_file){0};
}
