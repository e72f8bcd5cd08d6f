/* Output for people: the end of a run, a batch, one measurement, the winners, and a pick. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "output/dispatch_summary.h"
#include "output/text/format.h"
#include "output/text/text.h"
#include "output/yardsticks.h"

/* The device and the compilers work side by side, so these do not add up to the whole. */
static void write_effort(struct arena *arena, struct strbuf *out,
                         const struct conclusion *conclusion)
{
    const struct effort *effort = &conclusion->effort;
    strbuf_printf(out, "Measured %" PRIu64 " in %s", conclusion->done,
                  shown_seconds(arena, conclusion->seconds));
    double rate = (double)conclusion->done / conclusion->seconds;
    if (conclusion->done)
        strbuf_printf(out, ", %s a second",
                      rate < 999 ? arena_printf(arena, "%.3g", rate) : shown_count(arena, rate));
    strbuf_printf(out, "; stopped because %s.\n", stop_reason_text(conclusion->reason));
    if (conclusion->reason == STOP_INTERRUPTED)
        strbuf_puts(out, "The rest was skipped; tune again to finish it.\n");
    if (!conclusion->done)
        return;
    strbuf_printf(out, "Time: compiling %s", shown_seconds(arena, effort->compiling));
    if (effort->compilers > 1)
        strbuf_printf(out, " on %zu cores", effort->compilers);
    strbuf_printf(out, ", device %s, device waiting %s, search %s.\n",
                  shown_seconds(arena, effort->device),
                  shown_seconds(arena, fmax(0, conclusion->seconds - effort->device)),
                  shown_seconds(arena, conclusion->searching_seconds));
}

/* `summary` is NULL for a run that stopped with an error. */
static void add_to_batch(struct text_table *table, const struct heading *heading,
                         const struct summary *summary, double speed_up, const char *best)
{
    struct arena *arena = &table->arena;
    bool has_winner = summary && summary->leader_count;
    const char *ok =
        summary ? arena_printf(arena, "%zu/%zu", summary->counts[STATUS_OK], summary->total) : "";
    text_table_add(table, "name", COLUMN_LEFT, heading->name);
    text_table_add(table, "problem", COLUMN_LEFT, shown_config(arena, heading->problem));
    text_table_add(table, "device", COLUMN_LEFT, heading->device);
    text_table_add(table, "backend", COLUMN_LEFT, heading->backend);
    text_table_add(table, "ok", COLUMN_RIGHT, ok);
    text_table_add(table, "time", COLUMN_RIGHT,
                   has_winner ? shown_time(arena, summary->leaders->time_ms) : "");
    text_table_add(table, "speed-up", COLUMN_RIGHT,
                   isnan(speed_up) ? "" : arena_printf(arena, "%.2fx", speed_up));
    text_table_add(table, "best", COLUMN_LEFT, best);
    text_table_end_row(table);
}

static void write_heading(const struct heading *heading, struct output *output)
{
    struct arena *arena = &output->arena;
    strbuf_printf(output->text, "%s\n\n",
                  shown_in_style(arena, output->color, STYLE_BOLD, shown_heading(arena, heading)));
}

static bool has_ended_early(const struct conclusion *conclusion)
{
    return conclusion->reason == STOP_INTERRUPTED || conclusion->reason == STOP_ERROR;
}

static const char *why_no_dispatch(const struct run_report *run)
{
    const struct conclusion *conclusion = run->conclusion;
    if (conclusion->reason == STOP_INTERRUPTED)
        return "none yet; the run ended early, so run it again, and it will go on from here";
    if (conclusion->reason == STOP_ERROR)
        return "none; an error ended the run";
    if (conclusion->reason == STOP_NO_REFERENCE || conclusion->reason == STOP_BASELINE_IN_DOUBT)
        return "none; without a baseline that is right, nothing can be validated";
    if (conclusion->reason == STOP_SIZE_FAILS)
        return "none; at one size, every configuration that was tried has failed";
    if (conclusion->done > conclusion->failed || run->summary->counts[STATUS_OK])
        return "none; no configuration has passed the trials, those at other sizes included";
    return "none; no configuration passed";
}

/* Each gives what the table of a batch is to show as the best. */
static const char *write_dispatch_run(const struct run_report *run, struct output *output)
{
    const struct dispatch *dispatch = run->dispatch->dispatch;
    size_t count = dispatch->variant_count;
    if (count)
        text_dispatch(run->dispatch, output);
    else
        text_line(output, STYLE_RED, "Dispatch:", why_no_dispatch(run));
    /* Otherwise the summary of one size follows, with its failures. */
    if (count || has_ended_early(run->conclusion))
        text_failures(run->summary, dispatch, output);
    return count ? arena_printf(&output->arena, "a dispatch of %zu variant%s", count,
                                count == 1 ? "" : "s")
                 : "no dispatch";
}

