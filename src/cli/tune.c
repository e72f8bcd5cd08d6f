#include "cli/batch.h"
#include "cli/progress.h"
#include "report/batch_table.h"

static int tune_one(struct task *task, const struct tuning_options *how, struct store **store,
                    struct progress_view *view)
{
    struct tuning tuning;
    struct error error;
    bool all_won = false;
    /* The database is opened late, so that a run that cannot start leaves no file behind. */
    bool ok = tuning_open(&tuning, task, how, &view->observer, &error) &&
              (*store || (*store = console_open_store(view->console, view->options->db, STORE_WRITE,
                                                      &error))) &&
              tuning_search(&tuning, *store, &all_won, &error);
    tuning_close(&tuning);
    if (ok)
        return all_won ? EXIT_DONE : EXIT_NONE_PASSED;
    json_array_append_new(view->documents,
                          json_pack("{s:o, s:o}", "name",
                                    value_to_json(value_text(task->spec->name)), "error",
                                    value_to_json(value_text(error.message))));
    return console_fail(view->console, &error);
}

static int tune(const struct options *options, struct console *console)
{
    struct batch batch;
    struct progress_view view;
    struct store *store = NULL;
    progress_view_open(&view, options, console);
    int code = batch_load(&batch, options, console);
    if (code == EXIT_DONE) {
        for (size_t k = 0; k < batch.count && !*console->stop; k++)
            code = graver(code, tune_one(&batch.tasks[k], &batch.how, &store, &view));
        if (batch.count > 1 && !options->json) {
            strbuf_putc(&console->results, '\n');
            batch_table(view.documents, console->color, &console->results);
        }
    }
    progress_view_close(&view);
    store_close(store);
    batch_release(&batch);
    return code;
}

const struct command tune_command = {
    .name = "tune",
    .operands = "SPEC...",
    .summary = "search for the best configuration; the default command",
    .fewest = 1,
    .most = SIZE_MAX,
    .groups = GROUP_DB | GROUP_BACKEND | GROUP_DEVICE | GROUP_SET | GROUP_MEASURE | GROUP_SEARCH |
              GROUP_SHARD | GROUP_JSON,
    .run = tune,
};
