#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/batch.h"
#include "cli/progress.h"
#include "output/text/format.h"
#include "output/text/text.h"
#include "spec/quantity.h"

static const enum exit_code EXIT_CODES[] = {
    [GATE_PASSED] = EXIT_DONE,
    [GATE_UNDECIDED] = EXIT_UNDECIDED,
    [GATE_SLOWER] = EXIT_SLOWER,
    [GATE_FAILED] = EXIT_NONE_PASSED,
};

struct checking {
    struct progress_view view;
    struct gate gate;
    struct check_report *reports;
    size_t report_count;
    struct arena arena; /* holds the reports */
    enum gate_outcome gravest;
};

/* Takes the result. */
static void add_report(struct checking *checking, size_t problem, struct gate_result result)
{
    struct check_report report = {heading_of_problem(checking->gate.tuning, problem),
                                  .result = result};
    struct strbuf title = {0};
    format_heading(&title, &report.heading);
    report.title = arena_take_text(&checking->arena, &title);
    report.heading.device = arena_strdup(&checking->arena, report.heading.device);
    ARENA_PUSH(&checking->arena, checking->reports, checking->report_count, report);
    if (result.outcome > checking->gravest)
        checking->gravest = result.outcome;
}

static bool check_problems(struct checking *checking, struct error *error)
{
    struct gate *gate = &checking->gate;
    const struct tuning *tuning = gate->tuning;
    if (gate->store &&
        (!task_open_shipping(tuning->task, gate->store, gate->shipping, &gate->name, error) ||
         !store_begin_run(gate->store,
                          &(struct store_run){gate->name, .command = tuning->options.command},
                          &gate->run, error)))
        return false;
    bool ok = true;
    for (size_t k = 0; ok && k < tuning->task->problem_count && !*tuning->observer->stop; k++) {
        struct gate_result result;
        ok = gate_check(gate, k, &result, error);
        if (ok && !*tuning->observer->stop)
            add_report(checking, k, result);
        else
            gate_result_release(&result);
    }
    struct error second;
    return (!gate->store || store_end_run(gate->store, gate->run, ok ? error : &second)) && ok;
}

static int check_spec(struct checking *checking, struct task *task,
                      const struct tuning_options *how)
{
    struct tuning tuning;
    struct error error;
    struct shipping shipping = {0};
    checking->gate.tuning = &tuning;
    checking->gate.shipping = &shipping;
    bool ok = tuning_open(&tuning, task, how, &checking->view.observer, &error) &&
              check_problems(checking, &error);
    shipping_release(&shipping);
    tuning_close(&tuning);
    checking->gate.tuning = NULL;
    checking->gate.shipping = NULL;
    if (ok)
        return EXIT_DONE;
    struct check_report report = {{.name = task->spec->name}, task->spec->path, .is_error = true};
    strbuf_puts(&report.result.detail, error.message);
    ARENA_PUSH(&checking->arena, checking->reports, checking->report_count, report);
    return console_fail(checking->view.console, &error);
}

/* A missing database is not made: it means that there is nothing to compare. */
static bool prepare(const struct options *options, struct console *console, struct gate *gate,
                    struct error *error)
{
    if (options->threshold && !percentage_parse(options->threshold, &gate->threshold, error))
        return error_prefix(error, "--threshold: ");
    if (access(options->db, F_OK) == 0 || errno != ENOENT)
        return (gate->store = console_open_store(console, options->db, STORE_WRITE, error));
    console_say(console, "ktune: there is no database %s", options->db);
    return true;
}

static int publish(const struct options *options, struct console *console,
                   const struct checking *checking)
{
    console->printer->checks(checking->reports, checking->report_count, &console->output);
    struct strbuf xml = {0};
    struct error error;
    text_checks_as_junit(checking->reports, checking->report_count, &xml);
    bool ok = !options->junit || file_write(options->junit, xml.data, xml.length, &error);
    strbuf_release(&xml);
    return ok ? EXIT_DONE : console_fail(console, &error);
}

static int check(const struct options *options, struct console *console)
{
    struct batch batch;
    struct checking checking = {.gate.threshold = 0.05};
    struct error error;
    progress_view_open(&checking.view, options, console);
    int code = batch_load(&batch, options, console);
    if (code == EXIT_DONE && !prepare(options, console, &checking.gate, &error))
        code = console_fail(console, &error);
    if (code == EXIT_DONE) {
        for (size_t k = 0; k < batch.count && !*console->stop; k++)
            code = graver(code, check_spec(&checking, &batch.tasks[k], &batch.how));
        code = graver(code, publish(options, console, &checking));
    }
    progress_view_close(&checking.view);
    store_close(checking.gate.store);
    for (size_t k = 0; k < checking.report_count; k++) {
        config_release(checking.reports[k].heading.problem);
        gate_result_release(&checking.reports[k].result);
    }
    arena_release(&checking.arena);
    batch_release(&batch);
    return code != EXIT_DONE ? code : (int)EXIT_CODES[checking.gravest];
}

const struct command check_command = {
    .name = "check",
    .operands = "SPEC...",
    .summary = "test that the stored winner is still right, and still as fast",
    .fewest = 1,
    .most = SIZE_MAX,
    .groups = GROUP_DB | GROUP_BACKEND | GROUP_DEVICE | GROUP_SET | GROUP_MEASURE | GROUP_CHECK |
              GROUP_JSON,
    .run = check,
};
