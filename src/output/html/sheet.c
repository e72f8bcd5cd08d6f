#include "output/html/sheet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/utf8.h"
#include "store/encode.h"
#include "store/survey.h"

/* A compiler's log is long and differs for each row, so whole logs would swamp the page. */
enum { MESSAGE_BYTES = 400, MESSAGE_LIMIT = 5000 };

struct reader {
    struct sheet *sheet;
    const struct row_filter *filter;
    struct table names, messages;
    struct debut *latest; /* of each run */
    size_t run_count;
};

/* Unlike a double, this holds any integer. */
static long double exact_number(const json_t *value)
{
    if (json_is_integer(value))
        return (long double)json_integer_value(value);
    return json_is_true(value) ? 1 : json_real_value(value);
}

static uint32_t code_of(struct sheet_parameter *parameter, json_t *value)
{
    struct hash key = encode_identity(value);
    size_t code = json_array_size(parameter->values);
    if (!table_get(&parameter->seen, key, &code)) {
        table_put(&parameter->seen, key, code);
        json_array_append(parameter->values, value);
    }
    return (uint32_t)code;
}

static bool is_new_name(struct reader *reader, bool is_metric, const char *name)
{
    struct hash key = {.low = is_metric};
    hash_add_text(&key, name);
    return table_add(&reader->names, key, 0);
}

static void know_parameter(struct reader *reader, const char *name)
{
    struct sheet *sheet = reader->sheet;
    if (!is_new_name(reader, false, name))
        return;
    struct sheet_parameter parameter = {.name = xstrdup(name), .values = json_array()};
    for (size_t filled = 0; filled < sheet->row_count;)
        ARRAY_PUSH(parameter.codes, filled, code_of(&parameter, json_null()));
    ARRAY_PUSH(sheet->parameters, sheet->parameter_count, parameter);
}

static void know_metric(struct reader *reader, const char *name)
{
    struct sheet *sheet = reader->sheet;
    if (!is_new_name(reader, true, name))
        return;
    struct sheet_metric metric = {.name = xstrdup(name)};
    for (size_t filled = 0; filled < sheet->row_count;)
        ARRAY_PUSH(metric.values, filled, NAN);
    ARRAY_PUSH(sheet->metrics, sheet->metric_count, metric);
}

static void know_keys(struct reader *reader, json_t *object,
                      void (*know)(struct reader *reader, const char *name))
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        know(reader, json_object_iter_key(at));
}

static void know_names(struct reader *reader, const json_t *names,
                       void (*know)(struct reader *reader, const char *name))
{
    for (size_t k = 0; k < json_array_size(names); k++)
        know(reader, json_string_value(json_array_get(names, k)));
}

static size_t message_index(struct reader *reader, const char *message)
{
    if (!message || !*message)
        return SIZE_MAX;
    size_t length = utf8_cut(message, strnlen(message, MESSAGE_BYTES));
    struct hash key = hash_of(message, length);
    size_t index = json_array_size(reader->sheet->messages);
    if (table_get(&reader->messages, key, &index))
        return index;
    if (index == MESSAGE_LIMIT ||
        json_array_append_new(reader->sheet->messages, json_sprintf("%.*s%s", (int)length, message,
                                                                    message[length] ? "…" : "")))
        return SIZE_MAX;
    table_put(&reader->messages, key, index);
    return index;
}

static double elapsed_ms(struct reader *reader, struct debut debut)
{
    for (size_t k = reader->run_count; k-- > 0;)
        if (reader->latest[k].run == debut.run) {
            double seconds = fmax(debut.seconds - reader->latest[k].seconds, 0);
            reader->latest[k] = debut;
            return round(seconds * 1000);
        }
    ARRAY_PUSH(reader->latest, reader->run_count, debut);
    return 0;
}

static void add_number(struct sheet_metric *metric, size_t row, const json_t *value)
{
    double number = json_is_number(value)    ? json_number_value(value)
                    : json_is_boolean(value) ? json_is_true(value)
                                             : NAN;
    ARRAY_PUSH(metric->values, row, number);
}

