/* What a search found for one problem. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "output/text/format.h"
#include "output/text/text.h"

enum { CAUSES_FOR_EACH_STATUS = 3, LABEL_WIDTH = 10 };

static void label(struct output *output, enum style style, const char *text)
{
    format_styled(output->text, output->color, style, text);
    strbuf_printf(output->text, "%*s", LABEL_WIDTH - (int)strlen(text), "");
}

static void write_config(struct strbuf *out, const struct config *config)
{
    if (config->count)
        format_config(out, config);
    else
        strbuf_puts(out, "(no parameters)");
}

static void write_result(struct strbuf *out, const struct objective_name *objective,
                         const struct measurement *row)
{
    format_time_ms(out, row->time_ms);
    if (objective->is_time)
        return;
    strbuf_puts(out, ", ");
    format_text(out, objective->name);
    strbuf_putc(out, ' ');
    format_metric(out, value_real(row->objective));
}

static void write_winner(const struct summary *summary, struct output *output)
{
    label(output, summary->leader_count ? STYLE_GREEN : STYLE_RED, "Best:");
    if (summary->leader_count)
        write_config(output->text, summary->leaders[0].config);
    else if (summary->counts[STATUS_OK])
        strbuf_puts(
            output->text,
            "none; the objective has no value for any that passed, or the spec forbids them");
    else
        strbuf_puts(output->text, "none; no configuration passed");
    strbuf_putc(output->text, '\n');
}

static void write_speed_up(const struct summary *summary, struct output *output)
{
    const struct measurement *baseline = &summary->baseline;
    struct strbuf *out = output->text;
    if (!summary->leader_count || !baseline->id)
        return;
    label(output, STYLE_BOLD, "Speed-up:");
    if (baseline->id == summary->leaders[0].id) {
        strbuf_puts(out, "none; the baseline is the best\n");
        return;
    }
    if (baseline->status != STATUS_OK) {
        strbuf_printf(out, "unknown; the baseline failed (%s: ", status_name(baseline->status));
    } else {
        double speed_up = summary_speed_up(summary);
        if (isnan(speed_up))
            strbuf_puts(out, "unknown");
        else
            strbuf_printf(out, "%.2fx", speed_up);
        strbuf_printf(out, " over the baseline%s (",
                      summary_is_tie(summary, baseline) ? ", which is a tie" : "");
        write_result(out, &summary->result->objective, baseline);
        strbuf_puts(out, ": ");
    }
    write_config(out, baseline->config);
    strbuf_puts(out, ")\n");
}

static void write_throttling(const struct summary *summary, struct output *output)
{
    const struct measurement *winner = summary->leaders;
    size_t throttled = summary->leader_count ? row_throttled_samples(winner) : 0;
    if (!throttled)
        return;
    label(output, STYLE_YELLOW, "Note:");
    strbuf_printf(output->text,
                  "the device was throttled during %zu of the winner's %zu samples, "
                  "so the order may not hold\n",
                  throttled, winner->sample_count);
}

static void write_counts(const struct summary *summary, struct output *output)
{
    size_t total = summary->total, ok = summary->counts[STATUS_OK];
    label(output, STYLE_BOLD, "Measured:");
    strbuf_printf(output->text, "%zu configuration%s, %zu ok", total, total == 1 ? "" : "s", ok);
    if (ok < total)
        strbuf_printf(output->text, ", %zu failed", total - ok);
    strbuf_putc(output->text, '\n');
}

static void write_cause(struct output *output, const struct cause *cause)
{
    struct strbuf *out = output->text;
    strbuf_printf(out, "%zu ", cause->count);
    format_styled(out, output->color, STYLE_RED, status_name(cause->status));
    strbuf_puts(out, cause->count == 1 ? ": " : ", such as ");
    write_config(out, cause->config);
    strbuf_putc(out, '\n');
    char *lines = xstrdup(cause->excerpt), *rest;
    for (char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        strbuf_puts(out, "    ");
        format_text(out, line);
        strbuf_putc(out, '\n');
    }
    free(lines);
}

static void write_failures(const struct summary *summary, struct output *output, enum status status)
{
    size_t seen = 0, others = 0;
    for (size_t k = 0; k < summary->cause_count; k++) {
        if (summary->causes[k].status != status)
            continue;
        if (++seen <= CAUSES_FOR_EACH_STATUS)
            write_cause(output, &summary->causes[k]);
        else
            others += summary->causes[k].count;
    }
    if (others)
        strbuf_printf(output->text, "%zu more %s, with other messages\n", others,
                      status_name(status));
}

void text_summary(const struct summary *summary, struct output *output)
{
    if (summary->leader_count)
        text_leaders(summary, output);
    if (summary->front_count)
        text_front(summary, output);
    write_winner(summary, output);
    write_speed_up(summary, output);
    write_throttling(summary, output);
    write_counts(summary, output);
    if (summary->cause_count)
        strbuf_putc(output->text, '\n');
    for (int status = 0; status < STATUS_COUNT; status++)
        write_failures(summary, output, (enum status)status);
}
