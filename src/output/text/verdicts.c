/* The outcomes of `ktune check`, as Markdown and as JUnit XML. */
#include <string.h>

#include "output/text/format.h"
#include "output/text/markup.h"
#include "output/text/text.h"

enum { DETAIL_LINES = 12 };

enum junit_kind { JUNIT_FAILURE, JUNIT_ERROR, JUNIT_SKIPPED, JUNIT_PASS };

static const struct outcome_format {
    const char *name;
    enum junit_kind junit;
} OUTCOMES[] = {
    [GATE_PASSED] = {"passed", JUNIT_PASS},
    [GATE_UNDECIDED] = {"undecided", JUNIT_SKIPPED},
    [GATE_SLOWER] = {"slower", JUNIT_FAILURE},
    [GATE_FAILED] = {"failed", JUNIT_FAILURE},
};

static struct outcome_format outcome_of(const struct check_report *check)
{
    return check->is_error ? (struct outcome_format){"error", JUNIT_ERROR}
                           : OUTCOMES[check->result.outcome];
}

const char *check_outcome_name(const struct check_report *check)
{
    return outcome_of(check).name;
}

static void add_times(const struct gate_result *result, struct strbuf *out)
{
    format_time_ms(out, result->time_ms);
    strbuf_puts(out, " | ");
    format_time_ms(out, result->tuned_time_ms);
    strbuf_printf(out, " | %+.1f%% (%+.1f to %+.1f) | ", 100 * (result->ratio.median - 1),
                  100 * (result->ratio.low - 1), 100 * (result->ratio.high - 1));
}

static void add_row(const struct check_report *check, struct strbuf *out)
{
    const char *emphasis = outcome_of(check).junit == JUNIT_PASS ? "" : "**";
    struct strbuf config = {0};
    format_config(&config, check->result.config);
    if (check->result.tuned_on)
        strbuf_printf(&config, " (tuned on %s)", check->result.tuned_on);
    strbuf_printf(out, "| %s%s%s | ", emphasis, check_outcome_name(check), emphasis);
    markup_markdown(out, check->title);
    strbuf_puts(out, " | ");
    if (check->result.pairs)
        add_times(&check->result, out);
    else
        strbuf_puts(out, "| | | ");
    markup_markdown(out, strbuf_text(&config));
    strbuf_puts(out, " |\n");
    strbuf_release(&config);
}

/* Indented, which makes it a code block whatever it holds. */
static void add_detail(const struct check_report *check, struct strbuf *out)
{
    struct strbuf lines = {0};
    format_lines(&lines, check->result.detail.data);
    strbuf_puts(out, "\n**");
    markup_markdown(out, check->title);
    strbuf_puts(out, "**:\n\n");
    const char *at = strbuf_text(&lines);
    for (int count = 0; *at && count < DETAIL_LINES; count++) {
        size_t length = strcspn(at, "\n") + 1;
        strbuf_printf(out, "    %.*s", (int)length, at);
        at += length;
    }
    strbuf_release(&lines);
}

void text_checks_as_markdown(const struct check_report *checks, size_t count, struct output *output)
{
    strbuf_puts(output->text,
                "| Outcome | Kernel | Now | As tuned | Change (95%) | Configuration |\n"
                "|---|---|--:|--:|--:|---|\n");
    for (size_t k = 0; k < count; k++)
        add_row(&checks[k], output->text);
    for (size_t k = 0; k < count; k++)
        if (checks[k].result.detail.length)
            add_detail(&checks[k], output->text);
}

static void add_test_case(const struct check_report *check, struct strbuf *out)
{
    static const char *const ELEMENTS[JUNIT_PASS] = {"failure", "error", "skipped"};
    strbuf_puts(out, "    <testcase classname=\"");
    markup_xml(out, check->heading.name);
    strbuf_puts(out, "\" name=\"");
    markup_xml(out, check->title);
    strbuf_puts(out, "\">");
    enum junit_kind kind = outcome_of(check).junit;
    if (kind != JUNIT_PASS) {
        strbuf_printf(out, "<%s message=\"", ELEMENTS[kind]);
        markup_xml(out, strbuf_text(&check->result.detail));
        strbuf_puts(out, "\"/>");
    }
    strbuf_puts(out, "</testcase>\n");
}

void text_checks_as_junit(const struct check_report *checks, size_t count, struct strbuf *out)
{
    size_t totals[JUNIT_PASS + 1] = {0};
    for (size_t k = 0; k < count; k++)
        totals[outcome_of(&checks[k]).junit]++;
    strbuf_printf(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
                  "  <testsuite name=\"ktune check\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\""
                  " skipped=\"%zu\">\n",
                  count, totals[JUNIT_FAILURE], totals[JUNIT_ERROR], totals[JUNIT_SKIPPED]);
    for (size_t k = 0; k < count; k++)
        add_test_case(&checks[k], out);
    strbuf_puts(out, "  </testsuite>\n</testsuites>\n");
}
