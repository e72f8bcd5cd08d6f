/* Output for people: the end of a run, the table that closes a batch, and one measurement. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "output/text/format.h"
#include "output/text/text.h"

/* The device and the compilers work side by side, so these do not add up to the whole. */
static void write_effort(struct strbuf *out, const struct conclusion *conclusion)
{
    const struct effort *effort = &conclusion->effort;
    strbuf_printf(out, "Measured %" PRIu64 " in ", conclusion->done);
    format_seconds(out, conclusion->seconds);
    if (conclusion->done)
        strbuf_printf(out, ", %.3g a second", (double)conclusion->done / conclusion->seconds);
    strbuf_printf(out, "; stopped because %s.\n", stop_reason_text(conclusion->reason));
    if (!conclusion->done)
        return;
    strbuf_puts(out, "Time: compiling ");
    format_seconds(out, effort->compiling);
    if (effort->compilers > 1)
        strbuf_printf(out, " on %zu cores", effort->compilers);
    strbuf_puts(out, ", device ");
    format_seconds(out, effort->device);
    strbuf_puts(out, ", device waiting ");
    format_seconds(out, fmax(0, conclusion->seconds - effort->device));
    strbuf_puts(out, ", search ");
    format_seconds(out, conclusion->searching_seconds);
    strbuf_puts(out, ".\n");
}

enum { NAME, PROBLEM, DEVICE, BACKEND, OK, TIME, SPEED_UP, BEST, BATCH_COLUMNS };

/* Gives the empty cells of a new row. */
static struct strbuf *add_batch_row(struct text_table *table)
{
    static const struct text_column COLUMNS[BATCH_COLUMNS] = {
        {"name", ALIGN_LEFT, false},      {"problem", ALIGN_LEFT, false},
        {"device", ALIGN_LEFT, false},    {"backend", ALIGN_LEFT, false},
        {"ok", ALIGN_RIGHT, false},       {"time", ALIGN_RIGHT, false},
        {"speed-up", ALIGN_RIGHT, false}, {"best", ALIGN_LEFT, false},
    };
    for (size_t k = table->column_count; k < BATCH_COLUMNS; k++)
        text_table_add_column(table, COLUMNS[k]);
    return text_table_add_row(table);
}

static void add_to_batch(const struct summary *summary, struct strbuf *cells)
{
    const struct heading *heading = &summary->result->heading;
    strbuf_puts(&cells[NAME], heading->name);
    format_config(&cells[PROBLEM], heading->problem);
    strbuf_puts(&cells[DEVICE], heading->device);
    strbuf_puts(&cells[BACKEND], heading->backend);
    strbuf_printf(&cells[OK], "%zu/%zu", summary->counts[STATUS_OK], summary->total);
    if (!summary->leader_count) {
        strbuf_puts(&cells[BEST], "none passed");
        return;
    }
    format_time_ms(&cells[TIME], summary->leaders->time_ms);
    if (!isnan(summary_speed_up(summary)))
        strbuf_printf(&cells[SPEED_UP], "%.2fx", summary_speed_up(summary));
    format_config(&cells[BEST], summary->leaders->config);
}

static void print_run(const struct run_report *run, struct output *output)
{
    struct strbuf *out = output->text, heading = {0};
    strbuf_puts(out, run->heading_is_shown || output->runs++ ? "\n" : "");
    if (!run->heading_is_shown) {
        format_heading(&heading, &run->summary->result->heading);
        format_styled(out, output->color, STYLE_BOLD, heading.data);
        strbuf_puts(out, "\n\n");
        strbuf_release(&heading);
    }
    text_summary(run->summary, output);
    strbuf_putc(out, '\n');
    for (size_t k = 0; k < run->notes.count && !run->notes_are_shown; k++) {
        strbuf_puts(out, "Note: ");
        format_text(out, run->notes.items[k]);
        strbuf_puts(out, ".\n");
    }
    write_effort(out, run->conclusion);
    if (output->is_batch)
        add_to_batch(run->summary, add_batch_row(&output->batch));
}

static void print_failed_run(const char *name, const struct error *error, struct output *output)
{
    if (!output->is_batch)
        return;
    struct strbuf *cells = add_batch_row(&output->batch);
    strbuf_puts(&cells[NAME], name);
    strbuf_printf(&cells[BEST], "stopped: %.*s", (int)strcspn(error->message, "\n"),
                  error->message);
}

static void finish(struct output *output)
{
    strbuf_puts(output->text, output->batch.row_count ? "\n" : "");
    text_table_flush(&output->batch, output->color, output->text);
}

static void write_pass(struct strbuf *out, const struct measurement *row)
{
    struct estimate estimate = measurement_estimate(row);
    format_time_ms(out, row->time_ms);
    strbuf_puts(out, " (95%: ");
    format_time_ms(out, estimate.low);
    strbuf_puts(out, " to ");
    format_time_ms(out, estimate.high);
    strbuf_printf(out, ", %zu samples)\n", row->sample_count);
    struct config *metrics = config_from_json(row->metrics);
    for (size_t k = 0; metrics && k < metrics->count; k++) {
        strbuf_printf(out, "  %s: ", metrics->items[k].name);
        format_metric(out, metrics->items[k].value);
        strbuf_putc(out, '\n');
    }
    config_release(metrics);
}

static void print_measurement(const struct heading *heading, const struct measurement *row,
                              struct output *output)
{
    struct strbuf *out = output->text;
    bool passed = row->status == STATUS_OK;
    format_heading_and_config(out, heading, row->config);
    format_styled(out, output->color, passed ? STYLE_GREEN : STYLE_RED, status_name(row->status));
    strbuf_puts(out, ": ");
    if (passed)
        write_pass(out, row);
    else
        format_lines(out, row->message ? row->message : "");
}

const struct printer TEXT_PRINTER = {
    print_run,    print_failed_run, print_measurement,
    text_winners, text_pick,        text_checks_as_markdown,
    finish,
};
