/* The outcomes of `ktune check`, as Markdown and as JUnit XML. */
#include <ctype.h>
#include <string.h>

#include "output/text/format.h"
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

/* A user's text for one line of Markdown, also in a table's cell. */
static const char *markdown_text(struct arena *arena, const char *text)
{
    struct strbuf out = {0};
    text = shown_text(arena, text);
    for (const char *at = text; *at; at++) {
        /* Within a word, as in most parameters' names, an underscore means nothing. */
        bool inside_word = *at == '_' && at > text && isalnum((unsigned char)at[-1]) &&
                           isalnum((unsigned char)at[1]);
        if (strchr("\\`*_[]<>|&~$!", *at) && !inside_word)
            strbuf_putc(&out, '\\');
        strbuf_putc(&out, *at);
    }
    return arena_take_text(arena, &out);
}

static void add_row(struct arena *arena, const struct check_report *check, struct strbuf *out)
{
    const struct gate_result *result = &check->result;
    const char *emphasis = outcome_of(check).junit == JUNIT_PASS ? "" : "**";
    const char *config = shown_config(arena, result->config);
    if (result->tuned_on)
        config = arena_printf(arena, "%s (tuned on %s)", config, result->tuned_on);
    strbuf_printf(out, "| %s%s%s | %s | ", emphasis, check_outcome_name(check), emphasis,
                  markdown_text(arena, check->title));
    if (result->pairs)
        strbuf_printf(out, "%s | %s | %+.1f%% (%+.1f to %+.1f) | ",
                      shown_time(arena, result->time_ms), shown_time(arena, result->tuned_time_ms),
                      100 * (result->ratio.median - 1), 100 * (result->ratio.low - 1),
                      100 * (result->ratio.high - 1));
    else
        strbuf_puts(out, "| | | ");
    strbuf_printf(out, "%s |\n", markdown_text(arena, config));
}

/* Indented, which makes it a code block whatever it holds. */
static void add_detail(struct arena *arena, const struct check_report *check, struct strbuf *out)
{
    strbuf_printf(out, "\n**%s**:\n\n", markdown_text(arena, check->title));
    const char *at = shown_lines(arena, check->result.detail.data);
    for (int count = 0; *at && count < DETAIL_LINES; count++) {
        size_t length = strcspn(at, "\n") + 1;
        strbuf_printf(out, "    %.*s", (int)length, at);
        at += length;
    }
}

void text_checks_as_markdown(const struct check_report *checks, size_t count, struct output *output)
{
    strbuf_puts(output->text,
                "| Outcome | Kernel | Now | As tuned | Change (95%) | Configuration |\n"
                "|---|---|--:|--:|--:|---|\n");
    for (size_t k = 0; k < count; k++)
        add_row(&output->arena, &checks[k], output->text);
    for (size_t k = 0; k < count; k++)
        if (checks[k].result.detail.length)
            add_detail(&output->arena, &checks[k], output->text);
}

/* A user's text for an XML attribute. Its lines are kept, without the last one's newline. */
static const char *xml_text(struct arena *arena, const char *text)
{
    struct strbuf out = {0};
    for (const char *at = shown_lines(arena, text); at[1]; at++)
        strbuf_printf(&out, strchr("<>&\"'\n\t", *at) ? "&#%d;" : "%c", *at);
    return arena_take_text(arena, &out);
}

static void add_test_case(struct arena *arena, const struct check_report *check, struct strbuf *out)
{
    static const char *const ELEMENTS[JUNIT_PASS] = {"failure", "error", "skipped"};
    strbuf_printf(out, "    <testcase classname=\"%s\" name=\"%s\">",
                  xml_text(arena, check->heading.name), xml_text(arena, check->title));
    enum junit_kind kind = outcome_of(check).junit;
    if (kind != JUNIT_PASS)
        strbuf_printf(out, "<%s message=\"%s\"/>", ELEMENTS[kind],
                      xml_text(arena, strbuf_text(&check->result.detail)));
    strbuf_puts(out, "</testcase>\n");
}

const char *text_checks_as_junit(struct arena *arena, const struct check_report *checks,
                                 size_t count)
{
    size_t totals[JUNIT_PASS + 1] = {0};
    struct strbuf cases = {0};
    for (size_t k = 0; k < count; k++) {
        totals[outcome_of(&checks[k]).junit]++;
        add_test_case(arena, &checks[k], &cases);
    }
    return arena_printf(
        arena,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        "  <testsuite name=\"ktune check\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\""
        " skipped=\"%zu\">\n%s  </testsuite>\n</testsuites>\n",
        count, totals[JUNIT_FAILURE], totals[JUNIT_ERROR], totals[JUNIT_SKIPPED],
        arena_take_text(arena, &cases));
}
