#include "output/text/best.h"

#include <string.h>

#include "output/text/format.h"
#include "output/text/text_table.h"
#include "store/read.h"

static bool add_row(json_t *rows, const struct standing *standing, int64_t id, const char *change,
                    struct error *error)
{
    json_t *row = store_row_json(standing->shipping->store, id, error);
    if (row && change)
        json_object_set_new(row, "outdated", value_to_json(value_text(change)));
    return row && json_array_append_new(rows, row) == 0;
}

json_t *best_json(const struct selection *selection, bool lists_outdated, struct error *error)
{
    json_t *rows = json_array();
    bool ok = true;
    for (size_t k = 0; ok && k < selection->count; k++) {
        const struct standing *standing = selection->items[k];
        const struct revision_standing *outdated = standing->outdated;
        struct measurement former = {0};
        if (standing->winner.id)
            ok = add_row(rows, standing, standing->winner.id, NULL, error);
        else if (lists_outdated && outdated && outdated->stored->is_shown)
            ok = store_leader(standing->shipping->store, outdated->stored->id, NULL, &former,
                              error) &&
                 (!former.id || add_row(rows, standing, former.id, outdated->change, error));
        measurement_release(&former);
    }
    if (ok)
        return rows;
    json_decref(rows);
    return NULL;
}

static void name_cell(struct strbuf *out, const json_t *row)
{
    format_value(out, json_object_get(row, "name"));
}

static void backend_cell(struct strbuf *out, const json_t *row)
{
    format_value(out, json_object_get(row, "backend"));
}

static void device_cell(struct strbuf *out, const json_t *row)
{
    format_value(out, json_object_get(row, "device"));
}

static void problem_cell(struct strbuf *out, const json_t *row)
{
    format_assignments(out, json_object_get(row, "problem"));
}

static void time_cell(struct strbuf *out, const json_t *row)
{
    const json_t *time = json_object_get(row, "time_ms");
    if (json_is_number(time))
        format_time_ms(out, json_number_value(time));
}

static void objective_cell(struct strbuf *out, const json_t *row)
{
    const char *name = json_string_value(json_object_get(row, "objective_name"));
    if (!name || strcmp(name, "time_ms") == 0)
        return;
    strbuf_printf(out, "%s=", name);
    format_metric(out, json_object_get(row, "objective"));
}

static void config_cell(struct strbuf *out, const json_t *row)
{
    format_assignments(out, json_object_get(row, "config"));
}

static void outdated_cell(struct strbuf *out, const json_t *row)
{
    const char *change = json_string_value(json_object_get(row, "outdated"));
    format_text(out, change ? change : "");
}

static const struct column {
    const char *heading;
    enum alignment alignment;
    void (*cell)(struct strbuf *out, const json_t *row);
} COLUMNS[] = {
    {"name", ALIGN_LEFT, name_cell},
    {"backend", ALIGN_LEFT, backend_cell},
    {"device", ALIGN_LEFT, device_cell},
    {"problem", ALIGN_LEFT, problem_cell},
    {"time", ALIGN_RIGHT, time_cell},
    {"objective", ALIGN_LEFT, objective_cell},
    {"configuration", ALIGN_LEFT, config_cell},
    {"outdated", ALIGN_LEFT, outdated_cell},
};

static bool is_filled(const struct column *column, const json_t *rows)
{
    struct strbuf text = {0};
    for (size_t k = 0; k < json_array_size(rows) && !text.length; k++)
        column->cell(&text, json_array_get(rows, k));
    bool filled = text.length;
    strbuf_release(&text);
    return filled;
}

void best_text(const json_t *rows, bool color, struct strbuf *out)
{
    if (!json_array_size(rows))
        return;
    struct text_table table = {0};
    const struct column *shown[COUNT_OF(COLUMNS)];
    size_t count = 0;
    for (size_t k = 0; k < COUNT_OF(COLUMNS); k++)
        if (is_filled(&COLUMNS[k], rows)) {
            shown[count++] = &COLUMNS[k];
            text_table_add(&table, COLUMNS[k].alignment, "%s", COLUMNS[k].heading);
        }
    for (size_t row = 0; row < json_array_size(rows); row++) {
        text_table_end_row(&table);
        for (size_t k = 0; k < count; k++) {
            struct strbuf text = {0};
            shown[k]->cell(&text, json_array_get(rows, row));
            text_table_take(&table, shown[k]->alignment, &text);
        }
    }
    text_table_flush(&table, color, out);
}
