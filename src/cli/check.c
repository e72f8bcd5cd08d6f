#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/batch.h"
#include "cli/progress.h"
#include "output/text/format.h"
#include "output/text/verdicts.h"
#include "spec/quantity.h"
#include "tune/gate.h"

static const struct {
    const char *name;
    enum exit_code code;
} OUTCOMES[] = {
    [GATE_PASSED] = {"passed", EXIT_DONE},
    [GATE_UNDECIDED] = {"undecided", EXIT_UNDECIDED},
    [GATE_SLOWER] = {"slower", EXIT_SLOWER},
    [GATE_FAILED] = {"failed", EXIT_NONE_PASSED},
};

struct checking {
    struct progress_view view;
    struct gate gate;
    json_t *verdicts;
    enum gate_outcome gravest;
};

static json_t *text(const char *any_bytes)
{
    return value_to_json(value_text(any_bytes));
}

static json_t *real(double maybe_infinite)
{
    return value_to_json(value_real(maybe_infinite));
}

static void add_verdict(struct checking *checking, size_t problem, const struct gate_result *result)
{
    const struct tuning *tuning = checking->gate.tuning;
    json_t *verdict = heading_of_problem(tuning, problem);
    struct strbuf heading = {0};
    format_heading(&heading, verdict);
    json_object_update_new(verdict,
                           json_pack("{s:o, s:s, s:o, s:o*, s:o*}", "heading", text(heading.data),
                                     "outcome", OUTCOMES[result->outcome].name, "detail",
                                     text(strbuf_text(&result->detail)), "config",
                                     config_to_json(result->config), "tuned_on",
                                     result->tuned_on ? text(result->tuned_on) : NULL));
    if (result->pairs)
        json_object_update_new(verdict, json_pack("{s:o, s:o, s:o, s:[o, o], s:I}", "time_ms",
                                                  real(result->time_ms), "tuned_time_ms",
                                                  real(result->tuned_time_ms), "ratio",
                                                  real(result->ratio.median), "ratio_interval",
                                                  real(result->ratio.low), real(result->ratio.high),
                                                  "pairs", (json_int_t)result->pairs));
    json_array_append_new(checking->verdicts, verdict);
    if (result->outcome > checking->gravest)
        checking->gravest = result->outcome;
    strbuf_release(&heading);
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
            add_verdict(checking, k, &result);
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
    json_array_append_new(checking->verdicts,
                          json_pack("{s:o, s:o, s:s, s:o}", "name", text(task->spec->name),
                                    "heading", text(task->spec->path), "outcome", "error", "detail",
                                    text(error.message)));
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

static int publish(const struct options *options, struct console *console, json_t *verdicts)
{
    if (options->json)
        console_json(console, json_incref(verdicts));
    else
        verdicts_markdown(verdicts, &console->results);
    struct strbuf xml = {0};
    struct error error;
    verdicts_junit(verdicts, &xml);
    bool ok = !options->junit || file_write(options->junit, xml.data, xml.length, &error);
    strbuf_release(&xml);
    return ok ? EXIT_DONE : console_fail(console, &error);
}

static int check(const struct options *options, struct console *console)
{
    struct batch batch;
    struct checking checking = {.gate.threshold = 0.05, .verdicts = json_array()};
    struct error error;
    progress_view_open(&checking.view, options, console);
    int code = batch_load(&batch, options, console);
    if (code == EXIT_DONE && !prepare(options, console, &checking.gate, &error))
        code = console_fail(console, &error);
    if (code == EXIT_DONE) {
        for (size_t k = 0; k < batch.count && !*console->stop; k++)
            code = graver(code, check_spec(&checking, &batch.tasks[k], &batch.how));
        code = graver(code, publish(options, console, checking.verdicts));
    }
    progress_view_close(&checking.view);
    store_close(checking.gate.store);
    json_decref(checking.verdicts);
    batch_release(&batch);
    return code != EXIT_DONE ? code : (int)OUTCOMES[checking.gravest].code;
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
