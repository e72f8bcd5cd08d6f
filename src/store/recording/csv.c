#include "store/recording/csv.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/suggest.h"

struct reader {
    struct arena *scratch;
    const struct csv_table *table; /* the rows of one device */
    struct csv_layout layout;
    struct value *values; /* of the row in hand */
};

static const char *field_of(const struct csv_layout *layout, const struct csv_row *row,
                            enum csv_field field)
{
    return csv_cell(row, layout->fields[field]);
}

/* As #DIV/0!, #NAME? or the #### of a narrow column. */
static bool is_spreadsheet_error(const char *cell)
{
    size_t length = *cell == '#' ? strlen(cell) : 0;
    return length && (strchr("!?#", cell[length - 1]) || strcmp(cell, "#N/A") == 0);
}

static bool is_missing(const char *cell)
{
    static const char *const WORDS[] = {"",     "-",    "na",  "n/a",    "#n/a",
                                        "null", "none", "nan", "\u2013", "\u2014"};
    for (size_t k = 0; k < COUNT_OF(WORDS); k++)
        if (strcasecmp(cell, WORDS[k]) == 0)
            return true;
    return false;
}

static bool read_status(const char *cell, enum status *status, struct error *error)
{
    char plain[32] = "";
    for (size_t k = 0; cell[k] && k + 1 < sizeof plain; k++)
        plain[k] = (char)(cell[k] == ' ' || cell[k] == '-' ? '_' : tolower((unsigned char)cell[k]));
    if (status_from_name(plain, status))
        return true;
    if (!*cell)
        return error_set(error, ERROR_INPUT, "the status is empty");
    struct suggestion suggestion = {.typed = plain};
    struct strbuf names = {0};
    for (int k = 0; k < STATUS_COUNT; k++) {
        suggestion_offer(&suggestion, status_name((enum status)k));
        strbuf_printf(&names, "%s%s", k ? ", " : "; it is one of ", status_name((enum status)k));
    }
    error_format(error, ERROR_INPUT, "'%.80s' is not a status%s", cell,
                 suggestion.nearest ? suggestion_hint(&suggestion) : names.data);
    strbuf_release(&names);
    return false;
}

static bool read_time(const struct reader *reader, const struct csv_row *row, enum csv_field field,
                      double *time, struct error *error)
{
    const char *cell = field_of(&reader->layout, row, field);
    struct value number;
    if (csv_number(cell, reader->layout.decimal_mark, &number))
        return value_as_real(number, time);
    return is_missing(cell) ||
           error_set(error, ERROR_INPUT, "%.80s is '%.80s', which is not a number",
                     field_of(&reader->layout, &reader->table->header, field), cell);
}

/* Under a decimal comma, 0.5 is still a number. Under a point, 16,16 is a pair and so is text. */
static struct value read_value(const char *cell, char mark)
{
    struct value number;
    if (csv_number(cell, mark, &number) || csv_number(cell, '.', &number))
        return number;
    bool is_true = strcasecmp(cell, "true") == 0;
    return is_true || strcasecmp(cell, "false") == 0 ? value_bool(is_true) : value_text(cell);
}

static json_t *read_metrics(const struct reader *reader, const struct csv_row *row)
{
    json_t *metrics = reader->layout.metric_count ? json_object() : NULL;
    for (size_t k = 0; k < reader->layout.metric_count; k++) {
        size_t column = reader->layout.metrics[k];
        const char *cell = csv_cell(row, column);
        if (!is_missing(cell))
            json_object_set_new(metrics, reader->table->header.cells[column],
                                value_to_json(read_value(cell, reader->layout.decimal_mark)));
    }
    return metrics;
}

static bool read_row(const struct reader *reader, const struct csv_row *row,
                     struct recording *recording, struct error *error)
{
    struct recorded result = {.time_ms = NAN, .compile_ms = NAN, .bench_ms = NAN};
    if (!read_status(field_of(&reader->layout, row, FIELD_STATUS), &result.status, error) ||
        (result.status == STATUS_OK &&
         !read_time(reader, row, FIELD_TIME, &result.time_ms, error)) ||
        !read_time(reader, row, FIELD_COMPILE, &result.compile_ms, error) ||
        !read_time(reader, row, FIELD_BENCH, &result.bench_ms, error))
        return false;
    for (size_t k = 0; k < reader->layout.parameter_count; k++) {
        const char *cell = csv_cell(row, reader->layout.parameters[k]);
        if (!*cell)
            return error_set(error, ERROR_INPUT, "the parameter '%.80s' has no value",
                             recording->axes[k].name);
        if (is_spreadsheet_error(cell))
            return error_set(error, ERROR_INPUT,
                             "the parameter '%.80s' is '%.80s', a spreadsheet's error",
                             recording->axes[k].name, cell);
        reader->values[k] = read_value(cell, reader->layout.decimal_mark);
    }
    result.message = field_of(&reader->layout, row, FIELD_MESSAGE);
    result.metrics = read_metrics(reader, row);
    return recording_add(recording, reader->values, result, error);
}

