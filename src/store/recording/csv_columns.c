/* What each column of a CSV recording means, and how its numbers are written. */
#include <ctype.h>
#include <string.h>

#include "base/suggest.h"
#include "spec/spec.h"
#include "store/recording/csv.h"

static const char *const FIELD_NAMES[FIELD_COUNT] = {
    "status", "time_ms", "compile_ms", "bench_ms", "message", "backend", "device", "measurement_id",
};

/* Case, spaces and punctuation do not count, so that "Time (ms)" is time_ms. */
static bool names_field(const char *cell, enum csv_field field)
{
    for (const char *name = FIELD_NAMES[field];; cell++, name++) {
        cell += strspn(cell, "_ -()[]");
        name += *name == '_';
        if (!*name || tolower((unsigned char)*cell) != *name)
            return !*name && !*cell;
    }
}

bool csv_marks_header(const char *cell)
{
    return names_field(cell, FIELD_STATUS) || names_field(cell, FIELD_TIME);
}

static bool place_column(struct arena *arena, const struct csv_row *header, size_t column,
                         struct csv_layout *layout, struct error *error)
{
    const char *name = header->cells[column];
    int field = 0;
    while (field < FIELD_COUNT && !names_field(name, (enum csv_field)field))
        field++;
    bool repeats = field < FIELD_COUNT && layout->fields[field] != CSV_NO_COLUMN;
    for (size_t k = 0; k < column; k++)
        repeats |= strcmp(name, header->cells[k]) == 0;
    if (repeats)
        return error_set(error, ERROR_INPUT, "line %zu: there are two columns for '%.80s'",
                         header->line, name);
    if (field < FIELD_COUNT)
        layout->fields[field] = column;
    else
        ARENA_PUSH(arena, layout->others, layout->other_count, column);
    return true;
}

static bool require_field(const struct csv_row *header, const struct csv_layout *layout,
                          enum csv_field field, struct error *error)
{
    if (layout->fields[field] != CSV_NO_COLUMN)
        return true;
    struct suggestion suggestion = {.typed = FIELD_NAMES[field]};
    for (size_t k = 0; k < layout->other_count; k++)
        suggestion_offer(&suggestion, header->cells[layout->others[k]]);
    if (suggestion.nearest)
        return error_set(error, ERROR_INPUT, "line %zu: there is no column '%s'; is it '%.80s'?",
                         header->line, FIELD_NAMES[field], suggestion.nearest);
    return error_set(error, ERROR_INPUT, "line %zu: there is no column '%s'", header->line,
                     FIELD_NAMES[field]);
}

/* A first column without a name holds row numbers, as pandas and R write them. */
static bool check_cells_have_names(const struct csv_table *table, struct error *error)
{
    for (size_t index = 0; index < table->row_count; index++) {
        const struct csv_row *row = &table->rows[index];
        for (size_t k = 0; k < row->count; k++) {
            const char *cell = row->cells[k];
            if (!*csv_cell(&table->header, k) && *cell && (k || cell[strspn(cell, "0123456789")]))
                return error_set(
                    error, ERROR_INPUT, "line %zu: '%.80s' is in column %zu, which has no name%s",
                    row->line, cell, k + 1,
                    table->delimiter == ',' ? "; a cell that holds a comma needs quotes" : "");
        }
    }
    return true;
}

/* The first cell that gives one kind of evidence of the decimal mark. */
struct example {
    const char *cell;
    size_t line;
};

static void find_examples(const struct csv_table *table, size_t column, struct example *examples)
{
    for (size_t k = 0; k < table->row_count && column != CSV_NO_COLUMN; k++) {
        const char *cell = csv_cell(&table->rows[k], column);
        /* After a decimal point, only a cell with a comma can change the outcome. */
        if (examples[EVIDENCE_POINT].cell && !strchr(cell, ','))
            continue;
        struct example *example = &examples[csv_evidence(cell)];
        if (!example->cell)
            *example = (struct example){cell, table->rows[k].line};
    }
}

