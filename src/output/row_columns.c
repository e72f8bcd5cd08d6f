/* Reads all the rows of a result into columns, at a few bytes for each value. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "base/utf8.h"
#include "output/result.h"
#include "store/survey.h"

/* A compiler's log is long and differs for each row, so whole logs would swamp a report. */
enum { MESSAGE_BYTES = 400, MESSAGE_LIMIT = 5000 };

struct reader {
    struct row_columns *columns;
    const struct row_filter *filter;
    size_t parameter_count, metric_count; /* the names that have a column so far */
    struct table codes, messages;
    struct debut *latest; /* of each run */
    size_t run_count;
    double *costs; /* by which the store ranks each row */
};

static void add_code(struct reader *reader, size_t parameter, size_t row, struct value value)
{
    struct arena *arena = &reader->columns->arena;
    struct parameter_column *column = &reader->columns->parameters[parameter];
    struct hash key = {.low = parameter};
    value_hash(&key, value);
    size_t code = column->value_count;
    if (!table_get(&reader->codes, key, &code)) {
        table_put(&reader->codes, key, code);
        ARENA_PUSH(arena, column->values, column->value_count, value_copy(arena, value));
    }
    ARRAY_PUSH(column->codes, row, (uint32_t)code);
}

static void add_number(double **column, size_t row, const json_t *value)
{
    double number = NAN;
    value_as_real(value_from_json_scalar(value), &number);
    ARRAY_PUSH(*column, row, number);
}

/* Gives each new name a column, in which the earlier rows have no value. */
static void add_columns(struct reader *reader)
{
    struct row_columns *columns = reader->columns;
    while (reader->parameter_count < columns->parameter_names.count) {
        ARENA_PUSH(&columns->arena, columns->parameters, reader->parameter_count,
                   (struct parameter_column){0});
        for (size_t row = 0; row < columns->row_count; row++)
            add_code(reader, reader->parameter_count - 1, row, (struct value){0});
    }
    while (reader->metric_count < columns->metric_names.count) {
        ARENA_PUSH(&columns->arena, columns->metrics, reader->metric_count, NULL);
        for (size_t row = 0; row < columns->row_count; row++)
            add_number(&columns->metrics[reader->metric_count - 1], row, NULL);
    }
}