static const char *write_problem_run(const struct summary *summary, struct output *output)
{
    text_summary(summary, output);
    return summary->leader_count ? shown_config(&output->arena, summary->leaders->config)
                                 : "none passed";
}

static void print_run(const struct run_report *run, struct output *output)
{
    struct arena *arena = &output->arena;
    struct strbuf *out = output->text;
    const struct summary *summary = run->summary;
    const struct heading *heading = &summary->result->heading;
    strbuf_puts(out, run->heading_is_shown || output->runs++ ? "\n" : "");
    if (!run->heading_is_shown)
        write_heading(heading, output);
    const char *best =
        run->dispatch ? write_dispatch_run(run, output) : write_problem_run(summary, output);
    strbuf_putc(out, '\n');
    for (size_t k = 0; k < run->notes.count && !run->notes_are_shown; k++)
        strbuf_printf(out, "Note: %s.\n", shown_text(arena, run->notes.items[k]));
    write_effort(arena, out, run->conclusion);
    if (output->is_batch)
        add_to_batch(&output->batch, heading, summary,
                     run->dispatch ? run->dispatch->speed_up : summary_speed_up(summary), best);
}

static void print_failed_run(const char *name, const struct error *error, struct output *output)
{
    int length = (int)strcspn(error->message, "\n");
    if (output->is_batch)
        add_to_batch(&output->batch, &(struct heading){name, "", "", NULL}, NULL, NAN,
                     arena_printf(&output->arena, "stopped: %.*s", length, error->message));
}

static void finish(struct output *output)
{
    strbuf_puts(output->text, output->batch.row_count ? "\n" : "");
    text_table_flush(&output->batch, output->color, output->text);
}

/* The two on a line each, and the indent of a third line. */
static void write_subject(struct output *output, const struct heading *heading,
                          const struct config *config)
{
    strbuf_printf(output->text, "%s\n  %s%s", shown_heading(&output->arena, heading),
                  shown_config(&output->arena, config), config->count ? "\n  " : "");
}

static void print_measurement(const struct heading *heading, const struct measurement *row,
                              struct output *output)
{
    struct arena *arena = &output->arena;
    struct strbuf *out = output->text;
    enum style style = row->status == STATUS_OK ? STYLE_GREEN : STYLE_RED;
    write_subject(output, heading, row->config);
    strbuf_printf(out,
                  "%s: ", shown_in_style(arena, output->color, style, status_name(row->status)));
    if (row->status != STATUS_OK) {
        strbuf_puts(out, shown_lines(arena, row->message ? row->message : ""));
        return;
    }
    struct estimate estimate = measurement_estimate(row);
    strbuf_printf(out, "%s (95%%: %s to %s, %zu samples)\n", shown_time(arena, row->time_ms),
                  shown_time(arena, estimate.low), shown_time(arena, estimate.high),
                  row->sample_count);
    const struct config *metrics = values_from_json(arena, row->metrics);
    for (size_t k = 0; k < metrics->count; k++)
        strbuf_printf(out, "  %s: %s\n", metrics->items[k].name,
                      shown_metric(arena, metrics->items[k].value));
    if (row->trials) {
        strbuf_puts(out, "  passed: ");
        trials_print(out, row->trials);
        strbuf_putc(out, '\n');
    }
}

static bool add_winner(struct text_table *table, const struct result *result, struct error *error)
{
    struct arena *arena = &table->arena;
    const struct measurement *row = result->winner;
    struct yardstick_results yardsticks;
    if (!yardsticks_read(arena, result, row, &yardsticks, error))
        return false;
    const char *objective = arena_printf(arena, "%s=%s", result->objective.name,
                                         shown_metric(arena, value_real(row->objective)));
    text_table_add(table, "name", COLUMN_OPTIONAL, result->heading.name);
    text_table_add(table, "backend", COLUMN_OPTIONAL, result->heading.backend);
    text_table_add(table, "device", COLUMN_OPTIONAL, result->heading.device);
    text_table_add(table, "problem", COLUMN_OPTIONAL, shown_config(arena, result->heading.problem));
    text_table_add(table, "time", COLUMN_OPTIONAL | COLUMN_RIGHT,
                   isfinite(row->time_ms) ? shown_time(arena, row->time_ms) : "");
    text_table_add(table, "objective", COLUMN_OPTIONAL, result->objective.is_time ? "" : objective);
    text_table_add(table, "configuration", COLUMN_OPTIONAL, shown_config(arena, row->config));
    text_table_add(table, "the winner is", COLUMN_OPTIONAL,
                   text_yardsticks_briefly(arena, &yardsticks));
    text_table_add(table, "outdated", COLUMN_OPTIONAL, result->outdated ? result->outdated : "");
    text_table_end_row(table);
    return true;
}

