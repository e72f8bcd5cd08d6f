#include "cli/progress.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "output/text/format.h"
#include "output/text/summary.h"

enum { NOTE_LIMIT = 20 };

/* A log gets a line after this long, and then at ever longer intervals. */
static const double LIVE_SECONDS = 0.1, FIRST_LOG_SECONDS = 10, LONGEST_LOG_SECONDS = 300;

void describe_count(struct strbuf *out, double count)
{
    if (count >= 0x1p53) {
        strbuf_printf(out, "%.3g", count);
        return;
    }
    if (count >= 1000) {
        describe_count(out, floor(count / 1000));
        strbuf_putc(out, ',');
    }
    strbuf_printf(out, count >= 1000 ? "%03.0f" : "%.0f", floor(fmod(count, 1000)));
}

json_t *make_heading(const char *name, const json_t *problem, const char *device,
                     const char *backend)
{
    return json_pack("{s:o, s:s, s:o, s:o}", "name", value_to_json(value_text(name)), "backend",
                     backend, "device", value_to_json(value_text(device)), "problem",
                     json_deep_copy(problem));
}

json_t *heading_of_problem(const struct tuning *tuning, size_t problem)
{
    json_t *values = problem_to_json(tuning->task->problems[problem].problem);
    json_t *heading = make_heading(tuning->task->spec->name, values, tuning->device.name,
                                   backend_name(tuning->device.backend));
    json_decref(values);
    return heading;
}

static void describe_budget(struct strbuf *out, const struct outline *outline)
{
    const struct budget *budget = &outline->budget;
    if (budget->whole)
        strbuf_puts(out, outline->in_groups ? "each group whole, of " : "all ");
    else if (budget->evaluations && (double)budget->evaluations < outline->size.valid)
        strbuf_printf(out, "%" PRIu64 " of ", budget->evaluations);
    strbuf_puts(out, outline->size.exact ? "" : "very roughly ");
    describe_count(out, outline->size.valid);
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

static void forget_notes(struct progress_view *view)
{
    while (view->note_count)
        free(view->notes[--view->note_count]);
}

static void begin(struct observer *observer, const struct outline *outline)
{
    struct progress_view *view = (struct progress_view *)observer;
    json_decref(view->heading);
    view->heading =
        make_heading(outline->name, outline->problem, outline->device, outline->backend);
    view->next_line_at = view->console->live ? 0 : FIRST_LOG_SECONDS;
    forget_notes(view);
    struct strbuf line = {0};
    format_heading(&line, view->heading);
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
    for (size_t k = 0; k < view->note_count; k++)
        if (strcmp(view->notes[k], text) == 0)
            return;
    if (view->note_count == NOTE_LIMIT)
        return;
    ARRAY_PUSH(view->notes, view->note_count, xstrdup(text));
    console_say(view->console, "note: %s", text);
}

/* The device and the compilers work side by side, so these do not add up to the whole. */
static void describe_effort(struct strbuf *out, const struct conclusion *conclusion)
{
    const struct effort *effort = &conclusion->effort;
    strbuf_printf(out, "Measured %" PRIu64 " in ", conclusion->done);
    format_seconds(out, conclusion->seconds);
    if (conclusion->done)
        strbuf_printf(out, ", %.3g a second", (double)conclusion->done / conclusion->seconds);
    strbuf_printf(out, "; stopped because %s.\n", conclusion->reason);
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

static bool conclude_in_json(struct progress_view *view, const struct conclusion *conclusion,
                             const struct summary_request *request, struct error *error)
{
    json_t *summary = summary_json(conclusion->store, request, error), *notes = json_array();
    json_t *document = json_copy(view->heading);
    json_object_update(document, summary);
    for (size_t k = 0; k < view->note_count; k++)
        json_array_append_new(notes, value_to_json(value_text(view->notes[k])));
    json_object_set_new(document, "notes", notes);
    json_object_set_new(
        document, "run",
        json_pack("{s:I, s:s, s:f, s:f, s:I, s:I, s:f, s:f}", "measured",
                  (json_int_t)conclusion->done, "stopped_because", conclusion->reason, "seconds",
                  conclusion->seconds, "compiling_seconds", conclusion->effort.compiling,
                  "compiles", (json_int_t)conclusion->effort.compiles, "compilers",
                  (json_int_t)conclusion->effort.compilers, "device_seconds",
                  conclusion->effort.device, "search_seconds", conclusion->searching_seconds));
    json_array_append_new(view->documents, document);
    json_decref(summary);
    return summary;
}

static bool conclude(struct observer *observer, const struct conclusion *conclusion,
                     struct error *error)
{
    struct progress_view *view = (struct progress_view *)observer;
    struct console *console = view->console;
    struct summary_request request = {conclusion->revision, conclusion->baseline, console->color};
    /* A batch's closing table is made from the documents. */
    if ((view->options->json || view->options->operands.count > 1) &&
        !conclude_in_json(view, conclusion, &request, error))
        return false;
    if (view->options->json)
        return true;
    struct strbuf *out = &console->results, heading = {0};
    bool opening_is_above = console->one_stream && !view->options->quiet;
    strbuf_puts(out, opening_is_above || view->summaries++ ? "\n" : "");
    if (!opening_is_above) {
        format_heading(&heading, view->heading);
        format_styled(out, console->color, STYLE_BOLD, heading.data);
        strbuf_puts(out, "\n\n");
        strbuf_release(&heading);
    }
    bool ok = summary_text(conclusion->store, &request, out, error);
    strbuf_putc(out, '\n');
    for (size_t k = 0; k < view->note_count && !console->one_stream; k++) {
        strbuf_puts(out, "Note: ");
        format_text(out, view->notes[k]);
        strbuf_puts(out, ".\n");
    }
    describe_effort(out, conclusion);
    console_flush(console);
    return ok;
}

void progress_view_open(struct progress_view *view, const struct options *options,
                        struct console *console)
{
    *view = (struct progress_view){
        .observer = {begin, advance, note, conclude, console->stop},
        .console = console,
        .options = options,
        .documents = json_array(),
    };
}

void progress_view_close(struct progress_view *view)
{
    if (view->options->json && json_array_size(view->documents))
        console_json(view->console, json_incref(view->documents));
    json_decref(view->documents);
    json_decref(view->heading);
    forget_notes(view);
    free(view->notes);
}
