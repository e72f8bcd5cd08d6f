#include "cli/progress.h"
#include "tune/tuning.h"

static bool run_problem(struct tuning *tuning, size_t index, struct progress_view *view, int *code,
                        struct error *error)
{
    struct job *job;
    if (!tuning_measure(tuning, index, view->options->save, &job, error))
        return false;
    if (!job)
        return true;
    struct heading heading = heading_of_problem(tuning, index);
    view->console->printer->measurement(&heading, job->measurements, &view->console->output);
    console_flush(view->console);
    if (job->measurements->status != STATUS_OK)
        *code = EXIT_NONE_PASSED;
    config_release(heading.problem);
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
