/* Every configuration that was measured, as one table. */
#include <math.h>
#include <string.h>

#include "output/export/export.h"
#include "store/encode.h"

enum { PARAMETERS, PROBLEM, METRICS, GROUP_COUNT };

static const char *const FIXED[] = {"backend", "device", "status", "time_ms"};

/* An apostrophe keeps a spreadsheet from running text as a formula. */
static void add_text(struct strbuf *out, const char *text)
{
    bool quoted =
        strpbrk(text, ",\"\r\n") || (*text && (*text == ' ' || text[strlen(text) - 1] == ' '));
    strbuf_puts(out, quoted ? "\"" : "");
    strbuf_puts(out, *text && strchr("=+-@\t\r", *text) ? "'" : "");
    for (; *text; text++)
        strbuf_add(out, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    strbuf_puts(out, quoted ? "\"" : "");
}

static void add_cell(struct strbuf *out, struct value value)
{
    json_t *json = value_to_json(value);
    struct strbuf text = {0};
    if (value.kind == VALUE_TEXT) {
        add_text(out, value.text);
    } else if (value_has_items(value)) {
        encode_json(&text, json);
        add_text(out, strbuf_text(&text));
    } else if (!json_is_null(json)) {
        encode_json(out, json);
    }
    strbuf_putc(out, ',');
    strbuf_release(&text);
    json_decref(json);
}

/* A name that is taken gains _2, as in NAME_results. */
static void add_titles(struct arena *arena, struct strbuf *out,
                       const struct name_list columns[GROUP_COUNT])
{
    struct name_list taken = {0};
    for (size_t k = 0; k < COUNT_OF(FIXED); k++)
        name_list_add(arena, &taken, FIXED[k]);
    for (int group = 0; group < GROUP_COUNT; group++)
        for (size_t k = 0; k < columns[group].count; k++) {
            const char *name = columns[group].items[k];
            while (!name_list_add(arena, &taken, name))
                name = arena_printf(arena, "%s_2", name);
            add_cell(out, value_text(name));
        }
    for (size_t k = 0; k < COUNT_OF(FIXED); k++)
        strbuf_printf(out, "%s%c", FIXED[k], k + 1 < COUNT_OF(FIXED) ? ',' : '\n');
}

static void add_row(struct strbuf *out, const struct result *result, const struct measurement *row,
                    const struct name_list columns[GROUP_COUNT])
{
    struct config *metrics = config_from_json(row->metrics);
    const struct config *values[GROUP_COUNT] = {row->config, result->heading.problem, metrics};
    for (int group = 0; group < GROUP_COUNT; group++)
        for (size_t k = 0; k < columns[group].count; k++)
            add_cell(out, config_get_at(values[group], k, columns[group].items[k]));
    config_release(metrics);
    add_cell(out, value_text(result->heading.backend));
    add_cell(out, value_text(result->heading.device));
    strbuf_printf(out, "%s,", status_name(row->status));
    if (isfinite(row->time_ms))
        value_print(out, value_real(row->time_ms));
    strbuf_putc(out, '\n');
}

/* The titles depend on every row, so all the rows are read before any is written. */
bool export_csv(const struct result *results, size_t count, struct output *output,
                struct error *error)
{
    struct arena arena = {0};
    struct measurement **rows = arena_alloc(&arena, count, sizeof *rows);
    size_t *counts = arena_alloc(&arena, count, sizeof *counts);
    struct name_list columns[GROUP_COUNT] = {0};
    bool ok = export_require_one(results, count, false, error);
    for (size_t k = 0; ok && k < count; k++) {
        ok = result_read_rows(&results[k], &rows[k], &counts[k], error);
        for (size_t at = 0; at < counts[k]; at++) {
            name_list_add_all(&arena, &columns[PARAMETERS], rows[k][at].config);
            name_list_add_all(&arena, &columns[PROBLEM], results[k].heading.problem);
            name_list_add_keys(&arena, &columns[METRICS], rows[k][at].metrics);
        }
    }
    add_titles(&arena, output->text, columns);
    for (size_t k = 0; k < count; k++) {
        for (size_t at = 0; ok && at < counts[k]; at++)
            add_row(output->text, &results[k], &rows[k][at], columns);
        measurements_free(rows[k], counts[k]);
    }
    arena_release(&arena);
    return ok;
}