/* A parameter may have both numbers and text, as `auto` among sizes, but a typo is more likely. */
static void warn_of_mixed_values(const struct reader *reader, const struct recording *recording,
                                 size_t position, struct recording_file *file)
{
    const struct axis *axis = &recording->axes[position];
    size_t numbers = 0, first_text = axis->count;
    for (size_t k = axis->count; k-- > 0;) {
        numbers += value_is_number(axis->values[k]);
        first_text = value_is_number(axis->values[k]) ? first_text : k;
    }
    if (!numbers || numbers == axis->count)
        return;
    size_t row = 0;
    while (recording->configs[row * recording->axis_count + position] != first_text)
        row++;
    const char *warning = arena_printf(
        &file->arena,
        "line %zu: '%.80s' is read as text, though other values of '%.80s' are numbers",
        reader->table->rows[row].line, axis->values[first_text].text, axis->name);
    ARENA_PUSH(&file->arena, file->warnings, file->warning_count, warning);
}

static bool read_device(struct reader reader, const char *device, struct recording_file *file,
                        struct error *error)
{
    const struct csv_table *table = reader.table;
    csv_roles_find(reader.scratch, table, file, &reader.layout);
    size_t count = reader.layout.parameter_count;
    const char **names = arena_alloc(reader.scratch, count, sizeof *names);
    reader.values = arena_alloc(reader.scratch, count, sizeof *reader.values);
    for (size_t k = 0; k < count; k++)
        names[k] = table->header.cells[reader.layout.parameters[k]];
    struct recording *recording = recording_begin(file, NULL, device, names, count, error);
    if (!recording)
        return error_prefix(error, "line %zu: ", table->header.line);
    for (size_t k = 0; k < table->row_count; k++)
        if (!read_row(&reader, &table->rows[k], recording, error))
            return error_prefix(error, "line %zu: ", table->rows[k].line);
    for (size_t k = 0; k < count; k++)
        warn_of_mixed_values(&reader, recording, k, file);
    return true;
}

/* Gives a table for each back end and device that the rows name. */
static struct csv_table *split(struct arena *arena, const struct csv_table *table,
                               const struct csv_layout *layout, size_t *count)
{
    struct csv_table *parts = NULL;
    struct table indices = {0};
    for (size_t k = 0; k < table->row_count; k++) {
        struct hash key = {0};
        hash_add_text(&key, field_of(layout, &table->rows[k], FIELD_BACKEND));
        hash_add_text(&key, field_of(layout, &table->rows[k], FIELD_DEVICE));
        size_t index;
        if (!parts || !table_get(&indices, key, &index)) {
            table_put(&indices, key, index = *count);
            ARENA_PUSH(arena, parts, *count,
                       ((struct csv_table){table->delimiter, .header = table->header}));
        }
        ARENA_PUSH(arena, parts[index].rows, parts[index].row_count, table->rows[k]);
    }
    table_release(&indices);
    return parts;
}

static bool read_text(struct arena *scratch, const char *text, struct recording_file *file,
                      struct error *error)
{
    struct csv_table table;
    struct csv_layout layout;
    if (!csv_table_read(scratch, text, &table, error) ||
        !csv_layout_find(scratch, &table, &layout, error))
        return false;
    size_t count = 0;
    const struct csv_table *parts = split(scratch, &table, &layout, &count);
    bool several_backends = false;
    for (size_t k = 1; k < count; k++)
        several_backends |= strcmp(field_of(&layout, parts[k].rows, FIELD_BACKEND),
                                   field_of(&layout, parts[0].rows, FIELD_BACKEND)) != 0;
    for (size_t k = 0; k < count; k++) {
        const char *device = field_of(&layout, parts[k].rows, FIELD_DEVICE);
        if (several_backends)
            device = arena_printf(scratch, "%s%s(%s)", device, *device ? " " : "",
                                  field_of(&layout, parts[k].rows, FIELD_BACKEND));
        if (!read_device((struct reader){scratch, &parts[k], .layout = layout}, device, file,
                         error))
            return false;
    }
    return true;
}

bool csv_read(const char *text, struct recording_file *file, struct error *error)
{
    struct arena scratch = {0};
    file->format = "CSV";
    bool ok = read_text(&scratch, text, file, error);
    arena_release(&scratch);
    return ok;
}
