#include "output/text/batch_table.h"

#include <string.h>

#include "output/text/format.h"
#include "output/text/text_table.h"

static void add_outcome(struct text_table *table, const json_t *summary)
{
    const json_t *best = json_object_get(summary, "best"),
                 *counts = json_object_get(summary, "counts");
    const json_t *speed_up = json_object_get(summary, "speed_up");
    const char *error = json_string_value(json_object_get(summary, "error"));
    struct strbuf cell = {0};
    if (counts)
        strbuf_printf(&cell, "%" JSON_INTEGER_FORMAT "/%" JSON_INTEGER_FORMAT,
                      json_integer_value(json_object_get(counts, "ok")),
                      json_integer_value(json_object_get(counts, "total")));
    text_table_take(table, ALIGN_RIGHT, &cell);
    if (json_is_object(best))
        format_time_ms(&cell, json_number_value(json_object_get(best, "time_ms")));
    text_table_take(table, ALIGN_RIGHT, &cell);
    if (json_is_number(speed_up))
        strbuf_printf(&cell, "%.2fx", json_number_value(speed_up));
    text_table_take(table, ALIGN_RIGHT, &cell);
    if (error)
        strbuf_printf(&cell, "stopped: %.*s", (int)strcspn(error, "\n"), error);
    else if (json_is_object(best))
        format_assignments(&cell, json_object_get(best, "config"));
    else
        strbuf_puts(&cell, "none passed");
    text_table_take(table, ALIGN_LEFT, &cell);
    strbuf_release(&cell);
}

void batch_table(const json_t *summaries, bool color, struct strbuf *out)
{
    static const char *const KEYS[] = {"name", "problem", "device", "backend"};
    static const char *const FIGURES[] = {"ok", "time", "speed-up"};
    struct text_table table = {0};
    struct strbuf cell = {0};
    for (size_t k = 0; k < COUNT_OF(KEYS); k++)
        text_table_add(&table, ALIGN_LEFT, "%s", KEYS[k]);
    for (size_t k = 0; k < COUNT_OF(FIGURES); k++)
        text_table_add(&table, ALIGN_RIGHT, "%s", FIGURES[k]);
    text_table_add(&table, ALIGN_LEFT, "best");
    text_table_end_row(&table);
    for (size_t row = 0; row < json_array_size(summaries); row++) {
        const json_t *summary = json_array_get(summaries, row);
        for (size_t k = 0; k < COUNT_OF(KEYS); k++) {
            const json_t *value = json_object_get(summary, KEYS[k]);
            if (json_is_object(value))
                format_assignments(&cell, value);
            else if (value)
                format_value(&cell, value);
            text_table_take(&table, ALIGN_LEFT, &cell);
        }
        add_outcome(&table, summary);
        text_table_end_row(&table);
    }
    text_table_flush(&table, color, out);
    strbuf_release(&cell);
}