static void add_row(const struct measurement *row, struct debut debut, void *context)
{
    struct reader *reader = context;
    struct sheet *sheet = reader->sheet;
    json_t *values = config_to_json(row->config);
    know_keys(reader, values, know_parameter);
    know_keys(reader, row->metrics, know_metric);
    for (size_t k = 0; k < sheet->parameter_count; k++) {
        struct sheet_parameter *parameter = &sheet->parameters[k];
        json_t *value = json_object_get(values, parameter->name);
        size_t filled = sheet->row_count;
        ARRAY_PUSH(parameter->codes, filled, code_of(parameter, value ? value : json_null()));
    }
    json_decref(values);
    for (size_t k = 0; k < sheet->metric_count; k++)
        add_number(&sheet->metrics[k], sheet->row_count,
                   json_object_get(row->metrics, sheet->metrics[k].name));
    for (size_t k = 0; k < sheet->cost_count; k++)
        add_number(&sheet->costs[k], sheet->row_count, json_array_get(row->costs, k));
    struct sheet_row added = {
        .id = row->id,
        .status = row->status,
        .may_win = isfinite(row->objective) &&
                   (!reader->filter || reader->filter->accepts(row, reader->filter->context)),
        .time_ms = row->time_ms,
        .objective = row->objective,
        .elapsed_ms = elapsed_ms(reader, debut),
        .message = message_index(reader, row->message)};
    ARRAY_PUSH(sheet->rows, sheet->row_count, added);
}

struct sortable {
    long double number; /* INFINITY for text and for null, which follow the numbers */
    const char *text;
    size_t index;
};

static int by_value(const void *left, const void *right)
{
    const struct sortable *a = left, *b = right;
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    if (a->text || b->text)
        return a->text && b->text ? strcmp(a->text, b->text) : a->text ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static void sort_values(struct sheet_parameter *parameter, size_t row_count)
{
    size_t count = json_array_size(parameter->values);
    struct sortable *order = xcalloc(count, sizeof *order);
    for (size_t k = 0; k < count; k++) {
        const json_t *value = json_array_get(parameter->values, k);
        bool is_last = json_is_string(value) || json_is_null(value);
        long double number = is_last ? INFINITY : exact_number(value);
        order[k] = (struct sortable){number, json_string_value(value), k};
    }
    qsort(order, count, sizeof *order, by_value);
    json_t *sorted = json_array();
    uint32_t *new_code = xcalloc(count, sizeof *new_code);
    for (size_t k = 0; k < count; k++) {
        json_array_append(sorted, json_array_get(parameter->values, order[k].index));
        new_code[order[k].index] = (uint32_t)k;
    }
    for (size_t row = 0; row < row_count; row++)
        parameter->codes[row] = new_code[parameter->codes[row]];
    json_decref(parameter->values);
    parameter->values = sorted;
    free(new_code);
    free(order);
}

static void rank(struct sheet *sheet, bool maximize)
{
    struct sortable *order = xcalloc(sheet->row_count, sizeof *order);
    for (size_t row = 0; row < sheet->row_count; row++) {
        double objective = sheet->rows[row].objective;
        if (sheet->rows[row].may_win)
            order[sheet->ranked_count++] =
                (struct sortable){maximize ? -objective : objective, NULL, row};
    }
    qsort(order, sheet->ranked_count, sizeof *order, by_value);
    sheet->ranking = xcalloc(sheet->ranked_count, sizeof *sheet->ranking);
    for (size_t k = 0; k < sheet->ranked_count; k++)
        sheet->ranking[k] = order[k].index;
    free(order);
}

bool sheet_read(struct store *store, int64_t revision, const struct row_filter *filter,
                const json_t *description, struct sheet *sheet, struct error *error)
{
    size_t cost_count = json_array_size(json_object_get(description, "objectives"));
    *sheet = (struct sheet){.messages = json_array(),
                            .costs = xcalloc(cost_count, sizeof *sheet->costs),
                            .cost_count = cost_count};
    struct reader reader = {sheet, .filter = filter};
    know_names(&reader, json_object_get(description, "parameters"), know_parameter);
    know_names(&reader, json_object_get(description, "metrics"), know_metric);
    bool ok = store_survey_rows(store, revision, add_row, &reader, error);
    for (size_t k = 0; k < sheet->parameter_count; k++)
        sort_values(&sheet->parameters[k], sheet->row_count);
    rank(sheet, json_is_true(json_object_get(description, "maximize")));
    table_release(&reader.names);
    table_release(&reader.messages);
    free(reader.latest);
    return ok;
}

static void free_metrics(struct sheet_metric *metrics, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        free(metrics[k].name);
        free(metrics[k].values);
    }
    free(metrics);
}

void sheet_release(struct sheet *sheet)
{
    for (size_t k = 0; k < sheet->parameter_count; k++) {
        free(sheet->parameters[k].name);
        json_decref(sheet->parameters[k].values);
        free(sheet->parameters[k].codes);
        table_release(&sheet->parameters[k].seen);
    }
    free(sheet->parameters);
    free_metrics(sheet->metrics, sheet->metric_count);
    free_metrics(sheet->costs, sheet->cost_count);
    free(sheet->rows);
    free(sheet->ranking);
    json_decref(sheet->messages);
    *sheet = (struct sheet){0};
}
