/* Recordings in JSON: Kernel Tuner's caches, T4, and KTT's results. */
#include <math.h>
#include <strings.h>

#include "store/encode.h"
#include "store/recording/json_outline.h"

struct reader {
    struct json_outline outline;
    struct recording_file *file;
    struct table recordings; /* by name and device */
    struct arena scratch;
};

bool dialect_apply_status(const struct status_word *words, const char *word, struct recorded *row)
{
    for (; word && words->word; words++)
        if (strcasecmp(word, words->word) == 0) {
            row->status = words->status;
            row->message = words->status == STATUS_OK ? NULL : words->word;
            return true;
        }
    return false;
}

const char *dialect_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static double number_of(const json_t *json)
{
    return json_is_number(json) ? json_number_value(json) : NAN;
}

double dialect_number(const json_t *object, const char *key)
{
    return number_of(json_object_get(object, key));
}

bool dialect_unit(const char *unit, double *milliseconds, struct error *error)
{
    /* Published T4 files spell milliseconds with one l. */
    static const struct {
        const char *name;
        double milliseconds;
    } UNITS[] = {
        {"seconds", 1e3},      {"s", 1e3},        {"milliseconds", 1},
        {"miliseconds", 1},    {"ms", 1},         {"microseconds", 1e-3},
        {"us", 1e-3},          {"\u00b5s", 1e-3}, {"\u03bcs", 1e-3},
        {"nanoseconds", 1e-6}, {"ns", 1e-6},
    };
    for (size_t k = 0; k < COUNT_OF(UNITS); k++)
        if (strcasecmp(unit, UNITS[k].name) == 0) {
            *milliseconds = UNITS[k].milliseconds;
            return true;
        }
    return error_set(error, ERROR_INPUT,
                     "the time unit '%.80s' is not seconds, milliseconds, microseconds or "
                     "nanoseconds",
                     unit);
}

void dialect_set_samples(struct result *result, const json_t *times, double milliseconds)
{
    size_t count = json_array_size(times);
    double *samples = arena_alloc(result->scratch, count, sizeof *samples);
    for (size_t k = 0; k < count; k++)
        samples[k] = number_of(json_array_get(times, k)) * milliseconds;
    result->row.samples = samples;
    result->row.sample_count = count;
}

void dialect_set_metric(struct result *result, const char *name, const json_t *value)
{
    if (name && json_is_number(value))
        json_object_set(result->row.metrics, name, (json_t *)value);
}

static struct recording *find_recording(struct reader *reader, const struct result *result,
                                        struct error *error)
{
    struct hash key = {0};
    hash_add_text(&key, result->name);
    hash_add_text(&key, result->device);
    size_t index, count = 0;
    if (table_get(&reader->recordings, key, &index))
        return reader->file->recordings[index];
    table_put(&reader->recordings, key, reader->file->count);
    const char *name, **names = NULL;
    json_t *value;
    json_object_foreach(result->config, name, value)
    {
        ARENA_PUSH(result->scratch, names, count, name);
    }
    struct recording *recording =
        recording_begin(reader->file, result->name, result->device, names, count, error);
    if (recording && reader->outline.dialect->read_problem)
        reader->outline.dialect->read_problem(reader->outline.header, recording->problem);
    return recording;
}

/* What is neither a number, a boolean nor text, such as a Python tuple or None, becomes text. */
static struct value scalar_of(struct arena *arena, const json_t *json)
{
    if (json_is_number(json) || json_is_boolean(json) || json_is_string(json))
        return value_from_json(arena, json);
    struct strbuf text = {0};
    encode_json(&text, json);
    return value_text(arena_take_text(arena, &text));
}

static bool add_result(struct reader *reader, const struct result *result, struct error *error)
{
    struct recording *recording = find_recording(reader, result, error);
    if (!recording)
        return false;
    struct value *values = arena_alloc(result->scratch, recording->axis_count, sizeof *values);
    for (size_t k = 0; k < recording->axis_count; k++) {
        const json_t *value = json_object_get(result->config, recording->axes[k].name);
        if (!value)
            return error_set(error, ERROR_INPUT, "the parameter '%.80s' has no value",
                             recording->axes[k].name);
        values[k] = scalar_of(result->scratch, value);
    }
    if (json_object_size(result->config) != recording->axis_count)
        return error_set(error, ERROR_INPUT,
                         "the result has %zu parameters, where those before it have %zu",
                         json_object_size(result->config), recording->axis_count);
    struct recorded row = result->row;
    row.metrics = json_object_size(row.metrics) ? json_incref(row.metrics) : NULL;
    return recording_add(recording, values, row, error);
}

static bool read_result(struct reader *reader, struct json_span span, struct error *error)
{
    const struct json_outline *outline = &reader->outline;
    json_t *source = json_outline_parse(outline, span, error);
    if (!source)
        return false;
    struct result result = {
        .config = json_object(),
        .row = {.time_ms = NAN, .compile_ms = NAN, .bench_ms = NAN, .metrics = json_object()},
        .scratch = &reader->scratch,
    };
    bool ok = (outline->dialect->read_result(outline->header, source, &result, error) &&
               add_result(reader, &result, error)) ||
              error_prefix(error, "line %zu: ", json_outline_line(outline, span.start));
    json_decref(result.row.metrics);
    json_decref(result.config);
    json_decref(source);
    arena_reset(&reader->scratch);
    return ok;
}

static bool read_results(struct reader *reader, struct error *error)
{
    const struct json_outline *outline = &reader->outline;
    bool cut_off = reader->file->cut_off |= outline->cut_off;
    if (!outline->dialect)
        return error_set(error, ERROR_INPUT, "%s",
                         cut_off ? "it holds no results before it is cut off"
                                 : "it is JSON, but has no 'cache' as Kernel Tuner writes, "
                                   "no 'results' as in T4, and no 'Results' as KTT writes");
    reader->file->format = outline->dialect->format;
    if (cut_off && !outline->dialect->list_is_last)
        return error_set(error, ERROR_INPUT, "line %zu: the file is cut off",
                         json_outline_line(outline, outline->text.length));
    for (size_t k = 0; k < outline->result_count; k++)
        if (!read_result(reader, outline->results[k], error))
            return false;
    return true;
}

bool json_recording_read(const char *bytes, size_t size, struct recording_file *file,
                         struct error *error)
{
    struct reader reader = {.file = file};
    bool ok =
        json_outline_read(bytes, size, &reader.outline, error) && read_results(&reader, error);
    json_outline_release(&reader.outline);
    table_release(&reader.recordings);
    arena_release(&reader.scratch);
    return ok;
}
