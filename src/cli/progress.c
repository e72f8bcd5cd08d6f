/* A run as the user sees it: an opening line, progress and notes, and a summary. */
#include <inttypes.h>
#include <math.h>

#include "cli/console.h"
#include "output/dispatch_summary.h"
#include "output/text/format.h"

enum { NOTE_LIMIT = 20 };

/* A log gets a line after this long, and then at ever longer intervals. */
static const double LIVE_SECONDS = 0.1, FIRST_LOG_SECONDS = 10, LONGEST_LOG_SECONDS = 300;

static void describe_sizes(struct arena *arena, struct strbuf *out, const struct outline *outline)
{
    const char *count = shown_count(arena, (double)outline->size_count);
    strbuf_printf(out, "at most %zu variant%s for ", outline->most_variants,
                  outline->most_variants == 1 ? "" : "s");
    if (outline->adds_sizes)
        strbuf_printf(out, "the ranges, starting with %s", count);
    else
        strbuf_puts(out, count);
    strbuf_printf(out, " size%s; %s", outline->size_count == 1 ? "" : "s",
                  outline->budget.evaluations ? "for each, " : "");
}

static void describe_budget(struct arena *arena, struct strbuf *out, const struct outline *outline)
{
    const struct budget *budget = &outline->budget;
    if (outline->most_variants)
        describe_sizes(arena, out, outline);
    if (budget->whole)
        strbuf_puts(out, outline->in_groups ? "each group whole, of " : "all ");
    else if (budget->evaluations && (double)budget->evaluations < outline->size.valid)
        strbuf_printf(out, "%" PRIu64 " of ", budget->evaluations);
    strbuf_printf(out, "%s%s configuration%s", outline->size.exact ? "" : "very roughly ",
                  shown_count(arena, outline->size.valid), outline->size.valid == 1 ? "" : "s");
    if (!budget->whole)
        strbuf_printf(out, " by %s search", outline->searcher);
    if (budget->seconds)
        strbuf_printf(out, ", for at most %s", shown_seconds(arena, budget->seconds));
    if (!isnan(budget->target))
        strbuf_printf(out, ", until the objective reaches %g", budget->target);
    if (budget->patience)
        strbuf_printf(out, ", until %" PRIu64 " in a row bring no gain", budget->patience);
    if (budget->until_gains_stop)
        strbuf_puts(out, ", until a long run of them brings no gain");
    if (outline->stored)
        strbuf_printf(out, "; %" PRIu64 " already stored", outline->stored);
}

static void begin(struct observer *observer, const struct outline *outline)
{
    struct console *console = (struct console *)observer;
    struct arena *arena = &console->output.arena;
    console->next_line_at = console->live ? 0 : FIRST_LOG_SECONDS;
    console->notes = (struct name_list){0};
    struct heading heading = {outline->name, outline->backend, outline->device,
                              outline->most_variants ? NULL
                                                     : values_from_json(arena, outline->problem)};
    struct strbuf budget = {0};
    describe_budget(arena, &budget, outline);
    if (!console->options->quiet)
        console_say(console, "Tuning %s: %s", shown_heading(arena, &heading), budget.data);
    strbuf_release(&budget);
}

static void show_measurement(struct arena *arena, struct console *console,
                             const struct measurement *row)
{
    const char *config = shown_config(arena, row->config);
    if (row->status == STATUS_OK)
        console_say(console, "  %s: %s", config, shown_time(arena, row->time_ms));
    else
        console_say(console, "  %s: %s: %s", config, status_name(row->status),
                    row->message ? row->message : "");
}

