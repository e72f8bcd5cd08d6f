#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/batch.h"
#include "output/text/format.h"
#include "output/text/text.h"
#include "spec/quantity.h"
#include "store/read_only.h"

static const enum exit_code EXIT_CODES[] = {
    [GATE_PASSED] = EXIT_DONE,
    [GATE_UNDECIDED] = EXIT_UNDECIDED,
    [GATE_SLOWER] = EXIT_SLOWER,
    [GATE_FAILED] = EXIT_NONE_PASSED,
};

struct checking {
    struct console *console;
    struct gate gate;
    struct check_report *reports;
    size_t report_count;
    enum gate_outcome gravest;
};

static void add_report(void *context, const struct config *problem, struct gate_result result)
{
    struct checking *checking = context;
    struct arena *arena = &checking->console->output.arena;
    struct heading heading = console_heading(checking->console, checking->gate.tuning, 0);
    json_auto_t *values = config_to_json(problem);
    heading.problem = problem ? values_from_json(arena, values) : NULL;
    const char *title = shown_heading(arena, &heading);
    if (result.is_of_variant)
        title = arena_printf(arena, "%s, variant %zu", title, result.variant);
    else if (result.fresh_sizes)
        title = arena_printf(arena, "%s, %zu unmeasured size%s", title, result.fresh_sizes,
                             result.fresh_sizes == 1 ? "" : "s");
    struct check_report report = {heading, title, .result = result};
    ARENA_PUSH(arena, checking->reports, checking->report_count, report);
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
    bool ok = gate_check(gate, error);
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
    bool ok = tuning_open(&tuning, task, how, &checking->console->observer, &error) &&
              check_problems(checking, &error);
    shipping_release(&shipping);
    tuning_close(&tuning);
    checking->gate.tuning = NULL;
    checking->gate.shipping = NULL;
    if (ok)
        return EXIT_DONE;
    struct check_report report = {{.name = task->spec->name}, task->spec->path, .is_error = true};
    strbuf_puts(&report.result.detail, error.message);
    ARENA_PUSH(&checking->console->output.arena, checking->reports, checking->report_count, report);
    return console_fail(checking->console, &error);
}

/* A missing database is not made: it means that there is nothing to compare. */
static bool prepare(const struct options *options, struct console *console, struct gate *gate,
                    struct error *error)
{
    if (options->threshold && !percentage_parse(options->threshold, &gate->threshold, error))
        return error_prefix(error, "--threshold: ");
    if (access(options->db, F_OK) != 0 && errno == ENOENT) {
        console_say(console, "ktune: there is no database %s", options->db);
        return true;
    }
    enum store_mode mode = store_allowed_mode(options->db);
    gate->store = console_store(console, mode, error);
    if (!gate->store || !store_copy_if_read_only(gate->store, error))
        return false;
    if (mode == STORE_READ)
        console_say(console,
                    "note: %s is read-only, so this check is not recorded, and `ktune export` will "
                    "not know of its outcome",
                    options->db);
    return true;
}

static int publish(const struct options *options, struct console *console,
                   const struct checking *checking)
{
    console->printer->checks(checking->reports, checking->report_count, &console->output);
    struct error error;
    const char *xml =
        text_checks_as_junit(&console->output.arena, checking->reports, checking->report_count);
    bool ok = !options->junit || file_write(options->junit, xml, strlen(xml), &error);
    return ok ? EXIT_DONE : console_fail(console, &error);
}

int command_check(const struct options *options, struct console *console)
{
    struct batch batch;
    struct checking checking = {console, .gate = {.threshold = 0.05, add_report, &checking}};
    struct error error;
    int code = batch_load(&batch, options, console);
    if (code == EXIT_DONE && !prepare(options, console, &checking.gate, &error))
        code = console_fail(console, &error);
    if (code == EXIT_DONE) {
        for (size_t k = 0; k < batch.count && !*console->stop; k++)
            code = graver(code, check_spec(&checking, &batch.tasks[k], &batch.how));
        code = graver(code, publish(options, console, &checking));
    }
    for (size_t k = 0; k < checking.report_count; k++)
        gate_result_release(&checking.reports[k].result);
    batch_release(&batch);
    return code != EXIT_DONE ? code : (int)EXIT_CODES[checking.gravest];
}
