#include "cli/console.h"

static bool run_problem(struct tuning *tuning, size_t index, struct console *console, int *code,
                        struct error *error)
{
    struct job *job;
    if (!tuning_measure(tuning, index, console->options->save, &job, error))
        return false;
    if (!job)
        return true;
    struct heading heading = console_heading(console, tuning, index);
    console->printer->measurement(&heading, job->measurements, &console->output);
    console_flush(console);
    if (job->measurements->status != STATUS_OK)
        *code = EXIT_NONE_PASSED;
    else if (tuning->options.trials && !(job->measurements->trials & tuning->options.trials))
        console_say(console,
                    "note: the trial '%s' has shown nothing, as it does not suit this spec's "
                    "inputs or references",
                    console->options->trial);
    job_free(job);
    return true;
}

int command_run(const struct options *options, struct console *console)
{
    struct tuning_options how;
    struct task task = {0};
    struct tuning tuning;
    struct error error;
    int code = EXIT_DONE;
    bool ok = options_for_tuning(options, &how, &error) &&
              task_load(&task, options->operands.items[0], &options->overrides, &error);
    if (ok) {
        console_warn(console, task.spec);
        ok = tuning_open(&tuning, &task, &how, &console->observer, &error) &&
             (!options->save || task.problem_count == 1 ||
              error_set(&error, ERROR_INPUT,
                        "--save needs one problem, and %s has %zu; pick one with --set",
                        task.spec->path, task.problem_count));
        for (size_t k = 0; ok && k < task.problem_count && !*console->stop; k++)
            ok = run_problem(&tuning, k, console, &code, &error);
        tuning_close(&tuning);
    }
    task_release(&task);
    return ok ? code : console_fail(console, &error);
}