static size_t message_index(struct reader *reader, const char *message)
{
    struct arena *arena = &reader->columns->arena;
    struct name_list *messages = &reader->columns->messages;
    if (!message || !*message)
        return SIZE_MAX;
    size_t length = utf8_cut(message, strnlen(message, MESSAGE_BYTES)), index = SIZE_MAX;
    struct hash key = hash_of(message, length);
    if (table_get(&reader->messages, key, &index) || messages->count == MESSAGE_LIMIT)
        return index;
    table_put(&reader->messages, key, messages->count);
    ARENA_PUSH(arena, messages->items, messages->count,
               arena_printf(arena, "%.*s%s", (int)length, message, message[length] ? "…" : ""));
    return messages->count - 1;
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

static void add_row(const struct measurement *row, struct debut debut, double cost, void *context)
{
    struct reader *reader = context;
    struct row_columns *columns = reader->columns;
    name_list_add_all(&columns->arena, &columns->parameter_names, row->config);
    name_list_add_keys(&columns->arena, &columns->metric_names, row->metrics);
    add_columns(reader);
    for (size_t k = 0; k < reader->parameter_count; k++)
        add_code(reader, k, columns->row_count,
                 config_get_at(row->config, k, columns->parameter_names.items[k]));
    for (size_t k = 0; k < reader->metric_count; k++)
        add_number(&columns->metrics[k], columns->row_count,
                   json_object_get(row->metrics, columns->metric_names.items[k]));
    for (size_t k = 0; k < columns->cost_count; k++)
        add_number(&columns->costs[k], columns->row_count, json_array_get(row->costs, k));
    struct brief_row added = {
        .id = row->id,
        .status = row->status,
        .may_win = isfinite(cost) &&
                   (!reader->filter || reader->filter->accepts(row, reader->filter->context)),
        .awaits_trials =
            measurement_awaits_trials(row) && !(reader->filter && reader->filter->sees_untried),
        .time_ms = row->time_ms,
        .objective = row->objective,
        .elapsed_ms = elapsed_ms(reader, debut),
        .message = message_index(reader, row->message)};
    size_t count = columns->row_count;
    ARRAY_PUSH(reader->costs, count, cost);
    ARRAY_PUSH(columns->rows, columns->row_count, added);
}

struct sortable {
    struct value value;
    size_t index;
};

/* Numbers, then text, then no value; and equals in the order of their indices. */
static int by_value(const void *left, const void *right)
{
    const struct sortable *a = left, *b = right;
    int a_class = !a->value.kind ? 2 : a->value.kind == VALUE_TEXT;
    int b_class = !b->value.kind ? 2 : b->value.kind == VALUE_TEXT;
    if (a_class != b_class)
        return a_class - b_class;
    enum value_order order = value_compare(a->value, b->value);
    if (order == VALUE_LESS || order == VALUE_GREATER)
        return order == VALUE_LESS ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static void sort_values(struct parameter_column *column, size_t row_count)
{
    struct sortable *order = xcalloc(column->value_count, sizeof *order);
    uint32_t *new_code = xcalloc(column->value_count, sizeof *new_code);
    for (size_t k = 0; k < column->value_count; k++)
        order[k] = (struct sortable){column->values[k], k};
    qsort(order, column->value_count, sizeof *order, by_value);
    for (size_t k = 0; k < column->value_count; k++) {
        column->values[k] = order[k].value;
        new_code[order[k].index] = (uint32_t)k;
    }
    for (size_t row = 0; row < row_count; row++)
        column->codes[row] = new_code[column->codes[row]];
    free(new_code);
    free(order);
}

/* In the order of store_leaders(), so that a summary's leaders are the first of the ranking. */
static void rank(struct row_columns *columns, const double *costs)
{
    struct sortable *order = xcalloc(columns->row_count, sizeof *order);
    for (size_t row = 0; row < columns->row_count; row++)
        if (columns->rows[row].may_win)
            order[columns->ranked_count++] = (struct sortable){value_real(costs[row]), row};
    qsort(order, columns->ranked_count, sizeof *order, by_value);
    columns->ranking = arena_alloc(&columns->arena, columns->ranked_count, sizeof(size_t));
    size_t first = 0;
    while (first < columns->ranked_count && columns->rows[order[first].index].awaits_trials)
        columns->rows[order[first++].index].may_win = false;
    columns->ranked_count -= first;
    for (size_t k = 0; k < columns->ranked_count; k++)
        columns->ranking[k] = order[first + k].index;
    free(order);
}

bool row_columns_read(const struct result *result, struct row_columns *columns, struct error *error)
{
    *columns = (struct row_columns){.cost_count = result->objective_count};
    columns->costs = arena_alloc(&columns->arena, columns->cost_count, sizeof *columns->costs);
    for (size_t k = 0; k < result->parameters.count; k++)
        name_list_add(&columns->arena, &columns->parameter_names, result->parameters.items[k]);
    for (size_t k = 0; k < result->metrics.count; k++)
        name_list_add(&columns->arena, &columns->metric_names, result->metrics.items[k]);
    struct reader reader = {columns, .filter = result->filter};
    add_columns(&reader);
    bool ok = store_survey_rows(result->store, result->revision, add_row, &reader, error);
    for (size_t k = 0; k < reader.parameter_count; k++)
        sort_values(&columns->parameters[k], columns->row_count);
    rank(columns, reader.costs);
    table_release(&reader.codes);
    table_release(&reader.messages);
    free(reader.latest);
    free(reader.costs);
    return ok;
}

void row_columns_release(struct row_columns *columns)
{
    for (size_t k = 0; k < columns->parameter_names.count; k++)
        free(columns->parameters[k].codes);
    for (size_t k = 0; k < columns->metric_names.count; k++)
        free(columns->metrics[k]);
    for (size_t k = 0; k < columns->cost_count; k++)
        free(columns->costs[k]);
    free(columns->rows);
    arena_release(&columns->arena);
}