static const char *describe_progress(struct arena *arena, const struct progress *progress)
{
    const char *planned =
        progress->planned ? arena_printf(arena, "/%" PRIu64, progress->planned) : "";
    const char *counts = arena_printf(arena, "%" PRIu64 "%s done, %" PRIu64 " failed",
                                      progress->done, planned, progress->failed);
    if (progress->size_count)
        counts = arena_printf(arena, "%zu size%s, %s", progress->size_count,
                              progress->size_count == 1 ? "" : "s", counts);
    if (progress->stage == STAGE_FINAL)
        return arena_printf(arena, "%s, %s", counts,
                            progress->size_count ? "choosing and trying the variants"
                                                 : "timing the leaders again");
    const char *time =
        isnan(progress->seconds_left)
            ? arena_printf(arena, "%s so far", shown_seconds(arena, progress->seconds))
            : arena_printf(arena, "%s left", shown_seconds(arena, progress->seconds_left));
    if (!progress->best)
        return arena_printf(arena, "%s, %s", counts, time);
    return arena_printf(arena, "%s, best %s, %s  %s", counts,
                        shown_time(arena, progress->best->time_ms), time,
                        shown_config(arena, progress->best->config));
}

static void advance(struct observer *observer, const struct progress *progress)
{
    struct console *console = (struct console *)observer;
    struct arena arena = {0};
    if (console->options->verbose && progress->latest)
        show_measurement(&arena, console, progress->latest);
    if (!console->options->quiet && progress->seconds >= console->next_line_at) {
        if (console->live)
            console_status(console, describe_progress(&arena, progress));
        else
            console_say(console, "  %s", describe_progress(&arena, progress));
        double pause = console->live ? LIVE_SECONDS : fmin(progress->seconds, LONGEST_LOG_SECONDS);
        console->next_line_at = progress->seconds + pause;
    }
    arena_release(&arena);
}

static void note(struct observer *observer, const char *text)
{
    struct console *console = (struct console *)observer;
    if (console->notes.count < NOTE_LIMIT &&
        name_list_add(&console->output.arena, &console->notes, text))
        console_say(console, "%s%s", strstr(text, ": warning: ") ? "" : "note: ", text);
}

static bool print_problem(struct console *console, struct run_report run, struct error *error)
{
    const struct conclusion *conclusion = run.conclusion;
    struct result result;
    struct summary summary = {0};
    bool ok = result_read(&console->output.arena, conclusion->store, conclusion->revision, &result,
                          error) &&
              summary_read(&result, conclusion->baseline, &summary, error);
    summary.shares = conclusion->shares;
    summary.share_count = conclusion->share_count;
    run.summary = &summary;
    if (ok)
        console->printer->run(&run, &console->output);
    summary_release(&summary);
    return ok;
}

static bool print_dispatch(struct console *console, struct run_report run, struct error *error)
{
    const struct conclusion *conclusion = run.conclusion;
    struct dispatch dispatch = {0};
    struct dispatch_summary summary = {0};
    bool ok = (!conclusion->dispatch ||
               store_read_dispatch(conclusion->store, conclusion->dispatch, &dispatch, error)) &&
              dispatch_summary_read(&summary, conclusion->store, &dispatch, conclusion->revision,
                                    conclusion->baseline, error);
    summary.totals.shares = conclusion->shares;
    summary.totals.share_count = conclusion->share_count;
    run.summary = &summary.totals;
    run.dispatch = &summary;
    if (ok)
        console->printer->run(&run, &console->output);
    dispatch_summary_release(&summary);
    dispatch_release(&dispatch);
    return ok;
}

static bool conclude(struct observer *observer, const struct conclusion *conclusion,
                     struct error *error)
{
    struct console *console = (struct console *)observer;
    struct run_report run = {.conclusion = conclusion,
                             console->notes,
                             .heading_is_shown = console->one_stream && !console->options->quiet,
                             .notes_are_shown = console->one_stream};
    bool ok = (conclusion->is_of_dispatch ? print_dispatch : print_problem)(console, run, error);
    console_flush(console);
    return ok;
}

struct observer progress_observer(const atomic_int *stop)
{
    return (struct observer){begin, advance, note, conclude, stop};
}
