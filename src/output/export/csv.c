#include <math.h>
#include <string.h>

#include "output/export/formats.h"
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

static void add_cell(struct strbuf *out, const json_t *value)
{
    struct strbuf text = {0};
    if (json_is_string(value)) {
        add_text(out, json_string_value(value));
    } else if (json_is_array(value)) {
        encode_json(&text, value);
        add_text(out, strbuf_text(&text));
    } else if (value && !json_is_null(value)) {
        encode_json(out, value);
    }
    strbuf_putc(out, ',');
    strbuf_release(&text);
}

static void sources_of(const struct subject *subject, const struct measurement *row,
                       json_t *sources[GROUP_COUNT])
{
    sources[PARAMETERS] = config_to_json(row->config); /* the caller frees this one */
    sources[PROBLEM] = json_object_get(subject->about, "problem");
    sources[METRICS] = row->metrics;
}

/* A name that is taken gains _2, as in NAME_results. */
static void add_heading(struct strbuf *out, json_t *const columns[GROUP_COUNT])
{
    json_t *taken = json_object();
    for (size_t k = 0; k < COUNT_OF(FIXED); k++)
        json_object_set_new(taken, FIXED[k], json_true());
    for (int group = 0; group < GROUP_COUNT; group++)
        for (void *at = json_object_iter(columns[group]); at;
             at = json_object_iter_next(columns[group], at)) {
            struct strbuf name = {0};
            strbuf_puts(&name, json_object_iter_key(at));
            while (json_object_get(taken, strbuf_text(&name)))
                strbuf_puts(&name, "_2");
            json_object_set_new(taken, strbuf_text(&name), json_true());
            add_text(out, strbuf_text(&name));
            strbuf_putc(out, ',');
            strbuf_release(&name);
        }
    for (size_t k = 0; k < COUNT_OF(FIXED); k++)
        strbuf_printf(out, "%s%c", FIXED[k], k + 1 < COUNT_OF(FIXED) ? ',' : '\n');
    json_decref(taken);
}

static void add_row(struct strbuf *out, const struct subject *subject,
                    const struct measurement *row, json_t *const columns[GROUP_COUNT])
{
    json_t *sources[GROUP_COUNT];
    sources_of(subject, row, sources);
    for (int group = 0; group < GROUP_COUNT; group++)
        for (void *at = json_object_iter(columns[group]); at;
             at = json_object_iter_next(columns[group], at))
            add_cell(out, json_object_get(sources[group], json_object_iter_key(at)));
    json_decref(sources[PARAMETERS]);
    add_cell(out, json_object_get(subject->about, "backend"));
    add_cell(out, json_object_get(subject->about, "device"));
    strbuf_printf(out, "%s,", status_name(row->status));
    if (isfinite(row->time_ms))
        value_print(out, value_real(row->time_ms));
    strbuf_putc(out, '\n');
}

bool write_csv(const struct subjects *subjects, struct strbuf *out, struct error *error)
{
    struct arena arena = {0};
    struct measurement **rows = arena_alloc(&arena, subjects->count, sizeof *rows);
    size_t *counts = arena_alloc(&arena, subjects->count, sizeof *counts);
    json_t *columns[GROUP_COUNT] = {json_object(), json_object(), json_object()},
           *sources[GROUP_COUNT];
    bool ok = subjects_share(subjects, "name", "name its spec", error);
    for (size_t k = 0; ok && k < subjects->count; k++) {
        ok = subject_rows(&subjects->items[k], &rows[k], &counts[k], error);
        for (size_t at = 0; ok && at < counts[k]; at++) {
            sources_of(&subjects->items[k], &rows[k][at], sources);
            for (int group = 0; group < GROUP_COUNT; group++)
                json_object_update_missing(columns[group], sources[group]);
            json_decref(sources[PARAMETERS]);
        }
    }
    add_heading(out, columns);
    for (size_t k = 0; k < subjects->count; k++) {
        for (size_t at = 0; ok && at < counts[k]; at++)
            add_row(out, &subjects->items[k], &rows[k][at], columns);
        measurements_free(rows[k], counts[k]);
    }
    for (int group = 0; group < GROUP_COUNT; group++)
        json_decref(columns[group]);
    arena_release(&arena);
    return ok;
}
