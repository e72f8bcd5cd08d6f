#include "output/text/verdicts.h"

#include <string.h>

#include "output/text/format.h"
#include "output/text/markup.h"

enum { DETAIL_LINES = 12 };

static const char *text_of(const json_t *verdict, const char *key)
{
    const char *text = json_string_value(json_object_get(verdict, key));
    return text ? text : "";
}

static double percent(const json_t *ratio)
{
    return 100 * (json_number_value(ratio) - 1);
}

static void add_times(const json_t *verdict, struct strbuf *out)
{
    const json_t *interval = json_object_get(verdict, "ratio_interval");
    if (!interval) {
        strbuf_puts(out, "| | ");
        return;
    }
    format_time_ms(out, json_number_value(json_object_get(verdict, "time_ms")));
    strbuf_puts(out, " | ");
    format_time_ms(out, json_number_value(json_object_get(verdict, "tuned_time_ms")));
    strbuf_printf(out, " | %+.1f%% (%+.1f to %+.1f) ", percent(json_object_get(verdict, "ratio")),
                  percent(json_array_get(interval, 0)), percent(json_array_get(interval, 1)));
}

static void add_row(const json_t *verdict, struct strbuf *out)
{
    const char *outcome = text_of(verdict, "outcome");
    const char *emphasis = strcmp(outcome, "passed") == 0 ? "" : "**";
    struct strbuf config = {0};
    if (json_object_get(verdict, "config"))
        format_assignments(&config, json_object_get(verdict, "config"));
    if (*text_of(verdict, "tuned_on"))
        strbuf_printf(&config, " (tuned on %s)", text_of(verdict, "tuned_on"));
    strbuf_printf(out, "| %s%s%s | ", emphasis, outcome, emphasis);
    markup_markdown(out, text_of(verdict, "heading"));
    strbuf_puts(out, " | ");
    add_times(verdict, out);
    strbuf_puts(out, "| ");
    markup_markdown(out, strbuf_text(&config));
    strbuf_puts(out, " |\n");
    strbuf_release(&config);
}

/* Indented, which makes it a code block whatever it holds. */
static void add_detail(const json_t *verdict, struct strbuf *out)
{
    struct strbuf lines = {0};
    format_lines(&lines, text_of(verdict, "detail"));
    strbuf_puts(out, "\n**");
    markup_markdown(out, text_of(verdict, "heading"));
    strbuf_puts(out, "**:\n\n");
    const char *at = strbuf_text(&lines);
    for (int count = 0; *at && count < DETAIL_LINES; count++) {
        size_t length = strcspn(at, "\n") + 1;
        strbuf_puts(out, "    ");
        strbuf_add(out, at, length);
        at += length;
    }
    strbuf_release(&lines);
}

void verdicts_markdown(const json_t *verdicts, struct strbuf *out)
{
    strbuf_puts(out, "| Outcome | Kernel | Now | As tuned | Change (95%) | Configuration |\n"
                     "|---|---|--:|--:|--:|---|\n");
    for (size_t k = 0; k < json_array_size(verdicts); k++)
        add_row(json_array_get(verdicts, k), out);
    for (size_t k = 0; k < json_array_size(verdicts); k++)
        if (*text_of(json_array_get(verdicts, k), "detail"))
            add_detail(json_array_get(verdicts, k), out);
}

static const struct {
    const char *outcome, *element, *total;
} ELEMENTS[] = {
    {"failed slower", "failure", "failures"},
    {"error", "error", "errors"},
    {"undecided", "skipped", "skipped"},
};

static void add_test_case(const json_t *verdict, struct strbuf *out)
{
    strbuf_puts(out, "    <testcase classname=\"");
    markup_xml(out, text_of(verdict, "name"));
    strbuf_puts(out, "\" name=\"");
    markup_xml(out, text_of(verdict, "heading"));
    strbuf_puts(out, "\">");
    for (size_t k = 0; k < COUNT_OF(ELEMENTS); k++)
        if (strstr(ELEMENTS[k].outcome, text_of(verdict, "outcome"))) {
            strbuf_printf(out, "<%s message=\"", ELEMENTS[k].element);
            markup_xml(out, text_of(verdict, "detail"));
            strbuf_puts(out, "\"/>");
        }
    strbuf_puts(out, "</testcase>\n");
}

void verdicts_junit(const json_t *verdicts, struct strbuf *out)
{
    strbuf_printf(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
                  "  <testsuite name=\"ktune check\" tests=\"%zu\"",
                  json_array_size(verdicts));
    for (size_t kind = 0; kind < COUNT_OF(ELEMENTS); kind++) {
        size_t count = 0;
        for (size_t k = 0; k < json_array_size(verdicts); k++)
            count += strstr(ELEMENTS[kind].outcome,
                            text_of(json_array_get(verdicts, k), "outcome")) != NULL;
        strbuf_printf(out, " %s=\"%zu\"", ELEMENTS[kind].total, count);
    }
    strbuf_puts(out, ">\n");
    for (size_t k = 0; k < json_array_size(verdicts); k++)
        add_test_case(json_array_get(verdicts, k), out);
    strbuf_puts(out, "  </testsuite>\n</testsuites>\n");
}
