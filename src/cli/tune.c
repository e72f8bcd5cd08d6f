#include <stdlib.h>

#include "cli/progress.h"
#include "tune/tuning.h"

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
    if (!ok)
        return console_fail(view->console, &error);
    return all_won ? EXIT_DONE : EXIT_NONE_PASSED;
}

static int tune(const struct options *options, struct console *console)
{
    struct tuning_options how;
    struct error error;
    size_t count = options->operands.count;
    struct task *tasks = xcalloc(count, sizeof *tasks);
    int code =
        options_for_tuning(options, &how, &error) ? EXIT_DONE : console_fail(console, &error);
    for (size_t k = 0; k < count && code == EXIT_DONE; k++)
        if (!task_load(&tasks[k], options->operands.items[k], &options->overrides, &error))
            code = console_fail(console, &error);
        else
            for (size_t line = 0; line < tasks[k].spec->warnings.count; line++)
                console_say(console, "%s", tasks[k].spec->warnings.items[line]);

    struct progress_view view;
    struct store *store = NULL;
    bool all_loaded = code == EXIT_DONE;
    progress_view_open(&view, options, console);
    for (size_t k = 0; all_loaded && k < count && !*console->stop; k++) {
        int own = tune_one(&tasks[k], &how, &store, &view);
        code = own > code ? own : code;
    }
    progress_view_close(&view);
    store_close(store);
    for (size_t k = 0; k < count; k++)
        task_release(&tasks[k]);
    free(tasks);
    return code;
}

const struct command tune_command = {
    .name = "tune",
    .operands = "SPEC...",
    .summary = "search for the best configuration; the default command",
    .fewest = 1,
    .most = SIZE_MAX,
    .groups = GROUP_DB | GROUP_BACKEND | GROUP_DEVICE | GROUP_SET | GROUP_MEASURE | GROUP_SEARCH |
              GROUP_JSON,
    .run = tune,
};
