#include "cli/progress.h"

#include <inttypes.h>
#include <math.h>

#include "output/text/format.h"

enum { NOTE_LIMIT = 20 };

/* A log gets a line after this long, and then at ever longer intervals. */
static const double LIVE_SECONDS = 0.1, FIRST_LOG_SECONDS = 10, LONGEST_LOG_SECONDS = 300;

struct heading heading_of_problem(const struct tuning *tuning, size_t problem)
{
    return (struct heading){tuning->task->spec->name, backend_name(tuning->device.backend),
                            tuning->device.name,
                            problem_values(tuning->task->problems[problem].problem)};
}

static void describe_budget(struct strbuf *out, const struct outline *outline)
{
    const struct budget *budget = &outline->budget;
    if (budget->whole)
        strbuf_puts(out, outline->in_groups ? "each group whole, of " : "all ");
    else if (budget->evaluations && (double)budget->evaluations < outline->size.valid)
        strbuf_printf(out, "%" PRIu64 " of ", budget->evaluations);
    strbuf_puts(out, outline->size.exact ? "" : "very roughly ");
    format_count(out, outline->size.valid);
    strbuf_printf(out, " configuration%s", outline->size.valid == 1 ? "" : "s");
    if (!budget->whole)
        strbuf_printf(out, " by %s search", outline->searcher);
    if (budget->seconds) {
        strbuf_puts(out, ", for at most ");
        format_seconds(out, budget->seconds);
    }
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
    struct progress_view *view = (struct progress_view *)observer;
    view->next_line_at = view->console->live ? 0 : FIRST_LOG_SECONDS;
    view->notes = (struct name_list){0};
    arena_reset(&view->arena);
    struct heading heading = {outline->name, outline->backend, outline->device,
                              config_from_json(outline->problem)};
    struct strbuf line = {0};
    format_heading(&line, &heading);
    config_release(heading.problem);
    strbuf_puts(&line, ": ");
    describe_budget(&line, outline);
    if (!view->options->quiet)
        console_say(view->console, "Tuning %s", line.data);
    strbuf_release(&line);
}

static void show_measurement(struct console *console, const struct measurement *measurement)
{
    struct strbuf line = {0};
    format_config(&line, measurement->config);
    strbuf_puts(&line, ": ");
    if (measurement->status == STATUS_OK)
        format_time_ms(&line, measurement->time_ms);
    else
        strbuf_printf(&line, "%s: %s", status_name(measurement->status),
                      measurement->message ? measurement->message : "");
    console_say(console, "  %s", line.data);
    strbuf_release(&line);
}

static void describe_progress(struct strbuf *out, const struct progress *progress)
{
    strbuf_printf(out, "%" PRIu64, progress->done);
    if (progress->planned)
        strbuf_printf(out, "/%" PRIu64, progress->planned);
    strbuf_printf(out, " done, %" PRIu64 " failed", progress->failed);
    if (progress->stage == STAGE_FINAL) {
        strbuf_puts(out, ", timing the leaders again");
        return;
    }
    if (progress->best) {
        strbuf_puts(out, ", best ");
        format_time_ms(out, progress->best->time_ms);
    }
    strbuf_puts(out, ", ");
    format_seconds(out, isnan(progress->seconds_left) ? progress->seconds : progress->seconds_left);
    strbuf_puts(out, isnan(progress->seconds_left) ? " so far" : " left");
    if (progress->best) {
        strbuf_puts(out, "  ");
        format_config(out, progress->best->config);
    }
}

static void advance(struct observer *observer, const struct progress *progress)
{
    struct progress_view *view = (struct progress_view *)observer;
    struct console *console = view->console;
    if (view->options->verbose && progress->latest)
        show_measurement(console, progress->latest);
    if (view->options->quiet || progress->seconds < view->next_line_at)
        return;
    struct strbuf line = {0};
    describe_progress(&line, progress);
    if (console->live)
        console_status(console, line.data);
    else
        console_say(console, "  %s", line.data);
    view->next_line_at =
        progress->seconds +
        (console->live ? LIVE_SECONDS : fmin(progress->seconds, LONGEST_LOG_SECONDS));
    strbuf_release(&line);
}

static void note(struct observer *observer, const char *text)
{
    struct progress_view *view = (struct progress_view *)observer;
    if (view->notes.count < NOTE_LIMIT && name_list_add(&view->arena, &view->notes, text))
        console_say(view->console, "note: %s", text);
}

static bool conclude(struct observer *observer, const struct conclusion *conclusion,
                     struct error *error)
{
    struct progress_view *view = (struct progress_view *)observer;
    struct console *console = view->console;
    struct result result;
    struct summary summary = {0};
    struct run_report run = {&summary, conclusion, view->notes,
                             .heading_is_shown = console->one_stream && !view->options->quiet,
                             .notes_are_shown = console->one_stream};
    bool ok = result_read(&view->arena, conclusion->store, conclusion->revision, &result, error) &&
              summary_read(&result, conclusion->baseline, &summary, error);
    if (ok)
        console->printer->run(&run, &console->output);
    console_flush(console);
    summary_release(&summary);
    result_release(&result);
    return ok;
}

void progress_view_open(struct progress_view *view, const struct options *options,
                        struct console *console)
{
    *view = (struct progress_view){
        .observer = {begin, advance, note, conclude, console->stop},
        .console = console,
        .options = options,
    };
}

void progress_view_close(struct progress_view *view)
{
    arena_release(&view->arena);
}