/* The times decide if they can. Another column may hold text that looks like a number, as 16,16. */
static bool find_decimal_mark(const struct csv_table *table, struct csv_layout *layout,
                              struct error *error)
{
    struct example examples[EVIDENCE_AMBIGUOUS + 1] = {0};
    const struct example *point = &examples[EVIDENCE_POINT];
    const struct example *comma = &examples[EVIDENCE_COMMA];
    const struct example *ambiguous = &examples[EVIDENCE_AMBIGUOUS];
    for (int field = FIELD_TIME; field <= FIELD_BENCH; field++)
        find_examples(table, layout->fields[field], examples);
    if (point->cell && comma->cell)
        return error_set(error, ERROR_INPUT,
                         "line %zu: '%s' has a decimal comma, but '%s' on line %zu has a decimal "
                         "point; use one of them throughout",
                         comma->line, comma->cell, point->cell, point->line);
    for (size_t k = 0; k < layout->other_count && !point->cell && !comma->cell; k++) {
        find_examples(table, layout->others[k], examples);
        if (table->delimiter == ',')
            examples[EVIDENCE_COMMA].cell = NULL;
    }
    /* Spreadsheets use semicolons where the comma is the decimal mark. */
    char usual = table->delimiter == ';' ? ',' : '.';
    layout->decimal_mark = !point->cell && (comma->cell || usual == ',') ? ',' : '.';
    if (point->cell || comma->cell || !ambiguous->cell || strchr(ambiguous->cell, usual))
        return true;
    return error_set(error, ERROR_INPUT,
                     "line %zu: '%s' could be a fraction or thousands; save the numbers without "
                     "separators for thousands, and with '%c' as the decimal mark",
                     ambiguous->line, ambiguous->cell, usual);
}

bool csv_layout_find(struct arena *arena, const struct csv_table *table, struct csv_layout *layout,
                     struct error *error)
{
    const struct csv_row *header = &table->header;
    *layout = (struct csv_layout){0};
    for (int field = 0; field < FIELD_COUNT; field++)
        layout->fields[field] = CSV_NO_COLUMN;
    for (size_t k = 0; k < header->count; k++)
        if (*header->cells[k] && !place_column(arena, header, k, layout, error))
            return false;
    return require_field(header, layout, FIELD_STATUS, error) &&
           require_field(header, layout, FIELD_TIME, error) &&
           check_cells_have_names(table, error) && find_decimal_mark(table, layout, error);
}

static size_t count_empty(const struct csv_table *table, size_t column)
{
    size_t count = 0;
    for (size_t k = 0; k < table->row_count; k++)
        count += !*csv_cell(&table->rows[k], column);
    return count;
}

static size_t count_distinct(const struct csv_table *table, const size_t *columns, size_t count)
{
    struct table seen = {0};
    for (size_t row = 0; row < table->row_count; row++) {
        struct hash key = {0};
        for (size_t k = 0; k < count; k++)
            hash_add_text(&key, csv_cell(&table->rows[row], columns[k]));
        table_put(&seen, key, 0);
    }
    size_t distinct = seen.count;
    table_release(&seen);
    return distinct;
}

/*
 * Whether a column that looks like a metric must be a parameter, because rows would otherwise have
 * the same configuration. If most rows have their own value in it, they are taken for repeated
 * measurements, and it stays a metric.
 */
static bool tells_rows_apart(const struct csv_table *table, const struct csv_layout *layout,
                             size_t column)
{
    enum { ENOUGH_ROWS = 8 };
    size_t rows = table->row_count;
    size_t distinct = count_distinct(table, layout->parameters, layout->parameter_count);
    return distinct < rows &&
           (rows < ENOUGH_ROWS || distinct == 1 || 2 * count_distinct(table, &column, 1) <= rows);
}

static bool looks_measured(const struct csv_table *table, size_t column, char mark)
{
    for (int k = 0; k < OBSERVATION_COUNT; k++)
        if (strcmp(table->header.cells[column], observation_name((enum observation)k)) == 0)
            return true;
    for (size_t k = 0; k < table->row_count; k++) {
        struct value number;
        int64_t whole;
        if (csv_number(csv_cell(&table->rows[k], column), mark, &number) &&
            !value_as_int(number, &whole))
            return true;
    }
    return false;
}

void csv_roles_find(struct arena *arena, const struct csv_table *table,
                    const struct recording_file *file, struct csv_layout *layout)
{
    /* ktune's own export has its metrics in one run of columns, just before these two. */
    bool is_export = layout->fields[FIELD_BACKEND] != CSV_NO_COLUMN &&
                     layout->fields[FIELD_DEVICE] != CSV_NO_COLUMN;
    for (size_t k = 0; k < layout->other_count; k++) {
        size_t column = layout->others[k], empty = count_empty(table, column);
        if (empty == table->row_count)
            continue;
        bool may_be_metric = is_export || (layout->parameter_count &&
                                           layout->parameters[0] < layout->fields[FIELD_TIME] &&
                                           column > layout->fields[FIELD_TIME]);
        if (!recording_is_problem_name(file, table->header.cells[column]) &&
            ((is_export && layout->metric_count) ||
             (may_be_metric && (empty || looks_measured(table, column, layout->decimal_mark)) &&
              !tells_rows_apart(table, layout, column))))
            ARENA_PUSH(arena, layout->metrics, layout->metric_count, column);
        else
            ARENA_PUSH(arena, layout->parameters, layout->parameter_count, column);
    }
}