static bool print_winners(const struct result *results, size_t count, struct output *output,
                          struct error *error)
{
    struct text_table table = {0};
    bool ok = true;
    for (size_t k = 0; ok && k < count; k++)
        ok = result_is_in_dispatch(&results[k]) || add_winner(&table, &results[k], error);
    text_table_flush(&table, output->color, output->text);
    struct dispatch_summaries dispatches = {0};
    ok = ok && dispatch_summaries_read(&dispatches, results, count, error);
    for (size_t k = 0; ok && k < dispatches.count; k++) {
        strbuf_puts(output->text, output->text->length ? "\n" : "");
        write_heading(&dispatches.items[k]->result.heading, output);
        text_dispatch(dispatches.items[k], output);
    }
    dispatch_summaries_release(&dispatches);
    return ok;
}

static void write_extents(struct strbuf *out, const char *name, const uint64_t extents[3])
{
    strbuf_printf(out, "  %s %" PRIu64 "x%" PRIu64 "x%" PRIu64, name, extents[0], extents[1],
                  extents[2]);
}

static void write_geometry(struct strbuf *out, const struct described_launch *launch)
{
    const struct spec_launch *written = launch->written;
    if (written->block.expr)
        write_extents(out, "block", launch->block);
    if (written->block.expr || written->grid.expr)
        write_extents(out, "grid", launch->grid);
    else if (written->threads.expr)
        write_extents(out, "threads", launch->threads);
}

/* Each fact that the launch has starts a line of its own. */
static void write_facts(struct arena *arena, struct strbuf *out,
                        const struct described_launch *launch)
{
    const struct program *program = launch->program;
    const struct config *macros = launch_macro_values(arena, launch);
    if (macros->count)
        strbuf_printf(out, "\n    defines: %s", shown_config(arena, macros));
    for (size_t k = 0; k < program->option_count; k++)
        strbuf_printf(out, "%s %s",
                      k ? "" : "\n    options:", shown_text(arena, program->options[k]));
    if (launch->shared_memory)
        strbuf_printf(out, "\n    shared_memory: %" PRIu64, launch->shared_memory);
    if (*program->arch)
        strbuf_printf(out, "\n    arch: %s", shown_text(arena, program->arch));
    strbuf_puts(out, launch->cooperative ? "\n    cooperative: true" : "");
    for (size_t k = 0; k < launch->constant_count; k++)
        strbuf_printf(out, "%s %" PRIu32 "=%s",
                      k ? "" : "\n    specialization:", launch->constants[k].id,
                      shown_value(arena, launch->constants[k].value));
    if (launch->subgroup_size)
        strbuf_printf(out, "\n    subgroup_size: %u", launch->subgroup_size);
}

static void print_pick(const struct pick_report *pick, struct output *output)
{
    static const char *const ORIGINS[] = {
        [MATCH_NONE] = "no device like this one has any that fits, so this is the safest",
        [MATCH_VENDOR] = "from a device of this vendor",
        [MATCH_ARCH] = "from a device of this architecture",
        [MATCH_NEAREST_PROBLEM] = "from the nearest problem on this device",
        [MATCH_EXACT] = "the winner of this problem on this device",
    };
    struct strbuf *out = output->text;
    write_subject(output, &pick->heading, pick->row->config);
    struct heading origin = pick->tuned_for;
    bool is_variant = pick->variant != DISPATCH_NO_VARIANT;
    if (is_variant) {
        strbuf_printf(out, "variant %zu of the dispatch%s ", pick->variant,
                      pick->match ? "," : ";");
        origin.problem = NULL;
    }
    if (is_variant && pick->match >= MATCH_NEAREST_PROBLEM)
        strbuf_puts(out, pick->match == MATCH_EXACT
                             ? "which was measured at this size on this device"
                             : "by its estimates for this device");
    else if (pick->match == MATCH_EXACT)
        strbuf_puts(out, ORIGINS[pick->match]);
    else
        strbuf_printf(out, "%s: %s", ORIGINS[pick->match], shown_heading(&output->arena, &origin));
    for (size_t k = 0; k < pick->launches.count; k++) {
        const struct described_launch *launch = &pick->launches.items[k];
        strbuf_printf(out, "\n  %s %s", launch->kernel->is_call ? "call" : "launch",
                      shown_text(&output->arena,
                                 launch->needs_generator ? launch->kernel->name : launch->entry));
        if (launch->needs_generator)
            strbuf_puts(out, "  not measured here, so only its generator knows the entry, block "
                             "and shared memory");
        if (launch->has_geometry)
            write_geometry(out, launch);
        write_facts(&output->arena, out, launch);
    }
    strbuf_putc(out, '\n');
}

const struct printer TEXT_PRINTER = {
    print_run,     print_failed_run, print_measurement,
    print_winners, print_pick,       text_checks_as_markdown,
    finish,
};
