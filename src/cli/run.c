#include "base/stats.h"
#include "cli/progress.h"
#include "output/text/format.h"
#include "tune/tuning.h"

static void describe_pass(struct strbuf *out, const struct measurement *measurement)
{
    struct estimate estimate = measurement_estimate(measurement);
    format_time_ms(out, measurement->time_ms);
    strbuf_puts(out, " (95%: ");
    format_time_ms(out, estimate.low);
    strbuf_puts(out, " to ");
    format_time_ms(out, estimate.high);
    strbuf_printf(out, ", %zu samples)\n", measurement->sample_count);
    const char *name;
    json_t *value;
    json_object_foreach(measurement->metrics, name, value)
    {
        strbuf_printf(out, "  %s: ", name);
        format_metric(out, value);
        strbuf_putc(out, '\n');
    }
}

static void describe(struct console *console, const json_t *heading,
                     const struct measurement *measurement)
{
    struct strbuf *out = &console->results;
    format_heading(out, heading);
    strbuf_puts(out, "\n  ");
    format_config(out, measurement->config);
    strbuf_puts(out, measurement->config->count ? "\n  " : "");
    bool passed = measurement->status == STATUS_OK;
    format_styled(out, console->color, passed ? STYLE_GREEN : STYLE_RED,
                  status_name(measurement->status));
    strbuf_puts(out, ": ");
    if (passed)
        describe_pass(out, measurement);
    else
        format_lines(out, measurement->message ? measurement->message : "");
    console_flush(console);
}

static void add_to_document(json_t *document, const struct measurement *measurement)
{
    json_t *samples = json_array();
    for (size_t k = 0; k < measurement->sample_count; k++)
        json_array_append_new(samples, json_real(measurement->samples[k].time_ms));
    json_t *more = json_pack(
        "{s:o, s:s, s:o, s:O, s:o?, s:o}", "config", config_to_json(measurement->config), "status",
        status_name(measurement->status), "time_ms",
        value_to_json(value_real(measurement->time_ms)), "metrics", measurement->metrics, "message",
        measurement->message ? value_to_json(value_text(measurement->message)) : NULL, "samples",
        samples);
    json_object_update(document, more);
    json_decref(more);
}

static bool run_problem(struct tuning *tuning, size_t index, struct progress_view *view, int *code,
                        struct error *error)
{
    struct job *job;
    if (!tuning_measure(tuning, index, view->options->save, &job, error))
        return false;
    if (!job)
        return true;
    json_t *document = heading_of_problem(tuning, index);
    if (view->options->json) {
        add_to_document(document, job->measurements);
        json_array_append(view->documents, document);
    } else {
        describe(view->console, document, job->measurements);
    }
    if (job->measurements->status != STATUS_OK)
        *code = EXIT_NONE_PASSED;
    json_decref(document);
    job_free(job);
    return true;
}

static int run(const struct options *options, struct console *console)
{
    struct tuning_options how;
    struct task task = {0};
    struct tuning tuning;
    struct progress_view view;
    struct error error;
    int code = EXIT_DONE;
    progress_view_open(&view, options, console);
    bool ok = options_for_tuning(options, &how, &error) &&
              task_load(&task, options->operands.items[0], &options->overrides, &error);
    if (ok) {
        console_warn(console, task.spec);
        ok = tuning_open(&tuning, &task, &how, &view.observer, &error) &&
             (!options->save || task.problem_count == 1 ||
              error_set(&error, ERROR_INPUT,
                        "--save needs one problem, and %s has %zu; pick one with --set",
                        task.spec->path, task.problem_count));
        for (size_t k = 0; ok && k < task.problem_count && !*console->stop; k++)
            ok = run_problem(&tuning, k, &view, &code, &error);
        tuning_close(&tuning);
    }
    progress_view_close(&view);
    task_release(&task);
    return ok ? code : console_fail(console, &error);
}

const struct command run_command = {
    .name = "run",
    .operands = "SPEC",
    .summary = "validate and time one configuration: the baseline, as --set leaves it",
    .fewest = 1,
    .most = 1,
    .groups = GROUP_BACKEND | GROUP_DEVICE | GROUP_SET | GROUP_MEASURE | GROUP_SAVE | GROUP_JSON,
    .run = run,
};
